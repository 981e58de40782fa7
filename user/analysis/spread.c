// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/spread.h"

#include "base/memory.h"
#include "base/radix.h"

#define RECENT_BITS 12
#define RECENT_COSTS (1U << RECENT_BITS)
#define EVICTED_COSTS 64 /* these follow in spreads.recent */

/* Calls that are in no group yet. Most calls have the cost of a recent one. */
struct recent_cost {
	uint64_t cost;
	uint32_t function;
	uint32_t calls;
};

/* An entry of spreads.groups */
struct group {
	uint64_t function; /* its number */
	uint64_t rounded;
	uint64_t calls;
	uint64_t least;
};

void spreads_init(struct spreads *spreads)
{
	spreads->all = g_array_new(false, true, sizeof(struct spread));
	spreads->recent = g_new0(struct recent_cost, RECENT_COSTS + EVICTED_COSTS);
	spreads->evicted = spreads->latest_max = 0;
	counts_init(&spreads->groups, 2, 2);
}

void spreads_release(struct spreads *spreads)
{
	g_array_unref(spreads->all);
	g_free(spreads->recent);
	counts_release(&spreads->groups);
}

static struct spread *spread_at(const struct spreads *spreads, uint32_t function)
{
	return &g_array_index(spreads->all, struct spread, function);
}

static void spreads_group(struct spreads *spreads, uint32_t function, uint64_t cost, uint64_t calls)
{
	uint64_t key[] = { function, spread_round(cost) };
	size_t index = counts_find(&spreads->groups, key, 2);
	struct group *group = (struct group *)counts_key(&spreads->groups, index);

	group->least = group->calls ? MIN(group->least, cost) : cost;
	group->calls += calls;
}

/* The groups are in no cache, and together these wait for them only once. */
static void spreads_flush(struct spreads *spreads)
{
	const struct recent_cost *evicted = spreads->recent + RECENT_COSTS;
	struct counts *groups = &spreads->groups;

	for (unsigned int i = 0; i < spreads->evicted; i++) {
		uint64_t key[] = { evicted[i].function, spread_round(evicted[i].cost) };
		uint32_t slot = groups->slots[counts_first_slot(groups, key, 2)];

		__builtin_prefetch(counts_key(groups, slot - !!slot));
	}
	for (unsigned int i = 0; i < spreads->evicted; i++)
		spreads_group(spreads, evicted[i].function, evicted[i].cost, evicted[i].calls);
	spreads->evicted = 0;
}

static void spreads_evict(struct spreads *spreads, struct recent_cost *recent)
{
	spreads->recent[RECENT_COSTS + spreads->evicted] = *recent;
	spreads->evicted += !!recent->calls;
	recent->calls = 0;
	if (spreads->evicted == EVICTED_COSTS)
		spreads_flush(spreads);
}

static void spreads_note_max(struct spreads *spreads, uint32_t function, const struct frame *frame)
{
	struct spread *spread;

	if (function >= spreads->all->len)
		g_array_set_size(spreads->all, function + 1);
	spread = spread_at(spreads, function);
	if (frame->total < spread->max ||
	    (frame->total == spread->max && frame->serial > spread->max_serial))
		return;
	spread->max = frame->total;
	spread->max_source = frame->source;
	spread->max_window = frame->window;
	spread->max_seq = frame->seq;
	spread->max_serial = frame->serial;
	spreads->latest_max = MAX(spreads->latest_max, frame->serial);
}

void spreads_add(struct spreads *spreads, uint32_t function, const struct frame *frame)
{
	uint64_t cost = frame->total, hash = htmtap_hash(0, cost << 20 ^ function);
	struct recent_cost *recent = &spreads->recent[hash >> (64 - RECENT_BITS)];

	if (!frame_is_whole(frame) || frame->is_no_call)
		return;
	/* A cost that has been seen is the max only for a call that began before that one. */
	if (recent->cost != cost || recent->function != function || recent->calls == UINT32_MAX ||
	    frame->serial < spreads->latest_max) {
		spreads_note_max(spreads, function, frame);
		spreads_evict(spreads, recent);
		*recent = (struct recent_cost){ cost, function };
	}
	recent->calls++;
}

void spreads_add_rounds(struct spreads *spreads, const struct round_list *list, uint64_t call_cost)
{
	struct frame first = list->first;

	first.total = call_cost - first.total;
	spreads_add(spreads, first.numbers.own, &first);
	for (unsigned int i = 0; i < list->groups->len; i++) {
		const struct round_group *group =
			&g_array_index(list->groups, struct round_group, i);

		spreads_group(spreads, first.numbers.own, call_cost - group->last, group->count);
	}
}

void spreads_finish(struct spreads *spreads)
{
	struct ranked *order;
	const struct group *groups;
	uint64_t before = 0;

	for (unsigned int i = 0; i < RECENT_COSTS; i++)
		spreads_evict(spreads, &spreads->recent[i]);
	spreads_flush(spreads);
	groups = (struct group *)spreads->groups.entries;
	order = array_new(spreads->groups.count * sizeof(*order));
	for (size_t i = 0; i < spreads->groups.count; i++) {
		spread_at(spreads, groups[i].function)->whole += groups[i].calls;
		order[i] = (struct ranked){ { groups[i].function, groups[i].least }, &groups[i] };
	}
	radix_sort(order, spreads->groups.count);
	for (size_t i = 0; i < spreads->groups.count; i++) {
		const struct group *group = order[i].item;
		struct spread *spread = spread_at(spreads, group->function);

		if (!i || order[i].ranks[0] != order[i - 1].ranks[0]) {
			before = 0;
			spread->min = group->least;
		}
		if (2 * before < spread->whole)
			spread->median = group->least;
		before += group->calls;
	}
	array_free(order);
	counts_clear(&spreads->groups);
}

struct spread spreads_of(const struct spreads *spreads, const struct function *function)
{
	if (!function || function->number >= spreads->all->len)
		return (struct spread){};
	return *spread_at(spreads, function->number);
}
