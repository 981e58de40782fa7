// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/last.h"

#include <inttypes.h>

#include "base/counts.h"
#include "base/message.h"

/* A record, as a warning names it */
struct contender {
	struct record_time
		time; /* it has a reference to the span; without one there is no record */
	const char *source;
	unsigned int window;
	const char *name;
};

/* One core's last N records of one owner */
struct candidates {
	GQueue parcels;
	uint64_t count;
	struct contender dropped; /* the latest that gave way to another core's */
};

struct last {
	const struct selection *selection;
	struct mark_clock clock;
	GQueue parcels;
	struct counts candidates; /* by owner and source */
	GHashTable *owners;	  /* for each, a GPtrArray of its candidates */
	bool finished;
};

static void contender_release(struct contender *contender)
{
	if (contender->time.span)
		g_rc_box_release((void *)contender->time.span);
}

static void candidates_free(void *data)
{
	struct candidates *candidates = data;

	g_queue_clear(&candidates->parcels);
	contender_release(&candidates->dropped);
	g_free(candidates);
}

struct last *last_new(const struct selection *selection)
{
	struct last *last = g_new(struct last, 1);

	*last = (struct last){ selection,
			       .owners = g_hash_table_new_full(NULL, NULL, NULL,
							       (GDestroyNotify)g_ptr_array_unref) };
	mark_clock_init(&last->clock);
	counts_init(&last->candidates, 2, 1);
	return last;
}

void last_free(struct last *last)
{
	if (!last)
		return;
	g_hash_table_unref(last->owners);
	counts_release(&last->candidates);
	mark_clock_release(&last->clock);
	g_free(last);
}

/* 1 more than the pid whose own variable @batch accesses, or else 0 */
static size_t last_owner(const struct last *last, const struct batch *batch)
{
	return last->selection->vars && batch->task && !(batch_addr(batch, 0)->ea >> 63)
		       ? batch->task->pid + (size_t)1
		       : 0;
}

static struct candidates *last_candidates(struct last *last, const struct batch *batch)
{
	void *owner = GSIZE_TO_POINTER(last_owner(last, batch));
	uint64_t key[] = { (uintptr_t)owner, (uintptr_t)batch->source };
	struct candidates **slot = (struct candidates **)counts_at(&last->candidates, key, 2);

	if (*slot)
		return *slot;
	if (!g_hash_table_contains(last->owners, owner))
		g_hash_table_insert(last->owners, owner,
				    g_ptr_array_new_with_free_func(candidates_free));
	*slot = g_new0(struct candidates, 1);
	g_ptr_array_add(g_hash_table_lookup(last->owners, owner), *slot);
	return *slot;
}

static void last_drop(struct last *last, struct candidates *candidates, uint64_t count)
{
	for (candidates->count -= count; count;) {
		struct parcel *parcel = g_queue_peek_head(&candidates->parcels);
		unsigned int part = MIN(count, parcel->batch.records.count);

		parcel_skip(parcel, part);
		count -= part;
		if (parcel->batch.records.count)
			continue;
		g_queue_unlink(&last->parcels, &parcel->link);
		parcel_free(g_queue_pop_head(&candidates->parcels));
	}
}

uint64_t last_add(struct last *last, struct parcel *parcel)
{
	struct candidates *candidates;
	uint64_t excess;

	g_queue_push_tail_link(&last->parcels, &parcel->link);
	if (parcel_is_event(parcel)) {
		mark_clock_event(&last->clock, &parcel->event);
		return 0;
	}
	parcel->span = g_rc_box_acquire(last->clock.span);
	candidates = last_candidates(last, &parcel->batch);
	g_queue_push_tail(&candidates->parcels, parcel);
	candidates->count += parcel->batch.records.count;
	excess = candidates->count - MIN(candidates->count, last->selection->last);
	last_drop(last, candidates, excess);
	return excess;
}

/* It has no reference of its own. */
static struct contender candidates_first(struct candidates *candidates)
{
	const struct parcel *parcel = g_queue_peek_head(&candidates->parcels);

	return (struct contender){ { parcel->span, batch_seq(&parcel->batch, 0) },
				   parcel->batch.source,
				   parcel->batch.window,
				   parcel->sites[0]->names.name };
}

static struct candidates *cores_earliest(const GPtrArray *cores)
{
	struct candidates *earliest = NULL;

	for (unsigned int i = 0; i < cores->len; i++) {
		struct candidates *core = cores->pdata[i];

		if (core->count &&
		    (!earliest || record_seems_before(candidates_first(core).time,
						      candidates_first(earliest).time)))
			earliest = core;
	}
	return earliest;
}

static uint64_t last_choose(struct last *last, const GPtrArray *cores)
{
	uint64_t count = 0, excess;

	for (unsigned int i = 0; i < cores->len; i++)
		count += ((struct candidates *)cores->pdata[i])->count;
	excess = count - MIN(count, last->selection->last);
	for (uint64_t i = 0; i < excess; i++) {
		struct candidates *core = cores_earliest(cores);

		contender_release(&core->dropped);
		core->dropped = candidates_first(core);
		g_rc_box_acquire((void *)core->dropped.time.span);
		last_drop(last, core, 1);
	}
	return excess;
}

static char *contender_to_string(const struct contender *contender)
{
	return g_strdup_printf("%s:%u:%" PRIu64 "%s%s", contender->source, contender->window,
			       contender->time.seq, contender->name ? " in " : "",
			       contender->name ?: "");
}

/* Whether @rival, which was dropped, is surely before all that are kept. If not, it warns. */
static bool cores_prove(const GPtrArray *cores, const struct contender *rival)
{
	for (unsigned int i = 0; rival->time.span && i < cores->len; i++) {
		struct candidates *core = cores->pdata[i];
		g_autofree char *dropped = NULL, *kept = NULL;
		struct contender first;

		if (!core->count)
			continue;
		first = candidates_first(core);
		if (record_is_surely_before(rival->time, first.time))
			continue;
		dropped = contender_to_string(rival);
		kept = contender_to_string(&first);
		note("warning: --last: the order between cores is an estimate: no context mark proves that %s, which is left out, ran before %s",
		     dropped, kept);
		return false;
	}
	return true;
}

uint64_t last_finish(struct last *last, bool *proven)
{
	uint64_t dropped = 0;
	GHashTableIter owners;
	GPtrArray *cores;

	*proven = last->finished = true;
	g_hash_table_iter_init(&owners, last->owners);
	while (g_hash_table_iter_next(&owners, NULL, (void **)&cores)) {
		dropped += last_choose(last, cores);
		for (unsigned int i = 0; *proven && i < cores->len; i++)
			*proven = cores_prove(cores,
					      &((struct candidates *)cores->pdata[i])->dropped);
	}
	return dropped;
}

struct parcel *last_take(struct last *last)
{
	struct parcel *parcel = g_queue_peek_head(&last->parcels);

	if (!parcel || (!last->finished && !parcel_is_event(parcel)))
		return NULL;
	g_queue_unlink(&last->parcels, &parcel->link);
	return parcel;
}
