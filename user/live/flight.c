// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/flight.h"

/* More than most instructions take */
#define RECORD_BYTES 32
/* A preview is so many times as long as the last, and so many times shorter than the buffer. */
#define GROWTH 4
/* The first one also tells how much there is. */
#define MAX_FIRST_BYTES (1 << 20)

static uint64_t flight_least_bytes(const struct flight *flight)
{
	return MIN(flight->relay->stream->selection->last, UINT64_MAX / RECORD_BYTES) *
	       RECORD_BYTES;
}

static void flight_ask(struct flight *flight, uint64_t bytes, uint32_t flags)
{
	flight->request = (struct htmtap_dump_end){ bytes, flags };
	g_async_queue_push(flight->requests, g_memdup2(&flight->request, sizeof(flight->request)));
}

void flight_init(struct flight *flight, struct relay *relay)
{
	*flight = (struct flight){ relay, .requests = g_async_queue_new_full(g_free) };
	stream_preview(relay->stream, true);
	flight_ask(flight, MIN(flight_least_bytes(flight), MAX_FIRST_BYTES), HTMTAP_DUMP_KEEP);
}

/* The module adds a margin, so the last N records come with what led up to them. */
static void flight_choose_next(struct flight *flight, const struct htmtap_window *facts)
{
	struct relay *relay = flight->relay;
	uint64_t all = facts->bytes + relay->window.span.part.left_out;
	uint64_t next = MAX(facts->bytes * GROWTH, flight_least_bytes(flight));
	bool enough = stream_preview(relay->stream, false) >= relay->stream->selection->last;

	if (enough || relay->status || !facts->bytes || next > all / GROWTH) {
		flight_ask(flight, enough ? facts->bytes : 0, 0);
		return;
	}
	stream_preview(relay->stream, true);
	flight_ask(flight, next, HTMTAP_DUMP_KEEP);
}

void flight_see_entry(struct flight *flight, const struct htmtap_entry *entry)
{
	if (entry->event.kind == HTMTAP_EVENT_END && flight->request.flags & HTMTAP_DUMP_KEEP)
		flight_choose_next(flight, (const void *)entry->payload);
}

/* A request that succeeds has put its END into the ring, so the next request does come. */
bool flight_dump(struct flight *flight, struct device_error *error)
{
	for (;;) {
		g_autofree struct htmtap_dump_end *request = g_async_queue_pop(flight->requests);

		if (!device_try(flight->relay->device, HTMTAP_IOC_DUMP_END, request, error))
			return false;
		if (!(request->flags & HTMTAP_DUMP_KEEP))
			return true;
	}
}

void flight_finish(struct flight *flight)
{
	stream_preview(flight->relay->stream, false);
	g_async_queue_unref(flight->requests);
}
