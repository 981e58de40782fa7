// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/input.h"

#include "core/interrupt.h"
#include "core/message.h"
#include "recording/recording.h"

/* The first whose probe says yes reads the file. A core dump may begin anyhow, so it comes last. */
static const struct input_format *const formats[] = {
	&input_recording,
	&input_core_trace,
};

const struct input_format *input_format_find(const char *name)
{
	g_autoptr(GString) all = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!strcmp(name, formats[i]->name))
			return formats[i];
		g_string_append_printf(all, " %s", formats[i]->name);
	}
	note("--input-format: '%s' is none of:%s", name, all->str);
	return NULL;
}

static const struct input_format *input_probe(const uint8_t *head, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (formats[i]->probe && formats[i]->probe(head, size))
			return formats[i];
	return &input_core_trace;
}

static int input_read(struct reader *reader, const struct input_format *format,
		      struct pipeline *pipeline)
{
	const uint8_t *head;
	ssize_t size = reader_peek(reader, &head, INPUT_PROBE_SIZE);

	if (size < 0)
		return -1;
	if (!size)
		return interrupted() ? STOP
				     : fail("%s: the file is empty; expected a trace",
					    reader_name(reader));
	return (format ?: input_probe(head, size))->read(reader, pipeline);
}

int input_run(const char *path, const char *map_path, const struct input_format *format,
	      struct pipeline *pipeline)
{
	struct reader *reader;
	int status;

	if (map_path) {
		g_autoptr(GByteArray) blocks = input_map_blocks(map_path);

		status = blocks ? pipeline_map(pipeline, map_path, blocks->data, blocks->len) : -1;
		if (status)
			return status;
	}
	reader = reader_open(path, pipeline);
	if (!reader)
		return -1;
	status = input_read(reader, format, pipeline);
	reader_close(reader);
	return status;
}

const char *input_source_name(const char *path)
{
	g_autoptr(GRegex) regex =
		g_regex_new("\\.(n\\d+\\.p\\d+\\.c\\d+)[^/]*$", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *name = NULL;

	if (!g_regex_match(regex, path, 0, &match))
		return NULL;
	name = g_match_info_fetch(match, 1);
	return g_intern_string(name);
}
