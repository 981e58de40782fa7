// SPDX-License-Identifier: GPL-2.0-or-later
#include "input/core_trace.h"

#include <htmtap/decode.h>

#include "core/interrupt.h"
#include "core/message.h"
#include "input/input.h"

/* So many zeros behind a complete stamp are the unused rest of a buffer, which can be gigabytes. */
#define ZEROS_END (1 << 20)

struct core_trace {
	struct pipeline *pipeline;
	const char *name;
	bool ended;

	/* Behind a complete stamp */
	uint64_t zeros;
	uint8_t word[8];
	size_t word_size;

	struct htmtap_decoder decoder;
};

int core_trace_notice(struct pipeline *pipeline, const char *name,
		      const struct htmtap_notice *notice)
{
	static const enum gap_cause causes[] = {
		[HTMTAP_GAP_DROPPED] = GAP_DROPPED,
		[HTMTAP_GAP_FULL] = GAP_BUFFER_FULL,
		[HTMTAP_GAP_PAUSED] = GAP_PAUSED,
		[HTMTAP_GAP_SEAM] = GAP_SEAM,
	};

	switch (notice->kind) {
	case HTMTAP_GAP_DROPPED ... HTMTAP_GAP_SEAM:
		return pipeline_gap(pipeline, (struct gap){ .cause = causes[notice->kind],
							    .offset = notice->offset,
							    .seq = notice->seq,
							    .dropped = notice->count });
	case HTMTAP_DAMAGE_POWER8:
		return fail("%s: this is a POWER8 core trace; only POWER10's format is supported",
			    name);
	case HTMTAP_DAMAGE_CUT:
		return pipeline_damage(pipeline, notice->offset, 0,
				       "a record breaks off (the seam of a wrapped buffer?)");
	default:
		return pipeline_damage(pipeline, notice->offset, notice->count,
				       "no POWER10 trace record");
	}
}

static int on_records(void *context, struct htmtap_record *records, __u32 count)
{
	return pipeline_decoded(((struct core_trace *)context)->pipeline, records, NULL, count);
}

static int on_notice(void *context, const struct htmtap_notice *notice)
{
	struct core_trace *trace = context;

	return core_trace_notice(trace->pipeline, trace->name, notice);
}

struct core_trace *core_trace_new(struct pipeline *pipeline, const char *name)
{
	struct core_trace *trace = g_new0(struct core_trace, 1);

	trace->pipeline = pipeline;
	trace->name = name;
	htmtap_decoder_init(&trace->decoder, on_records, on_notice, trace);
	return trace;
}

/*
 * @word follows a complete stamp. Where the buffer wrapped, the stamp is the seam, and the older
 * part of this trace follows. Where it did not, an earlier trace left @word there, unless that
 * opens a whole trace of its own.
 */
static void core_trace_behind(struct core_trace *trace, uint64_t word)
{
	struct htmtap_decoder *dec = &trace->decoder;
	bool starts = htmtap_is_stamp(word) && htmtap_stamp_kind(word) == HTMTAP_STAMP_START;

	if (!word) {
		trace->zeros += 8;
		trace->ended = dec->started && trace->zeros >= ZEROS_END;
	} else if (dec->started && !starts) {
		note("%s: not reading the older data behind the complete stamp at byte %llu",
		     trace->name, dec->offset - 8);
		trace->ended = true;
	} else {
		htmtap_decoder_finish(dec);
		dec->offset += trace->zeros;
		trace->zeros = 0;
		htmtap_decoder_resume(dec);
		htmtap_decode_word(dec, word);
	}
}

int core_trace_feed(struct core_trace *trace, const uint8_t *data, size_t size)
{
	struct htmtap_decoder *dec = &trace->decoder;

	for (size_t done = 0; done < size && !trace->ended && !dec->builder.status;) {
		if (!dec->complete) {
			done += htmtap_decoder_feed(dec, data + done, size - done);
			continue;
		}
		trace->word[trace->word_size++] = data[done++];
		trace->word_size %= 8;
		if (!trace->word_size)
			core_trace_behind(trace, htmtap_be64(trace->word));
	}
	return dec->builder.status;
}

