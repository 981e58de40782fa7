// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/map.h"

#include <htmtap/map_flatten.h>
#include <htmtap/map_parse.h>

#include "base/message.h"

static int map_error(const char *name, enum htmtap_map_error error,
		     const struct htmtap_map_scan *scan, size_t size)
{
	switch (error) {
	case HTMTAP_MAP_CUT:
		return fail("%s: not a whole memory map: it ends inside the header at byte %llu",
			    name, scan->offset);
	case HTMTAP_MAP_COUNT:
		return fail(
			"%s: not a whole memory map: the header at byte %llu has a count of %llu entries, but only %llu follow",
			name, scan->offset, scan->claimed,
			(size - scan->offset) / HTMTAP_MAP_UNIT - 1);
	case HTMTAP_MAP_LIMIT:
		return fail(
			"%s: the header at byte %llu has a count of %llu entries, which takes the map past the limit of 1,048,576 ranges; is it a memory map?",
			name, scan->offset, scan->claimed);
	default:
		return fail(
			"%s: the entry at byte %llu has an impossible size: its range runs past the end of the address space; is it a memory map?",
			name, scan->offset);
	}
}

int map_from_blocks(struct htmtap_map *map, const char *name, const void *blocks, size_t size,
		    uint32_t lp)
{
	g_autofree struct htmtap_heap_item *work = NULL;
	g_autofree struct htmtap_range *ranges = NULL;
	struct htmtap_map_scan scan;
	struct htmtap_range *flat;
	enum htmtap_map_error error = htmtap_map_parse(blocks, size, NULL, &scan);

	*map = (struct htmtap_map){};
	if (error)
		return map_error(name, error, &scan, size);

	ranges = g_new(struct htmtap_range, scan.count);
	work = g_new(struct htmtap_heap_item, 2 * (size_t)scan.count);
	flat = g_new(struct htmtap_range, 2 * (size_t)scan.count);
	htmtap_map_parse(blocks, size, ranges, &scan);
	map->count = scan.count ? htmtap_map_flatten(ranges, scan.count, lp, flat, work) : 0;
	map->ranges = g_renew(struct htmtap_range, flat, map->count);
	return 0;
}

/* Moves *@at behind the map that begins there. False if no cursor ends that map. */
static bool map_skip(const uint8_t *blocks, size_t size, size_t *at)
{
	while (*at < size) {
		const uint8_t *header = blocks + *at;

		*at += (1 + htmtap_block_count(header)) * HTMTAP_MAP_UNIT;
		if (htmtap_cursor_ends(htmtap_block_cursor(header)))
			return true;
	}
	return false;
}

/* Whether @merged, which covers all of @range, translates it the same way */
static bool map_agrees(const struct htmtap_map *merged, const struct htmtap_range *range)
{
	const struct htmtap_range *other = htmtap_map_find(merged, range->phys);
	const struct htmtap_range *end = merged->ranges + merged->count;

	for (; other && other < end && other->phys < range->phys + range->size; other++)
		if (other->known != range->known || other->lp != range->lp ||
		    (range->known && other->logical - other->phys != range->logical - range->phys))
			return false;
	return true;
}

/* Fails if the map from @start to @end contradicts @merged. Sets *@lacks if it has less. */
static int map_check_part(const char *name, const struct htmtap_map *merged, const uint8_t *blocks,
			  size_t start, size_t end, bool *lacks)
{
	struct htmtap_map part;
	int status = map_from_blocks(&part, name, blocks + start, end - start, HTMTAP_NO_LP);

	for (uint32_t i = 0; i < part.count && !status; i++)
		if (!map_agrees(merged, &part.ranges[i]))
			status = fail(
				"%s: two different maps: the one that begins at byte %zu contradicts an earlier one; give only the one that belongs to the trace with --map",
				name, start);
	*lacks |= part.count && part.count != merged->count;
	map_free(&part);
	return status;
}

static int map_check_parts(const char *name, const uint8_t *blocks, size_t size)
{
	struct htmtap_map merged;
	int status = map_from_blocks(&merged, name, blocks, size, HTMTAP_NO_LP);
	bool differ = false;

	for (size_t start = 0, end = 0; end < size && !status; start = end) {
		map_skip(blocks, size, &end);
		status = map_check_part(name, &merged, blocks, start, end, &differ);
	}
	if (!status && differ)
		note("warning: %s: several maps with different ranges follow each other; they do not contradict each other, so all are used",
		     name);
	map_free(&merged);
	return status;
}

int map_check_cursors(const char *name, const uint8_t *blocks, size_t size)
{
	struct htmtap_map_scan scan;
	enum htmtap_map_error error = htmtap_map_parse(blocks, size, NULL, &scan);
	unsigned int maps = 0;
	bool ends = true;

	if (error)
		return map_error(name, error, &scan, size);
	for (size_t at = 0; at < size; maps++)
		ends = map_skip(blocks, size, &at);
	/* The hypervisor may also end a map by refusing the next call, so this can be harmless. */
	if (!ends)
		note("warning: %s: the map breaks off after %u ranges, in a block that announces another, so addresses in the rest stay untranslated; copy it again",
		     name, scan.count);
	return maps > 1 ? map_check_parts(name, blocks, size) : 0;
}

struct htmtap_map map_copy(const struct htmtap_map *map)
{
	struct htmtap_range *ranges = g_new(struct htmtap_range, map->count);

	if (ranges)
		memcpy(ranges, map->ranges, map->count * sizeof(*ranges));
	return (struct htmtap_map){ ranges, map->count };
}

void map_free(struct htmtap_map *map)
{
	g_free((void *)map->ranges);
	*map = (struct htmtap_map){};
}

uint64_t map_lp_size(const struct htmtap_map *map, uint32_t lp)
{
	uint64_t size = 0;

	for (uint32_t i = 0; i < map->count; i++)
		if ((map->ranges[i].known & HTMTAP_HAS_LOGICAL) && map->ranges[i].lp == lp)
			size += map->ranges[i].size;
	return size;
}
