// SPDX-License-Identifier: GPL-2.0-or-later
/* Saves what the model serves, through its calls, as perf's HTM files hold it. */
#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "client.h"

#define MAP_REPLY_SIZE 65536
#define NOT_AVAILABLE 3
#define PARTIAL 5

static union {
	struct htm_header header;
	__u64 words[HVMODEL_BUFFER_SIZE / 8];
} reply;

/* Returns false past the end of the data. */
static bool reply_fetch(__u64 target, enum htm_op op, __u64 size, __u64 position)
{
	long code = model_call((struct hvmodel_call){ .flags = HTM_HARDWARE_TARGET,
						      .target = target,
						      .operation = HTM_OPERATION(op, HTM_CORE),
						      .p = { 0, size, position },
						      .reply = (unsigned long)&reply });

	if (code && code != PARTIAL && code != NOT_AVAILABLE)
		errx(EXIT_FAILURE, "the model returned %ld", code);
	return code != NOT_AVAILABLE;
}

static FILE *file_create(const char *path)
{
	FILE *file = fopen(path, "we");

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

static void file_append(FILE *file, const char *path, size_t size)
{
	if (fwrite(&reply, 1, size, file) != size || fflush(file))
		err(EXIT_FAILURE, "%s", path);
}

void save_map(const char *path)
{
	FILE *file = file_create(path);
	__u64 cursor = 0, count;

	while (reply_fetch(0, HTM_MAP, MAP_REPLY_SIZE, cursor)) {
		count = be64toh(reply.header.count);
		if (count >= MAP_REPLY_SIZE / sizeof(struct htm_range))
			errx(EXIT_FAILURE, "the map is damaged");
		file_append(file, path, sizeof(reply.header) + count * sizeof(struct htm_range));
		/* The model's cursors only grow, so this also ends on 0. */
		if (be64toh(reply.header.cursor) <= cursor)
			break;
		cursor = be64toh(reply.header.cursor);
	}
	fclose(file);
}

/* A live trace ends with a stamp, and only zeros follow that. */
void save_trace(const char *path, __u64 target, char *const command[])
{
	FILE *file = file_create(path);
	size_t words = sizeof(reply) / 8;

	model_step(target, HTM_CORE, HTM_CONFIGURE);
	model_step(target, HTM_CORE, HTM_START);
	model_run_program(command);
	model_step(target, HTM_CORE, HTM_STOP);
	for (__u64 offset = 0, written = 0;
	     words && reply_fetch(target, HTM_DUMP, sizeof(reply), offset);
	     offset += sizeof(reply)) {
		for (words = sizeof(reply) / 8; words && !reply.words[words - 1];)
			words--;
		for (; words && written < offset; written++)
			putc(0, file);
		file_append(file, path, words * 8);
		written += words * 8;
	}
	model_step(target, HTM_CORE, HTM_DECONFIGURE);
	fclose(file);
}
