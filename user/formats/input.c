// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/input.h"

#include "base/interrupt.h"
#include "base/message.h"
#include "formats/recording/chunk.h"
#include "formats/recording/recording.h"

#define DAMAGED_HEAD_SIZE ((ssize_t)256 * 1024)

/* The first whose probe says yes reads the file. The others go by file_kind(), or by name. */
static const struct input_format *const formats[] = {
	&input_recording, &input_core_trace, &input_arm_spe,
	&input_intel_pt,  &input_bus_text,   &input_perf_data,
};

const char *const input_suffixes[] = { "", ".gz", ".xz", ".zst" };

const struct input_format *input_format_find(const char *name)
{
	g_autoptr(GString) all = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		if (!strcmp(name, formats[i]->name))
			return formats[i];
		g_string_append_printf(all, " %s", formats[i]->name);
	}
	complain("--input-format: '%s' is none of:%s", name, all->str);
	return NULL;
}

ssize_t input_peek(struct reader *reader, const uint8_t **head, const char *expected)
{
	ssize_t size = reader_peek(reader, head, INPUT_PROBE_SIZE);

	if (size || interrupted())
		return MIN(size, INPUT_PROBE_SIZE);
	if (reader_check(reader))
		return -1;
	return fail("%s: the file is empty; expected %s", reader_name(reader), expected);
}

/* A core dump may begin with damage, so look further before calling it something else. */
static enum file_kind input_kind(struct reader *reader, const uint8_t *head, size_t size)
{
	enum file_kind kind = file_kind(head, size);
	ssize_t more;

	if (kind != FILE_BINARY || (more = reader_peek(reader, &head, DAMAGED_HEAD_SIZE)) <= 0)
		return kind;
	return file_kind(head, MIN(more, DAMAGED_HEAD_SIZE));
}

/* A file with a magic number is read as that, whatever was @asked for. NULL after a message. */
static const struct input_format *input_choose(struct reader *reader, const uint8_t *head,
					       size_t size, const struct input_format *asked)
{
	enum file_kind kind;

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (formats[i]->probe && formats[i]->probe(head, size))
			return formats[i];
	kind = asked ? file_kind(head, size) : input_kind(reader, head, size);
	if (asked && kind != asked->kind && kind != FILE_UNKNOWN && kind != FILE_BINARY)
		note("warning: %s looks like %s; is --input-format %s right?", reader_name(reader),
		     file_kind_name(kind), asked->name);
	if (asked)
		return asked;
	if (kind == FILE_TEXT)
		return &input_bus_text;
	/* A core trace can begin with zeros too, and one in a pipe must not be kept waiting. */
	if ((kind == FILE_BINARY || (kind == FILE_UNKNOWN && reader_size(reader))) &&
	    chunk_lies_ahead(reader))
		return &input_recording;
	if (kind == FILE_CORE_TRACE || kind == FILE_UNKNOWN)
		return &input_core_trace;
	file_kind_refuse(kind, reader_name(reader),
			 "a POWER10 core trace, htmdecode's text, perf.data or a recording");
	return NULL;
}

static int input_read(struct reader *reader, const struct input_format *asked,
		      struct stream *stream)
{
	const struct input_format *format;
	const uint8_t *head;
	ssize_t size = input_peek(reader, &head, "a trace");
	int status;

	if (size <= 0)
		return size ? -1 : STOP;
	format = input_choose(reader, head, size, asked);
	status = format ? format->read(reader, stream) : -1;
	if (status < 0)
		reader_check(reader);
	if (status || !reader_fault(reader))
		return status;
	return stream_damage(stream, reader_offset(reader), 0, "%s: %s", reader_name(reader),
			     reader_fault(reader));
}

static int input_idle(void *stream)
{
	return stream_idle(stream);
}

int input_run(const char *path, const char *map_path, const struct input_format *format,
	      struct stream *stream)
{
	struct reader *reader;
	int status;

	if (map_path) {
		g_autoptr(GByteArray) blocks = input_map_blocks(map_path);

		status = blocks ? stream_map(stream, map_path, blocks->data, blocks->len) : -1;
		if (status)
			return status;
	}
	reader = reader_open(path, input_idle, stream);
	if (!reader)
		return -1;
	reader_show_progress(reader);
	status = input_read(reader, format, stream);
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
	return intern(name);
}

size_t input_plain_length(const char *path)
{
	for (size_t i = 1; i < G_N_ELEMENTS(input_suffixes); i++)
		if (g_str_has_suffix(path, input_suffixes[i]))
			return strlen(path) - strlen(input_suffixes[i]);
	return strlen(path);
}
