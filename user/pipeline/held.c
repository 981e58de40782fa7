// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/held.h"

#include <string.h>

#include "pipeline/frame.h"
#include "pipeline/outlook.h"
#include "stream/map.h"

/* How much of each column a copy needs */
struct extents {
	size_t visits;
	size_t addresses;
	size_t first_seq;
	size_t end_seq;
	size_t spare; /* bytes before the columns */
};

static struct extents batch_measure(const struct batch *batch, bool only_selected)
{
	struct extents extents = { .first_seq = UINT16_MAX };

	if (!only_selected && !batch->verdicts && batch->count) {
		const struct visit *last = &batch->visits[batch->count - 1];

		return (struct extents){ batch->count,
					 last->data + last->run->accesses - batch->visits->data };
	}
	batch_for_each_visit(visit, batch) {
		if (only_selected && !visit->mask)
			continue;
		extents.visits++;
		extents.addresses += visit->run->accesses;
		extents.first_seq = MIN(extents.first_seq, visit->seq);
		extents.end_seq = MAX(extents.end_seq, (size_t)visit->seq + visit->run->length);
	}
	if (!only_selected && batch->count)
		extents.addresses = batch->visits[batch->count - 1].data +
				    batch->visits[batch->count - 1].run->accesses -
				    batch->visits->data;
	extents.first_seq = MIN(extents.first_seq, extents.end_seq);
	return extents;
}

/* Takes @size bytes off *@rest, if the batch has that @column. */
static void *carve(char **rest, const void *column, size_t size)
{
	if (!column)
		return NULL;
	*rest += size;
	return *rest - size;
}

/* @slabs may be NULL, here and in held_copy(). */
static struct held *held_alloc(struct slabs *slabs, const struct batch *from,
			       const struct extents *extents)
{
	size_t verdicts = (extents->end_seq - extents->first_seq) * sizeof(*from->verdicts);
	size_t size = sizeof(struct held) + extents->spare + (from->verdicts ? verdicts : 0) +
		      extents->visits * (sizeof(struct visit) + (from->cycles ? 8 : 0) +
					 (!!from->frames + !!from->heap_events) * sizeof(void *)) +
		      extents->addresses * ((from->addresses ? sizeof(*from->addresses) : 0) +
					    (from->eas ? sizeof(*from->eas) : 0) +
					    (from->data ? sizeof(*from->data) : 0) +
					    (from->values ? sizeof(*from->values) : 0));
	struct held *held = slabs ? slabs_alloc(slabs, size) : g_malloc(size);
	struct batch *batch = &held->batch;
	char *rest = (char *)(held + 1) + extents->spare;

	*held = (struct held){ { held }, size, .is_in_slab = slabs, .batch = *from };
	batch->visits = carve(&rest, rest, extents->visits * sizeof(struct visit));
	batch->cycles = carve(&rest, from->cycles, extents->visits * sizeof(*from->cycles));
	batch->frames = carve(&rest, from->frames, extents->visits * sizeof(void *));
	batch->addresses =
		carve(&rest, from->addresses, extents->addresses * sizeof(*from->addresses));
	batch->eas = carve(&rest, from->eas, extents->addresses * sizeof(*from->eas));
	batch->data = carve(&rest, from->data, extents->addresses * sizeof(*from->data));
	batch->values = carve(&rest, from->values, extents->addresses * sizeof(*from->values));
	batch->heap_events = carve(&rest, from->heap_events, extents->visits * sizeof(void *));
	batch->verdicts = carve(&rest, from->verdicts, verdicts);
	batch->count = 0;
	return held;
}

