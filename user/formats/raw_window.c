// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/raw_window.h"

#include <unistd.h>

#include "base/interrupt.h"
#include "base/message.h"
#include "formats/bus/nest_dump.h"
#include "formats/htm/core_machine.h"

#define ASKED_PAGES 65536

struct raw_window {
	struct stream *stream;
	struct page_finder *finder;
	struct bus_watcher watcher;

	/* The open window has one of these two. */
	struct core_trace *core;
	struct nest_dump *nest;
	uint64_t offset; /* behind its last piece */
	bool lost;	 /* what is missing before the next piece is not zeros */
	bool failed;
	/* A raw dump cannot say before which record it filled, so that gap waits for the END. */
	bool filled;
	struct gap full;
	uint64_t full_buffers; /* of the summary, before this window */

	/* By page number, plus 1. A page that another pushes out is only asked about again. */
	uint64_t asked[ASKED_PAGES];
};

static int raw_window_find_pages(struct bus_watcher *watcher, const struct htmtap_record *records,
				 unsigned int count)
{
	struct raw_window *raw = container_of(watcher, struct raw_window, watcher);
	const struct htmtap_map *map = &raw->stream->map;
	unsigned int page_shift = __builtin_ctz(getpagesize());
	int status = 0;

	for (unsigned int i = 0; i < count && !status; i++) {
		struct htmtap_address at = records[i].addr;
		const struct htmtap_range *range = htmtap_map_find(map, at.phys);
		uint64_t page;

		if (!range)
			continue;
		htmtap_range_apply(range, &at);
		page = at.logical >> page_shift;
		if (!htmtap_address_in_lp(&at, raw->finder->lp) ||
		    raw->asked[page % ASKED_PAGES] == page + 1)
			continue;
		raw->asked[page % ASKED_PAGES] = page + 1;
		status = raw->finder->find(raw->finder, at.logical);
	}
	return status;
}

struct raw_window *raw_window_new(struct stream *stream, struct page_finder *finder)
{
	struct raw_window *raw = g_new0(struct raw_window, 1);

	raw->stream = stream;
	raw->finder = stream->needs & NEED_NAMES ? finder : NULL;
	raw->watcher.see = raw_window_find_pages;
	return raw;
}

void raw_window_free(struct raw_window *raw)
{
	struct window unused = {};

	if (raw->core)
		core_trace_finish(raw->core, &unused);
	if (raw->nest)
		nest_dump_free(raw->nest);
	g_free(raw);
}

int raw_window_check_nest(void)
{
	g_autofree char *program = g_find_program_in_path(NEST_DECODER);

	if (program)
		return 0;
	return fail(
		"only IBM's " NEST_DECODER " can decode a nest trace, and it is not on the PATH: "
		"put it there, or keep the trace with 'htmtap record', and take that recording, "
		"or the files from 'htmtap export --format perf-files', to a machine that has it");
}

static int raw_window_begin(struct raw_window *raw, struct event event)
{
	const char *name = event.source ?: "raw window";

	raw->offset = 0;
	raw->lost = false;
	raw->failed = false;
	raw->filled = false;
	stream_settle(raw->stream);
	raw->full_buffers = raw->stream->summary.full_buffers;
	if (event.span.type == HTMTAP_CORE) {
		raw->core = core_trace_new(raw->stream, name);
		htmtap_decoder_set_nonce(raw->core->decoder, &event.span.nonce);
	} else if (raw_window_check_nest() || !(raw->nest = nest_dump_new(name, event.window))) {
		return -1;
	}
	event.span.nonce = (struct htmtap_nonce){};
	event.span.raw = false;
	return stream_event(raw->stream, &event);
}

