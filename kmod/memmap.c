// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the partition memory map from a hypervisor that may say anything. */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "memmap.h"

#include <htmtap/map_flatten.h>
#include <htmtap/map_parse.h>

/* A cursor that brings nothing for so many calls leads nowhere. */
#define MAX_EMPTY_BLOCKS 1024

struct walk {
	u64 cursor;
	u64 milestone; /* an earlier cursor, moved up at powers of two, so a loop returns to it */
	u64 entries;
	size_t last_size; /* of the snapshot that is being replaced */
	unsigned int blocks;
	unsigned int empty_blocks;
};

static int map_fail(struct htmtap_hcall_context *hv, enum htmtap_cause cause, s64 value)
{
	return htmtap_hcall_fail(hv, cause, HTMTAP_HTM_MAP, NULL, value);
}

static int snapshot_append(struct htmtap_snapshot *snapshot, const u8 *block, size_t size)
{
	if (size > snapshot->capacity - snapshot->size) {
		size_t capacity = roundup_pow_of_two(snapshot->size + size);
		u8 *data = kvmalloc(capacity, GFP_KERNEL | __GFP_NOWARN);

		if (!data)
			return -ENOMEM;
		if (snapshot->size)
			memcpy(data, snapshot->data, snapshot->size);
		kvfree(snapshot->data);
		snapshot->data = data;
		snapshot->capacity = capacity;
	}
	memcpy(snapshot->data + snapshot->size, block, size);
	snapshot->size += size;
	return 0;
}

/* A map seldom changes, so a block is copied only if it differs from the one in its place. */
static int walk_store(struct walk *walk, struct htmtap_snapshot *snapshot, const u8 *block,
		      size_t size)
{
	if (!snapshot->known || snapshot->size + size > walk->last_size ||
	    memcmp(snapshot->data + snapshot->size, block, size) != 0) {
		snapshot->known = false;
		return snapshot_append(snapshot, block, size);
	}
	snapshot->size += size;
	return 0;
}

/* Takes the block in the hcall buffer. */
static int walk_step(struct walk *walk, struct htmtap_snapshot *snapshot,
		     struct htmtap_hcall_context *hv)
{
	u64 count = htmtap_block_count(hv->buffer);

	if (count >= HTMTAP_REPLY_SIZE / HTMTAP_MAP_UNIT)
		return map_fail(hv, HTMTAP_CAUSE_MAP_COUNT, count);
	walk->entries += count;
	if (walk->entries > HTMTAP_MAX_RANGES)
		return map_fail(hv, HTMTAP_CAUSE_MAP_LIMIT, 0);

	if (is_power_of_2(++walk->blocks))
		walk->milestone = walk->cursor;
	walk->cursor = htmtap_block_cursor(hv->buffer);
	walk->empty_blocks += !count;
	if (!htmtap_cursor_ends(walk->cursor) &&
	    (walk->cursor == walk->milestone || walk->empty_blocks > MAX_EMPTY_BLOCKS))
		return map_fail(hv, HTMTAP_CAUSE_MAP_LOOP, walk->cursor);
	return walk_store(walk, snapshot, hv->buffer, (count + 1) * HTMTAP_MAP_UNIT);
}

int htmtap_snapshot_take(struct htmtap_snapshot *snapshot, struct htmtap_hcall_context *hv)
{
	struct walk walk = { .last_size = snapshot->size };
	int err = htmtap_hcall_reply(hv, HTMTAP_HTM_MAP, NULL, HTMTAP_REPLY_SIZE, 0);

	snapshot->size = 0;
	while (!err) {
		err = walk_step(&walk, snapshot, hv);
		if (err || htmtap_cursor_ends(walk.cursor))
			break;
		err = htmtap_hcall_read(hv, HTMTAP_HTM_MAP, NULL, HTMTAP_REPLY_SIZE, walk.cursor);
	}
	snapshot->known &= snapshot->size == walk.last_size;
	return min(err, 0);
}

bool htmtap_snapshot_equal(const struct htmtap_snapshot *a, const struct htmtap_snapshot *b)
{
	return a->size == b->size && !memcmp(a->data, b->data, a->size);
}

void htmtap_snapshot_free(struct htmtap_snapshot *snapshot)
{
	kvfree(snapshot->data);
	*snapshot = (struct htmtap_snapshot){};
}

static void *array_alloc(size_t count, size_t size)
{
	return kvmalloc_array(count, size, GFP_KERNEL | __GFP_NOWARN);
}

int htmtap_memmap_flatten(struct htmtap_map *map, const struct htmtap_snapshot *snapshot, u32 lp,
			  struct htmtap_hcall_context *hv)
{
	struct htmtap_range *ranges, *flat;
	struct htmtap_heap_item *work;
	struct htmtap_map_scan scan;
	int err = -ENOMEM;

	/* The walk has checked the counts. */
	if (htmtap_map_parse(snapshot->data, snapshot->size, NULL, &scan))
		return map_fail(hv, HTMTAP_CAUSE_MAP_RANGE, scan.offset);

	ranges = array_alloc(scan.count, sizeof(*ranges));
	work = array_alloc(scan.count, 2 * sizeof(*work));
	flat = array_alloc(scan.count, 2 * sizeof(*flat));
	map->ranges = flat;
	if (ranges && work && flat) {
		htmtap_map_parse(snapshot->data, snapshot->size, ranges, &scan);
		map->count = htmtap_map_flatten(ranges, scan.count, lp, flat, work);
		err = 0;
	}
	kvfree(work);
	kvfree(ranges);
	return err;
}

static int memmap_join(struct htmtap_map *map, const struct htmtap_map *before,
		       const struct htmtap_map *after, struct htmtap_hcall_context *hv)
{
	u32 count = htmtap_map_join(before, after, NULL);
	struct htmtap_range *ranges;

	if (count > HTMTAP_MAX_RANGES)
		return map_fail(hv, HTMTAP_CAUSE_MAP_LIMIT, 0);
	ranges = array_alloc(count, sizeof(*ranges));
	if (!ranges)
		return -ENOMEM;
	*map = (struct htmtap_map){ ranges, htmtap_map_join(before, after, ranges) };
	return 0;
}

int htmtap_memmap_narrow(struct htmtap_map *map, const struct htmtap_map *other,
			 struct htmtap_hcall_context *hv)
{
	struct htmtap_map joined = {};
	int err = memmap_join(&joined, other, map, hv);

	htmtap_memmap_free(map);
	*map = joined;
	return err;
}

int htmtap_memmap_build(struct htmtap_map *map, const struct htmtap_snapshot snapshots[2], u32 lp,
			struct htmtap_hcall_context *hv)
{
	bool changed = !htmtap_snapshot_equal(&snapshots[0], &snapshots[1]);
	struct htmtap_map before = {}, after = {};
	int err = htmtap_memmap_flatten(&before, &snapshots[0], lp, hv);

	if (!err && changed)
		err = htmtap_memmap_flatten(&after, &snapshots[1], lp, hv);
	if (!err)
		err = memmap_join(map, &before, changed ? &after : &before, hv);
	htmtap_memmap_free(&after);
	htmtap_memmap_free(&before);
	return err;
}

bool htmtap_memmap_equal(const struct htmtap_map *a, const struct htmtap_map *b)
{
	return a->count == b->count && !memcmp(a->ranges, b->ranges, a->count * sizeof(*a->ranges));
}

void htmtap_memmap_free(struct htmtap_map *map)
{
	kvfree(map->ranges);
	*map = (struct htmtap_map){};
}
