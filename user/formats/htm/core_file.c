// SPDX-License-Identifier: GPL-2.0-or-later
/* A file that is one POWER10 core dump */
#include "base/interrupt.h"
#include "base/message.h"
#include "formats/htm/core_machine.h"
#include "formats/htm/core_seam.h"
#include "formats/input.h"

#define COPY_BYTES ((size_t)128 * 1024)

struct core_file {
	struct reader *reader;
	struct stream *stream;
	struct event window;
	bool turned; /* it wrapped, and is read as these parts */
	struct file_range parts[2];
};

/* These two return the status, or -1 in *@size if reading failed. That is 0 at the file's end. */
static int core_file_copy_straight(struct core_file *file, ssize_t *size)
{
	struct event piece = { EVENT_RAW, file->window.source };
	const uint8_t *data;
	int status = 0;

	while (!status && (*size = reader_next(file->reader, &data)) > 0) {
		piece.raw = (struct bytes){ data, *size, reader_offset(file->reader) - *size };
		status = stream_event(file->stream, &piece);
	}
	file->window.span.facts.bytes = reader_offset(file->reader);
	return status;
}

static int core_file_copy_turned(struct core_file *file, ssize_t *size)
{
	struct event piece = { EVENT_RAW, file->window.source };
	g_autofree uint8_t *data = g_malloc(COPY_BYTES);
	__u64 *copied = &file->window.span.facts.bytes;
	int status = 0;

	while (!status && !interrupted()) {
		bool newer = *copied >= file->parts[0].size;
		const struct file_range *part = &file->parts[newer];
		uint64_t done = *copied - (newer ? file->parts[0].size : 0);

		*size = reader_read_at(file->reader, data, MIN(COPY_BYTES, part->size - done),
				       part->offset + done);
		if (*size <= 0)
			break;
		piece.raw = (struct bytes){ data, *size, *copied };
		*copied += *size;
		status = stream_event(file->stream, &piece);
	}
	return status;
}

static int core_file_copy(struct core_file *file)
{
	struct event *window = &file->window;
	ssize_t size = 0;
	int status;

	window->span.raw = true;
	status = stream_event(file->stream, window)
			 ?: (file->turned ? core_file_copy_turned : core_file_copy_straight)(file,
											     &size);
	window->kind = EVENT_END;
	window->span.facts.end = size || interrupted() ? HTMTAP_END_STOPPED : HTMTAP_END_FILE;
	return stream_event(file->stream, window) < 0 || size < 0 ? -1 : status;
}

static int core_file_decode(struct core_file *file)
{
	const char *name = reader_name(file->reader);
	struct stream *stream = file->stream;
	struct event event = file->window;
	const struct summary *summary = &stream->summary;
	int machine = core_machine_peek(stream, file->reader), status, finished;
	struct core_trace *trace;
	bool started;

	if (machine < 0)
		return -1;
	trace = core_trace_new(stream, name);
	htmtap_decoder_set_machine(trace->decoder, machine);
	status = stream_event(stream, &event);
	if (!status)
		status = file->turned ? core_pieces_read_ranges(trace, file->reader, file->parts, 2)
				      : core_pieces_read(trace, file->reader);
	started = htmtap_decoder_progress(trace->decoder)->started;
	core_machine_report(trace);
	finished = core_trace_finish(trace, &event.span);
	event.kind = EVENT_END;
	if (stream_event(stream, &event) < 0 || status < 0 || finished < 0)
		return -1;

	if (!started && !file->turned && summary->untimed_gaps > summary->zero_runs)
		note("%s: if the buffer wrapped, the records behind the seam are the older ones; they come first only from a file that is the whole buffer, and neither a pipe nor compressed",
		     name);
	if (!summary->decoded && summary->damaged)
		note("%s: expected a POWER10 core trace, and found no instruction; a raw nest dump must go through IBM's htmdecode first, and SPE or PT needs --input-format",
		     name);
	else if (!summary->decoded && !interrupted())
		note("%s: the trace is empty: it holds no instruction", name);
	return 0;
}

static int core_file_read(struct reader *reader, struct stream *stream)
{
	struct core_file file = { reader,
				  stream,
				  { EVENT_BEGIN, input_source_name(reader_name(reader)),
				    .span.type = HTMTAP_CORE } };
	int found;

	if (stream->needs & NEED_CORES)
		return fail(
			"%s: a dump is of one core, and sharing shows only between cores; record several at once, with -t for each",
			reader_name(reader));
	stream->form = (struct position_form){ true, true };
	found = core_seam_find(reader, file.parts);
	if (found < 0)
		return -1;
	file.turned = found;
	if (file.turned)
		file.window.span.part = (struct htmtap_part){ file.parts[1].size,
							      .flags = HTMTAP_PART_OVERWRITTEN };
	return stream->needs & NEED_RAW ? core_file_copy(&file) : core_file_decode(&file);
}

const struct input_format input_core_trace = { "htm", .read = core_file_read, FILE_CORE_TRACE };