/* Appends @count visits of @from, whose addresses go to index @data. Returns where those end. */
static unsigned int batch_append(struct batch *batch, unsigned int data, const struct batch *from,
				 unsigned int first, unsigned int count)
{
	const struct visit *visits = from->visits + first, *last = visits + count - 1;
	unsigned int addresses = last->data + last->run->accesses - visits->data;
	uint16_t data_shift = data - visits->data, seq_shift = batch->first_seq - from->first_seq;
	struct visit *to = batch->visits + batch->count;

	memcpy(to, visits, count * sizeof(*to));
	for (unsigned int i = 0; (seq_shift || data_shift) && i < count; i++) {
		to[i].seq -= seq_shift;
		to[i].data += data_shift;
	}
	if (from->cycles)
		memcpy(batch->cycles + batch->count, from->cycles + first,
		       count * sizeof(*from->cycles));
	for (unsigned int i = 0; from->frames && i < count; i++)
		batch->frames[batch->count + i] = frame_ref(from->frames[first + i]);
	if (from->addresses)
		memcpy(batch->addresses + data, from->addresses + visits->data,
		       addresses * sizeof(*from->addresses));
	if (from->eas)
		memcpy(batch->eas + data, from->eas + visits->data, addresses * sizeof(*from->eas));
	if (from->data)
		memcpy(batch->data + data, from->data + visits->data,
		       addresses * sizeof(*from->data));
	if (from->values)
		memcpy(batch->values + data, from->values + visits->data,
		       addresses * sizeof(*from->values));
	if (from->heap_events)
		memcpy(batch->heap_events + batch->count, from->heap_events + first,
		       count * sizeof(void *));
	batch->count += count;
	return data + addresses;
}

static struct held *held_copy(struct slabs *slabs, const struct batch *from, struct extents extents,
			      bool only_selected)
{
	struct held *held = held_alloc(slabs, from, &extents);
	struct batch *batch = &held->batch;

	if (from->verdicts) {
		batch->first_seq += extents.first_seq;
		memcpy(batch->verdicts, from->verdicts + extents.first_seq,
		       (extents.end_seq - extents.first_seq) * sizeof(*from->verdicts));
	}
	if (!only_selected && from->count)
		batch_append(batch, 0, from, 0, from->count);
	for (unsigned int i = 0, data = 0; only_selected && i < from->count; i++)
		if (from->visits[i].mask)
			data = batch_append(batch, data, from, i, 1);
	held->frames = batch->frames;
	held->frame_count = batch->frames ? batch->count : 0;
	run_table_ref(batch->table);
	if (batch->span)
		g_rc_box_acquire(batch->span);
	return held;
}

struct held *held_batch_in(struct slabs *slabs, const struct batch *from, bool only_selected)
{
	return held_copy(slabs, from, batch_measure(from, only_selected), only_selected);
}

struct held *held_batch(const struct batch *from, bool only_selected)
{
	return held_batch_in(NULL, from, only_selected);
}

struct held *held_narrow_in(struct slabs *slabs, const struct batch *from)
{
	struct extents extents = batch_measure(from, false);
	const struct htmtap_address *at = from->addresses;
	struct batch batch = *from;
	struct held *held;

	batch.addresses = NULL;
	if (!at || from->eas)
		return held_copy(slabs, &batch, extents, false);
	extents.spare = extents.addresses * sizeof(*batch.eas);
	held = held_copy(slabs, &batch, extents, false);
	held->batch.eas = (uint64_t *)(held + 1);
	at += from->visits->data;
	for (size_t i = 0; i < extents.addresses; i++)
		held->batch.eas[i] = at[i].ea & -(uint64_t) !!(at[i].known & HTMTAP_HAS_EA);
	return held;
}

/* The bytes of RAW and READINGS events are for sinks that have no stage that holds. */
struct held *held_event(const struct event *event)
{
	struct held *held = g_new(struct held, 1);

	*held = (struct held){ { held }, sizeof(*held), true, .event = *event };
	if (event->kind == EVENT_MAP)
		held->event.map = map_copy(&event->map);
	else if (event->kind == EVENT_DAMAGE)
		held->event.damage.reason = g_strdup(event->damage.reason);
	else if (event->kind == EVENT_UNREAD)
		outlook_ref(event->unread);
	return held;
}

void held_free(struct held *held)
{
	if (!held->is_event) {
		for (unsigned int i = 0; i < held->frame_count; i++)
			frame_unref(held->frames[i]);
		g_clear_pointer(&held->batch.span, g_rc_box_release);
		run_table_unref(held->batch.table);
	} else if (held->event.kind == EVENT_MAP) {
		map_free(&held->event.map);
	} else if (held->event.kind == EVENT_DAMAGE) {
		g_free((char *)held->event.damage.reason);
	} else if (held->event.kind == EVENT_UNREAD) {
		outlook_unref(held->event.unread);
	}
	if (held->is_in_slab)
		slabs_free(held);
	else
		g_free(held);
}

void held_pass(struct stage *stage, struct held *held)
{
	struct batch batch;

	if (held->is_event) {
		stage_pass_event(stage, &held->event);
	} else if (held->batch.count) {
		batch = held->batch;
		stage_pass(stage, &batch);
	}
	held_free(held);
}
