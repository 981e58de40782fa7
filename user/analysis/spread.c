// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/spread.h"

#include <stdlib.h>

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
	counts_init(&spreads->groups, 2, 2);
}

void spreads_release(struct spreads *spreads)
{
	g_array_unref(spreads->all);
	counts_release(&spreads->groups);
}

/* Adds the calls that @function's spread has kept back. */
static void spreads_group(struct spreads *spreads, uint32_t function)
{
	struct spread *spread = &g_array_index(spreads->all, struct spread, function);
	uint64_t cost = spread->last;
	uint64_t key[] = { function, spread_round(cost) };
	size_t index = counts_find(&spreads->groups, key, 2);
	struct group *group = (struct group *)counts_key(&spreads->groups, index);

	group->least = group->calls ? MIN(group->least, cost) : cost;
	group->calls += spread->repeats;
	spread->repeats = 0;
}

void spreads_add(struct spreads *spreads, const struct function *function,
		 const struct frame *frame)
{
	uint64_t cost = frame->total;
	struct spread *spread;

	if (!frame_is_whole(frame) || frame->is_no_call)
		return;
	if (function->number >= spreads->all->len)
		g_array_set_size(spreads->all, function->number + 1);
	spread = &g_array_index(spreads->all, struct spread, function->number);
	spread->min = spread->whole++ ? MIN(spread->min, cost) : cost;
	if (cost > spread->max || (cost == spread->max && frame->serial < spread->max_serial)) {
		spread->max = cost;
		spread->max_source = frame->source;
		spread->max_window = frame->window;
		spread->max_seq = frame->seq;
		spread->max_serial = frame->serial;
	}
	if (spread->repeats && cost != spread->last)
		spreads_group(spreads, function->number);
	spread->last = cost;
	spread->repeats++;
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

	for (uint32_t function = 0; function < spreads->all->len; function++)
		if (g_array_index(spreads->all, struct spread, function).repeats)
			spreads_group(spreads, function);
	groups = (struct group *)spreads->groups.entries;
	qsort(groups, spreads->groups.count, sizeof(*groups), group_compare);
	for (size_t i = 0; i < spreads->groups.count; i++) {
		struct spread *spread =
			&g_array_index(spreads->all, struct spread, groups[i].function);

		if (i && groups[i].function != groups[i - 1].function)
			before = 0;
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
	return g_array_index(spreads->all, struct spread, function->number);
}
