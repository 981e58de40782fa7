// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands events to BPF. The trace stays in its buffer, so a full ring means waiting, not loss. */
#include <linux/minmax.h>
#include <linux/sched.h>

#include "emitter.h"

#include <htmtap/run_table.h>

#define CREATE_TRACE_POINTS
#include "trace.h"

/* One event, which may have to be offered several times */
struct offer {
	const void *payload;
	struct htmtap_answer answer;

	/* Only for a BATCH */
	const struct htmtap_table *table;
	struct htmtap_record *scratch;
};

void htmtap_outlet_init(struct htmtap_outlet *outlet)
{
	init_waitqueue_head(&outlet->wait);
}

void htmtap_outlet_wake(struct htmtap_outlet *outlet)
{
	/* Pairs with the acquire in emitter_send(), and orders the reader's use of its ring. */
	atomic_inc_return_release(&outlet->rooms);
	wake_up_all(&outlet->wait);
}

bool htmtap_records_observed(void)
{
	return trace_htmtap_records_enabled();
}

static void offer_trace_some(const struct offer *offer, struct htmtap_event event, u32 count)
{
	struct htmtap_answer unheard = { HTMTAP_UNANSWERED, offer->answer.repeat };

	event.kind = HTMTAP_EVENT_RECORDS;
	event.size = count * sizeof(*offer->scratch);
	event.total = event.size;
	if (count)
		trace_htmtap_records(&unheard, &event, offer->scratch);
}

/* Shows observers a batch as RECORDS events, in full. */
static void offer_trace_records(const struct offer *offer, const struct htmtap_event *event)
{
	const struct htmtap_visits *visits = &((const struct htmtap_batch *)offer->payload)->visits;
	u32 count = 0;

	for (u32 i = 0; i < visits->count; i++) {
		u32 length = offer->table->runs[visits->all[i].run].length;

		if (count + length > HTMTAP_BATCH) {
			offer_trace_some(offer, *event, count);
			count = 0;
		}
		for (u32 j = 0; j < length; j++)
			offer->scratch[count++] = htmtap_visit_record(offer->table, visits, i, j);
	}
	offer_trace_some(offer, *event, count);
}

static void offer_trace(struct offer *offer, const struct htmtap_event *event)
{
	struct htmtap_answer *answer = &offer->answer;

	switch (event->kind) {
	case HTMTAP_EVENT_MAP:
		trace_htmtap_map(answer, event, offer->payload);
		break;
	case HTMTAP_EVENT_PAGE:
		trace_htmtap_page(answer, event, offer->payload);
		break;
	case HTMTAP_EVENT_SITES:
	case HTMTAP_EVENT_RUNS:
	case HTMTAP_EVENT_BATCH:
		trace_htmtap_batch(answer, event, offer->payload);
		break;
	case HTMTAP_EVENT_RAW:
	case HTMTAP_EVENT_READING_BEFORE:
	case HTMTAP_EVENT_READING_AFTER:
		trace_htmtap_raw(answer, event, offer->payload);
		break;
	default:
		trace_htmtap_note(answer, event, offer->payload);
		break;
	}
	if (offer->table && htmtap_records_observed())
		offer_trace_records(offer, event);
}

/* It is not inlined, so that a worker's stack in /proc shows what it waits for. */
static noinline void emitter_await_room(struct htmtap_emitter *emitter, int rooms)
{
	struct htmtap_outlet *outlet = emitter->outlet;

	wait_event_idle(outlet->wait,
			atomic_read(&outlet->rooms) != rooms || READ_ONCE(emitter->hv->cancelled));
}

static int emitter_send(struct htmtap_emitter *emitter, struct offer *offer)
{
	for (u32 repeat = 0; !READ_ONCE(emitter->hv->cancelled); repeat++) {
		/* Pairs with htmtap_outlet_wake(): BPF sees the room, or the count changes later.
		 */
		int rooms = atomic_read_acquire(&emitter->outlet->rooms);

		offer->answer = (struct htmtap_answer){ HTMTAP_UNANSWERED, repeat };
		offer_trace(offer, &emitter->event);
		cond_resched();
		if (offer->answer.verdict == HTMTAP_ACCEPTED)
			return 0;
		if (offer->answer.verdict != HTMTAP_AGAIN)
			return offer->answer.verdict == HTMTAP_UNANSWERED ? -ENOLINK : -EPROTO;
		emitter_await_room(emitter, rooms);
	}
	return -ECANCELED;
}

static int emitter_send_slices(struct htmtap_emitter *emitter, enum htmtap_event_kind kind,
			       struct offer *offer, size_t size, u64 offset)
{
	struct htmtap_event *event = &emitter->event;

	event->kind = kind;
	event->total = size;
	event->offset = offset;
	while (!emitter->error) {
		event->size = min(size, HTMTAP_MAX_PAYLOAD);
		emitter->error = emitter_send(emitter, offer);
		size -= event->size;
		if (!size)
			break;
		event->offset += event->size;
		offer->payload += event->size;
	}
	return emitter->error;
}

int htmtap_emit_at(struct htmtap_emitter *emitter, enum htmtap_event_kind kind, const void *payload,
		   size_t size, u64 offset)
{
	return emitter_send_slices(emitter, kind, &(struct offer){ payload }, size, offset);
}

void htmtap_emit_batch(struct htmtap_emitter *emitter, const struct htmtap_batch *batch, u64 offset,
		       const struct htmtap_table *table, struct htmtap_record *scratch)
{
	struct offer offer = { batch, .table = table, .scratch = scratch };

	atomic64_add(batch->visits.records, &emitter->outlet->decoded);
	if (emitter_send_slices(emitter, HTMTAP_EVENT_BATCH, &offer, sizeof(*batch), offset))
		atomic64_add(batch->visits.records, &emitter->outlet->abandoned);
}