static int raw_window_feed_core(struct raw_window *raw, const struct bytes *piece)
{
	/* After a loss, skip to a whole word, so that a part of one is not decoded. */
	size_t rest = raw->lost ? MIN(-piece->offset % 8, piece->size) : 0;
	int status = raw->lost ? 0 : core_trace_skip(raw->core, piece->offset - raw->offset);

	if (!piece->offset)
		htmtap_decoder_set_machine(raw->core->decoder,
					   core_machine_of(raw->stream, piece->data, piece->size));
	if (raw->lost)
		core_trace_restart(raw->core, piece->offset + rest);
	raw->lost &= rest == piece->size;
	if (status)
		return status;
	return core_trace_feed(raw->core, (const uint8_t *)piece->data + rest, piece->size - rest);
}

static int raw_window_feed(struct raw_window *raw, const struct bytes *piece)
{
	int status;

	/* Nothing public says how to find the next nest record behind a loss. */
	if (raw->core)
		status = raw_window_feed_core(raw, piece);
	else if (raw->nest && !raw->lost)
		status = nest_dump_write(raw->nest, piece);
	else
		return 0;
	raw->offset = piece->offset + piece->size;
	raw->failed |= status;
	return status;
}

static int raw_window_end_core(struct raw_window *raw, struct window *window)
{
	/* The recorder only copied the file, so the decoder says how the trace ends. */
	if (window->facts.end == HTMTAP_END_FILE)
		window->facts.end = HTMTAP_END_NONE;
	core_machine_report(raw->core);
	return core_trace_finish(g_steal_pointer(&raw->core), window);
}

static int raw_window_end_nest(struct raw_window *raw, struct window *window)
{
	bool abandoned = raw->failed || (window->facts.end == HTMTAP_END_STOPPED && interrupted());
	int status = 0;

	if (raw->finder)
		memset(raw->asked, 0, sizeof(raw->asked));
	if (!abandoned)
		status = nest_dump_decode(raw->nest, raw->stream,
					  raw->finder ? &raw->watcher : NULL, window);
	if (!abandoned && !status && raw->lost)
		status = stream_damage(raw->stream, raw->offset, 0,
				       "the nest dump cannot be decoded beyond its missing part");
	g_clear_pointer(&raw->nest, nest_dump_free);
	return status;
}

/* If a stamp says that the buffer filled, the decoder has made this gap already. */
static int raw_window_tell_full(struct raw_window *raw, uint64_t records)
{
	int status = stream_settle(raw->stream);

	if (status || raw->stream->summary.full_buffers != raw->full_buffers)
		return status;
	raw->full.seq = records;
	return stream_gap(raw->stream, raw->full);
}

static int raw_window_end(struct raw_window *raw, struct event event)
{
	int status, end_status;

	if (raw->core)
		status = raw_window_end_core(raw, &event.span);
	else if (raw->nest)
		status = raw_window_end_nest(raw, &event.span);
	else
		return 0; /* the pipeline never saw its BEGIN */
	if (raw->filled && !status)
		status = raw_window_tell_full(raw, event.span.records);
	event.span.nonce = (struct htmtap_nonce){};
	event.span.raw = false;
	end_status = stream_event(raw->stream, &event);
	return end_status < 0 ? end_status : status ?: end_status;
}

struct core_trace *raw_window_core(const struct raw_window *raw)
{
	return raw->core;
}

int raw_window_event(struct raw_window *raw, const struct event *event)
{
	if (raw->stream->needs & NEED_RAW)
		return stream_event(raw->stream, event);

	switch (event->kind) {
	case EVENT_BEGIN:
		if (event->span.raw)
			return raw_window_begin(raw, *event);
		break;
	case EVENT_RAW:
		return raw_window_feed(raw, &event->raw);
	case EVENT_GAP:
		/* The decoder finds these again, at their exact places. */
		if (event->gap.cause == GAP_DROPPED && raw->core)
			return 0;
		if (event->gap.cause != GAP_BUFFER_FULL || (!raw->core && !raw->nest))
			break;
		raw->filled = true;
		raw->full = event->gap;
		return 0;
	case EVENT_DAMAGE:
		raw->lost = true;
		if (raw->core && core_trace_break(raw->core) < 0)
			return -1;
		break;
	case EVENT_END:
		if (event->span.raw)
			return raw_window_end(raw, *event);
		break;
	default:
		break;
	}
	return stream_event(raw->stream, event);
}
