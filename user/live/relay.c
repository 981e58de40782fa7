// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/relay.h"

#include <string.h>

#include "base/cpu.h"
#include "base/message.h"
#include "formats/htm/core_trace.h"
#include "stream/walk_check.h"
#include "symbols/symbols.h"

static int relay_page(struct relay *relay, const struct htmtap_page *page)
{
	struct event event = { EVENT_PAGE };

	event.page = symbols_page(relay->stream->symbols, page);
	return stream_event(relay->stream, &event);
}

static int relay_page_once(struct relay *relay, const struct htmtap_page *page)
{
	size_t known = relay->pages.count;

	if (counts_find(&relay->pages, &(uint64_t){ page->logical }, 1) < known)
		return 0;
	return relay_page(relay, page);
}

static int relay_find_page(struct page_finder *finder, uint64_t logical)
{
	struct relay *relay = container_of(finder, struct relay, finder);
	struct htmtap_page page = { .logical = logical };

	return device_request(relay->device, HTMTAP_IOC_PAGE, &page) ?: relay_page(relay, &page);
}

void relay_init(struct relay *relay, struct stream *stream, struct device *device, bool raw)
{
	bool has_pages = device->info.features & HTMTAP_FEATURE_PAGES;

	*relay = (struct relay){
		.stream = stream,
		.device = device,
		.finder = { relay_find_page, device->info.partition },
		.is_raw = raw,
		.slices = { g_byte_array_new(), g_byte_array_new() },
		.marked_cpu = NO_CPU,
	};
	for (unsigned int i = 0; i < HTMTAP_MAX_TARGETS; i++)
		relay->cpus[i] = NO_CPU;
	counts_init(&relay->pages, 1, 0);
	relay->raw = raw_window_new(stream, has_pages ? &relay->finder : NULL);
}

/* True once @whole is whole. */
static bool gather(GByteArray *whole, const struct htmtap_entry *entry)
{
	if (!entry->event.offset)
		g_byte_array_set_size(whole, 0);
	g_byte_array_append(whole, entry->payload, entry->event.size);
	return whole->len == entry->event.total;
}

static int relay_map(struct relay *relay, const struct htmtap_entry *entry)
{
	GByteArray *ranges = relay->slices[0];
	struct event event = { EVENT_MAP };

	if (!gather(ranges, entry))
		return 0;
	event.map = (struct htmtap_map){ (const struct htmtap_range *)ranges->data,
					 ranges->len / sizeof(struct htmtap_range) };
	return raw_window_event(relay->raw, &event);
}

static int relay_reading(struct relay *relay, const struct htmtap_entry *entry)
{
	bool after = entry->event.kind == HTMTAP_EVENT_READING_AFTER;
	struct event event = { EVENT_READINGS };

	if (!gather(relay->slices[after], entry) || !after)
		return 0;
	for (int i = 0; i < 2; i++)
		event.readings[i] = (struct bytes){ relay->slices[i]->data, relay->slices[i]->len };
	return raw_window_event(relay->raw, &event);
}

static int relay_begin(struct relay *relay, const struct htmtap_entry *entry)
{
	const struct htmtap_window *facts = (const void *)entry->payload;
	uint64_t last_stop_ns = relay->window.span.facts.stop_ns;
	bool same_window = last_stop_ns && entry->event.window == relay->window.window;
	unsigned int sources_left =
		same_window ? relay->window.span.sources_after : relay->target_count;

	if (last_stop_ns && !same_window && !relay->frozen) {
		struct event gap = { EVENT_GAP, NULL, entry->event.window,
				     .gap = { GAP_BETWEEN_WINDOWS, last_stop_ns,
					      facts->start_ns } };
		int status = raw_window_event(relay->raw, &gap);

		if (status)
			return status;
	}
	relay->window =
		(struct event){ EVENT_BEGIN, target_name(entry->event.target), entry->event.window,
				.span = { *facts, entry->event.target.type, relay->is_raw,
					  .nonce = relay->nonce, .part = relay->part } };
	if (relay->stream->selection->probed & (HTMTAP_PROBE_CALL | HTMTAP_PROBE_FROM) &&
	    relay->part.flags & HTMTAP_PART_OVERWRITTEN && !relay->part.left_out)
		note("warning: %s: the buffer wrapped behind the trigger, so the beginning of what was asked for is lost; enlarge the buffer with 'htmtap setup'",
		     relay->window.source);
	relay->part = (struct htmtap_part){};
	if (relay->faults)
		faults_describe_window(relay->faults, &relay->window.span, same_window);
	relay->window.span.sources_after = sources_left ? sources_left - 1 : 0;
	relay->window.span.pinned_pid = relay->pinned_pid;
	if (relay->frozen)
		relay->window.span.freeze = relay->is_raw ? FREEZE_HELD : FREEZE_CHECKED;
	relay->in_window = true;
	return raw_window_event(relay->raw, &relay->window);
}

