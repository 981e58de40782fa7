// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/spread.h"

#include <stdlib.h>

#define RECENT_BITS 13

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
	spreads->recent = g_new0(struct recent_cost, 1U << RECENT_BITS);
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

static void spreads_flush(struct spreads *spreads, struct recent_cost *recent)
{
	if (recent->calls)
		spreads_group(spreads, recent->function, recent->cost, recent->calls);
	recent->calls = 0;
}

void spreads_add(struct spreads *spreads, const struct function *function,
		 const struct frame *frame)
{
	uint64_t cost = frame->total;
	struct recent_cost *recent =
		&spreads->recent[htmtap_hash(0, cost << 20 ^ function->number) >>
				 (64 - RECENT_BITS)];
	struct spread *spread;

	if (!frame_is_whole(frame) || frame->is_no_call)
		return;
	if (function->number >= spreads->all->len)
		g_array_set_size(spreads->all, function->number + 1);
	spread = spread_at(spreads, function->number);
	if (cost > spread->max || (cost == spread->max && frame->serial < spread->max_serial)) {
		spread->max = cost;
		spread->max_source = frame->source;
		spread->max_window = frame->window;
		spread->max_seq = frame->seq;
		spread->max_serial = frame->serial;
	}
	if (recent->cost != cost || recent->function != function->number ||
	    recent->calls == UINT32_MAX) {
		spreads_flush(spreads, recent);
		*recent = (struct recent_cost){ cost, function->number };
	}
	recent->calls++;
}

void spreads_add_rounds(struct spreads *spreads, const struct round_list *list, uint64_t call_cost)
{
	struct frame first = list->first;

	first.total = call_cost - first.total;
	spreads_add(spreads, first.function, &first);
	for (unsigned int i = 0; i < list->groups->len; i++) {
		const struct round_group *group =
			&g_array_index(list->groups, struct round_group, i);

		spreads_group(spreads, first.function->number, call_cost - group->last,
			      group->count);
	}
}

static int group_compare(const void *a, const void *b)
{
	const struct group *first = a, *second = b;

	if (first->function != second->function)
		return first->function < second->function ? -1 : 1;
	return (first->least > second->least) - (first->least < second->least);
}

void spreads_finish(struct spreads *spreads)
{
	struct group *groups;
	uint64_t before = 0;

	for (unsigned int i = 0; i < 1U << RECENT_BITS; i++)
		spreads_flush(spreads, &spreads->recent[i]);
	groups = (struct group *)spreads->groups.entries;
	for (size_t i = 0; i < spreads->groups.count; i++)
		spread_at(spreads, groups[i].function)->whole += groups[i].calls;
	qsort(groups, spreads->groups.count, sizeof(*groups), group_compare);
	for (size_t i = 0; i < spreads->groups.count; i++) {
		struct spread *spread = spread_at(spreads, groups[i].function);

		if (!i || groups[i].function != groups[i - 1].function) {
			before = 0;
			spread->min = groups[i].least;
		}
		if (2 * before < spread->whole)
			spread->median = groups[i].least;
		before += groups[i].calls;
	}
	counts_clear(&spreads->groups);
}

struct spread spreads_of(const struct spreads *spreads, const struct function *function)
{
	if (!function || function->number >= spreads->all->len)
		return (struct spread){};
	return *spread_at(spreads, function->number);
}
