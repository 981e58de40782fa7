// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Serves a file of map blocks. The file is a row of 32-byte slots, each a header or a range, and a
 * cursor is the number of the slot to go on from.
 */
#include <linux/kernel.h>
#include <linux/string.h>

#include "model.h"

#define SLOT sizeof(struct htm_range)

static const void *map_slot(u64 slot)
{
	return model.map->data + slot * SLOT;
}

/* The slot after the block that begins here, or 0 if the file does not hold all of it */
static u64 map_block_end(u64 slot)
{
	const struct htm_header *header = map_slot(slot);
	u64 left = model.map->size / SLOT - slot;

	return left && be64_to_cpu(header->count) < left ? slot + 1 + be64_to_cpu(header->count)
							 : 0;
}

static void reply_damaged(const struct call *call, u64 slot)
{
	memcpy_and_pad(call->buffer, call->p[1], map_slot(slot),
		       min(model.map->size - slot * SLOT, (size_t)call->p[1]), 0);
}

static u64 reply_cursor(u64 cursor, u64 next)
{
	if (model_lies(LIE_CURSOR_STUCK))
		return 1;
	if (model_lies(LIE_ENDLESS_MAP))
		return cursor + 1;
	if (next * SLOT < model.map->size)
		return next;
	return model_lies(LIE_CURSOR_LOOP) ? 1 : model.end_cursor;
}

static void reply_block(const struct call *call, u64 block, u64 first, u64 end)
{
	/* Firmware does not fill the buffer: a real reply of 64 KiB held 2,015 ranges. */
	u64 size = call->p[1], room = max_t(u64, (size - size / 64) / SLOT - 1, 1);
	u64 count = min(end - first, room);
	struct htm_header *header = call->buffer;

	memcpy(header, map_slot(block), SLOT);
	memcpy_and_pad(call->buffer + SLOT, size - SLOT, map_slot(first), count * SLOT, 0);
	header->count = cpu_to_be64(model_lies(LIE_COUNT) ? size / SLOT : count);
	header->cursor = cpu_to_be64(reply_cursor(call->p[2], first + count));
}

long map_answer(const struct call *call)
{
	u64 slot = model_lies(LIE_ENDLESS_MAP) ? 0 : call->p[2], block = 0, end;

	if (!model.map || slot >= DIV_ROUND_UP(model.map->size, SLOT))
		return H_NOT_AVAILABLE;
	while ((end = map_block_end(block)) && end <= slot)
		block = end;
	if (end)
		reply_block(call, block, max(slot, block + 1), end);
	else
		reply_damaged(call, block);
	return H_SUCCESS;
}

static enum mailbox_owner range_owner(const struct htm_range *range)
{
	if (be64_to_cpu(range->logical) == U64_MAX)
		return OWNER_NONE;
	return be32_to_cpu(range->partition) == HVMODEL_PARTITION ? OWNER_GUEST
								  : OWNER_OTHER_PARTITION;
}

void map_install(struct blob *map)
{
	model.map = map;
	if (!model.live || !map)
		return;
	for (u64 block = 0, end; (end = map_block_end(block)); block = end) {
		for (const struct htm_range *range = map_slot(block + 1);
		     (const void *)range < map_slot(end); range++)
			live_map_add(be64_to_cpu(range->logical),
				     be64_to_cpu(range->physical) & ~HTM_PHYSICAL_FLAG,
				     be64_to_cpu(range->size), range_owner(range));
	}
	live_map_commit();
}