/* @facts is NULL if the module did not say. */
static int relay_end(struct relay *relay, const struct htmtap_window *facts)
{
	struct event event = relay->window;
	int status;

	if (!relay->in_window)
		return 0;
	relay->in_window = false;
	relay_note_status(relay, stream_settle(relay->stream));
	event.kind = EVENT_END;
	if (facts)
		event.span.facts = *facts;
	if (!facts || relay->status)
		event.span.facts.end = HTMTAP_END_STOPPED;
	status = raw_window_event(relay->raw, &event);
	if (status || !relay->frozen)
		return status;
	/* The check of a frozen window looks at the summary. */
	return stream_settle(relay->stream) ?: frozen_see_end(relay->frozen, relay->stream, &event);
}

static void relay_deliver(struct worker *worker, void *mirror, struct bytes packed)
{
	struct traced traced = mirror_unpack(mirror, packed.data);

	worker_deliver(worker, &traced);
}

static int relay_batch(struct relay *relay, const struct htmtap_packed *packed,
		       struct mirror *mirror)
{
	relay->seen += packed->offered;
	if (packed->records < packed->offered)
		stream_rejected(relay->stream, packed->offered - packed->records);
	if (relay->status)
		stream_account(relay->stream, packed->records, 0);
	if (relay->status || !packed->records)
		return 0;
	/* The sites stay from window to window, but their names may not. */
	if (mirror->dump != relay->dump)
		dictionary_renew(&mirror->dictionary);
	mirror->dump = relay->dump;
	return stream_defer(relay->stream, relay_deliver, mirror, (struct bytes){ packed });
}

static void relay_piece(struct relay *relay, const struct htmtap_piece *piece)
{
	/* In case no END comes */
	relay->window.span.facts.bytes = piece->end;
	if (!relay->status && relay->in_window)
		progress(relay->window.source, piece->end, 0);
	relay->located &= piece->number != 0;
	if (!relay->located && relay->marked_cpu != NO_CPU) {
		relay->located = true;
		relay->cpus_changed |= relay->cpus[piece->target] != relay->marked_cpu;
		relay->cpus[piece->target] = relay->marked_cpu;
	}
	relay->marked_cpu = NO_CPU;
	if (piece->flags & HTMTAP_PIECE_ENDS_DUMP) {
		relay->dump++;
		counts_clear(&relay->pages);
	}
}

static int relay_raw(struct relay *relay, const struct htmtap_entry *entry)
{
	struct event event = { EVENT_RAW, relay->window.source, relay->window.window,
			       .raw = { entry->payload, entry->event.size, entry->event.offset } };

	return raw_window_event(relay->raw, &event);
}

static int relay_context(struct relay *relay, const struct htmtap_context *context)
{
	relay->marked_cpu = (int)context->cpu;
	if ((int)context->cpu == relay->wanted_cpu) {
		relay->saw_wanted_cpu = true;
	} else {
		relay->other_source = relay->window.source;
		relay->other_cpu = context->cpu;
	}
	if (relay->frozen)
		frozen_see_mark(relay->frozen, context);
	return core_trace_context(relay->stream, context);
}

static int relay_dispatch(struct relay *relay, const struct htmtap_entry *entry)
{
	const void *payload = entry->payload;

	if (entry->event.kind == HTMTAP_EVENT_END)
		return relay_end(relay, payload);
	if (relay->status)
		return 0;

	switch (entry->event.kind) {
	case HTMTAP_EVENT_MAP:
		return relay_map(relay, entry);
	case HTMTAP_EVENT_READING_BEFORE:
	case HTMTAP_EVENT_READING_AFTER:
		return relay_reading(relay, entry);
	case HTMTAP_EVENT_BEGIN:
		return relay_begin(relay, entry);
	case HTMTAP_EVENT_PAGE:
		return relay_page_once(relay, payload);
	case HTMTAP_EVENT_RAW:
		return relay_raw(relay, entry);
	case HTMTAP_EVENT_WALKS:
		window_check_walks(&relay->window.span, relay->stream, payload);
		return 0;
	case HTMTAP_EVENT_STALLS:
		relay->window.span.stalls = *(const uint64_t *)payload;
		return 0;
	case HTMTAP_EVENT_NONCE:
		relay->nonce = *(const struct htmtap_nonce *)payload;
		return 0;
	case HTMTAP_EVENT_PART:
		relay->part = *(const struct htmtap_part *)payload;
		return 0;
	case HTMTAP_EVENT_CONTEXT:
		return relay_context(relay, payload);
	case HTMTAP_EVENT_NOTICE:
		return core_trace_notice(relay->stream, relay->window.source, payload);
	}
	return 0;
}

void relay_note_status(struct relay *relay, int status)
{
	if (status && relay->status >= 0)
		relay->status = status;
}

void relay_entry(struct relay *relay, const struct htmtap_entry *entry, struct mirror *mirror)
{
	if (entry->event.kind == HTMTAP_EVENT_PIECE)
		relay_piece(relay, &entry->piece);
	else if (entry->event.kind == HTMTAP_EVENT_BATCH)
		relay_note_status(relay, relay_batch(relay, &entry->packed, mirror));
	else
		relay_note_status(relay, relay_dispatch(relay, entry));
}

int relay_finish(struct relay *relay)
{
	relay_note_status(relay, relay_end(relay, NULL));
	counts_release(&relay->pages);
	raw_window_free(relay->raw);
	g_byte_array_unref(relay->slices[0]);
	g_byte_array_unref(relay->slices[1]);
	return relay->status;
}
