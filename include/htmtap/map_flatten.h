/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From ranges in any order, and from two readings of them, to one flat map. */
#ifndef HTMTAP_MAP_FLATTEN_H
#define HTMTAP_MAP_FLATTEN_H

#include "map.h"

struct htmtap_heap_item {
	__u64 key;
	__u32 index;
};

/* A binary heap with the least key on top. */
struct htmtap_heap {
	struct htmtap_heap_item *items;
	__u32 count;
};

static inline void htmtap_heap_push(struct htmtap_heap *heap, __u64 key, __u32 index)
{
	__u32 at = heap->count++;

	for (; at && heap->items[(at - 1) / 2].key > key; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = (struct htmtap_heap_item){ key, index };
}

static inline __u32 htmtap_heap_pop(struct htmtap_heap *heap)
{
	struct htmtap_heap_item *items = heap->items;
	struct htmtap_heap_item last = items[--heap->count];
	__u32 top = items[0].index, at = 0;

	for (__u32 child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count && items[child + 1].key < items[child].key;
		if (last.key <= items[child].key)
			break;
		items[at] = items[child];
	}
	items[at] = last;
	return top;
}

static inline __u64 htmtap_range_end(const struct htmtap_range *range)
{
	return range->phys + range->size;
}

static inline struct htmtap_range htmtap_range_part(const struct htmtap_range *range, __u64 start,
						    __u64 end)
{
	struct htmtap_range part = *range;

	if (part.known & HTMTAP_HAS_LOGICAL)
		part.logical += start - range->phys;
	part.phys = start;
	part.size = end - start;
	return part;
}

/* Where ranges overlap the least rank wins: partition @lp first, then the earlier entry. */
static inline __u64 htmtap_range_rank(const struct htmtap_range *ranges, __u32 index, __u32 lp)
{
	bool selected = (ranges[index].known & HTMTAP_HAS_LOGICAL) && ranges[index].lp == lp;

	return (__u64)!selected << 32 | index;
}

/*
 * Sorts @count @ranges into @out and returns how many that gives. @out and @work hold 2 * @count.
 */
static inline __u32 htmtap_map_flatten(const struct htmtap_range *ranges, __u32 count, __u32 lp,
				       struct htmtap_range *out, struct htmtap_heap_item *work)
{
	struct htmtap_heap waiting = { work, 0 }, begun = { work + count, 0 };
	const struct htmtap_range *last = NULL;
	__u32 used = 0;
	__u64 at = 0;

	for (__u32 i = 0; i < count; i++)
		htmtap_heap_push(&waiting, ranges[i].phys, i);

	while (waiting.count || begun.count) {
		__u64 end = waiting.count ? waiting.items[0].key : ~0ULL;
		const struct htmtap_range *best;

		htmtap_yield();
		if (!begun.count || end == at) {
			__u32 index = htmtap_heap_pop(&waiting);

			htmtap_heap_push(&begun, htmtap_range_rank(ranges, index, lp), index);
			at = end;
			continue;
		}
		best = &ranges[begun.items[0].index];
		if (htmtap_range_end(best) <= at) {
			htmtap_heap_pop(&begun);
			continue;
		}
		if (htmtap_range_end(best) < end)
			end = htmtap_range_end(best);
		if (best == last)
			out[used - 1].size += end - at;
		else
			out[used++] = htmtap_range_part(best, at, end);
		last = best;
		at = end;
	}
	return used;
}

/* What @map says from @at on, and how far that holds, in *@end. *@next is the walk's place. */
static inline struct htmtap_range htmtap_map_from(const struct htmtap_map *map, __u32 *next,
						  __u64 at, __u64 *end)
{
	const struct htmtap_range *range;

	while (*next < map->count && htmtap_range_end(&map->ranges[*next]) <= at)
		++*next;
	if (*next == map->count) {
		*end = ~0ULL;
		return (struct htmtap_range){};
	}
	range = &map->ranges[*next];
	if (at < range->phys) {
		*end = range->phys;
		return (struct htmtap_range){};
	}
	*end = htmtap_range_end(range);
	return htmtap_range_part(range, at, *end);
}

/*
 * Joins the flat maps from before and after a window. Every address that they translate
 * differently is unstable. Returns the number of ranges; with @out NULL it only counts.
 */
static inline __u32 htmtap_map_join(const struct htmtap_map *before, const struct htmtap_map *after,
				    struct htmtap_range *out)
{
	__u32 i = 0, j = 0, used = 0;

	for (__u64 at = 0, end = 0; end != ~0ULL; at = end) {
		__u64 was_end;
		struct htmtap_range was = htmtap_map_from(before, &i, at, &was_end);
		struct htmtap_range now = htmtap_map_from(after, &j, at, &end);

		htmtap_yield();
		if (was_end < end)
			end = was_end;
		if (!was.size && !now.size)
			continue;
		if (was.known != now.known || was.lp != now.lp || was.logical != now.logical)
			now = (struct htmtap_range){ .known = HTMTAP_UNSTABLE };
		now.phys = at;
		now.size = end - at;
		if (out)
			out[used] = now;
		used++;
	}
	return used;
}

#endif