int core_trace_skip(struct core_trace *trace, uint64_t size)
{
	static const uint8_t zeros[16];
	struct htmtap_decoder *dec = &trace->decoder;
	size_t fed = size < sizeof(zeros) ? size : 8 + size % 8;
	int status = core_trace_feed(trace, zeros, fed);

	if (dec->complete) {
		trace->zeros += size - fed;
	} else {
		dec->zeros += (size - fed) / 8;
		dec->offset += size - fed;
	}
	return status;
}

int core_trace_break(struct core_trace *trace)
{
	struct htmtap_decoder *dec = &trace->decoder;
	int status = htmtap_decoder_finish(dec);

	htmtap_builder_forget(&dec->builder);
	memset(dec->partial, 0, sizeof(dec->partial));
	dec->builder.cycles_flag = 0;
	dec->cycles_lost = true;
	dec->excused = HTMTAP_WALK_WORDS;
	return status;
}

bool core_trace_ended(const struct core_trace *trace)
{
	return trace->ended;
}

int core_trace_finish(struct core_trace *trace, struct htmtap_window *facts)
{
	struct htmtap_decoder *dec = &trace->decoder;
	int status = htmtap_decoder_finish(dec);

	htmtap_decoder_describe(dec, facts);
	if (status || interrupted())
		facts->end = HTMTAP_END_STOPPED;
	else if (!facts->end)
		facts->end = dec->complete ? HTMTAP_END_COMPLETE : HTMTAP_END_FILE;
	if (facts->end == HTMTAP_END_STOPPED)
		facts->cut = false;
	g_free(trace);
	return status;
}

static int core_trace_copy(struct reader *reader, struct pipeline *pipeline)
{
	struct event window = { EVENT_BEGIN, input_source_name(reader_name(reader)),
				.span = { .type = HTMTAP_CORE, .raw = true } };
	struct event piece = { EVENT_RAW, window.source };
	int status = pipeline_event(pipeline, &window);
	const uint8_t *data;
	ssize_t size = 0;

	while (!status && (size = reader_next(reader, &data)) > 0) {
		piece.raw = (struct bytes){ data, size, reader_offset(reader) - size };
		status = pipeline_event(pipeline, &piece);
	}
	window.kind = EVENT_END;
	window.span.facts.bytes = reader_offset(reader);
	window.span.facts.end = size || interrupted() ? HTMTAP_END_STOPPED : HTMTAP_END_FILE;
	return pipeline_event(pipeline, &window) < 0 || size < 0 ? -1 : status;
}

static int core_trace_decode(struct reader *reader, struct pipeline *pipeline)
{
	const char *name = reader_name(reader);
	struct event event = { EVENT_BEGIN, input_source_name(name), .span.type = HTMTAP_CORE };
	struct core_trace *trace = core_trace_new(pipeline, name);
	const struct summary *summary = pipeline_summary(pipeline);
	int status = pipeline_event(pipeline, &event), finished;
	const uint8_t *data;
	ssize_t size = 0;

	while (!status && !trace->ended && (size = reader_next(reader, &data)) > 0)
		status = core_trace_feed(trace, data, size);
	finished = core_trace_finish(trace, &event.span.facts);
	event.kind = EVENT_END;
	if (pipeline_event(pipeline, &event) < 0 || size < 0 || status < 0 || finished < 0)
		return -1;

	if (!summary->decoded && summary->damaged)
		note("%s: expected a POWER10 core trace, and found no instruction; a raw nest dump must go through IBM's htmdecode first, and SPE or PT needs --input-format",
		     name);
	else if (!summary->decoded && !interrupted())
		note("%s: the trace is empty: it holds no instruction", name);
	return 0;
}

static int core_trace_read(struct reader *reader, struct pipeline *pipeline)
{
	return pipeline_needs(pipeline) & NEED_RAW ? core_trace_copy(reader, pipeline)
						   : core_trace_decode(reader, pipeline);
}

const struct input_format input_core_trace = { "htm", .read = core_trace_read, FILE_CORE_TRACE };
