// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives accesses their blocks, and finds those that are errors. */
#include "pipeline/heap.h"

/* A tag can be wrong after arithmetic on two pointers, so it counts only near its block. */
#define MOST_BEFORE 128
#define MOST_BEYOND 4096

HTMTAP_INLINE uint64_t *heap_page(struct heap *heap, const struct batch *batch, uint64_t ea)
{
	uint64_t key[] = { is_user_address(ea) ? batch_pid(batch) : KERNEL_PID,
			   ea >> SHADOW_SHIFT };

	return counts_at(&heap->pages, key, G_N_ELEMENTS(key));
}

static const struct heap_event *block_event(struct heap *heap, const struct heap_block *block,
					    enum heap_event_kind kind)
{
	struct heap_event event = *block->event;

	event.kind = kind;
	return heap_intern(heap, event);
}

/* String functions read past the end on purpose, so only a write can leave its block. */
static bool access_overflows(const struct heap_block *block, const struct htmtap_facts *facts,
			     uint64_t offset)
{
	if (!(facts->flags & HTMTAP_WRITES) || !facts->size || block->state != BLOCK_LIVE)
		return false;
	if (offset >= -(uint64_t)MOST_BEFORE)
		return true;
	return block->limit != NO_LIMIT && offset + facts->size > block->limit &&
	       offset < block->limit + (uint64_t)MOST_BEYOND;
}

static bool access_is_inside(const struct heap_block *block, uint64_t offset)
{
	if (block->limit == NO_LIMIT && block->state == BLOCK_FREED)
		return offset < block->reach + (uint64_t)MOST_BEYOND;
	return offset < block->limit;
}

/* Returns false if the address is not the block's after all. */
static bool heap_judge(struct heap *heap, const struct batch *batch, const struct record *rec,
		       struct heap_block *block, struct access_value *value)
{
	const struct htmtap_facts *facts = &rec->site->facts;
	uint64_t offset = rec->addr->ea - block->address;
	bool is_own = block_is_of(block, batch);

	if (is_own && access_overflows(block, facts, offset)) {
		value->block = block_event(heap, block, HEAP_OVERFLOW);
	} else if (!access_is_inside(block, offset)) {
		return false;
	} else if (block->state == BLOCK_FREED && is_own && !block->is_reused &&
		   (facts->op != HTMTAP_OP_CACHE || facts->flags & HTMTAP_WRITES)) {
		value->block = block_event(heap, block, HEAP_USE_AFTER_FREE);
	} else {
		value->block = block->event;
		block->reach = MAX(block->reach, MIN(offset + facts->size, NO_LIMIT));
	}
	value->offset_plus_one = offset < NO_LIMIT ? offset + 1 : 0;
	if (block->last_page != rec->addr->ea >> SHADOW_SHIFT) {
		block->last_page = rec->addr->ea >> SHADOW_SHIFT;
		*heap_page(heap, batch, rec->addr->ea) = true;
		if (block->is_reused)
			block->is_reused =
				!g_hash_table_contains(heap->plain_slabs, rec->data->owner);
	}
	return true;
}

void heap_judge_accesses(struct heap *heap, struct batch *batch, const struct visit *visit,
			 const struct moved *moved)
{
	static const struct heap_event of_unknown_block = { HEAP_ACCESS };

	for (uint32_t left = visit->run->with_data; left; left &= left - 1) {
		unsigned int index = __builtin_ctz(left),
			     data = visit->data + visit->run->first_access[index];
		struct heap_block *block = heap_blocks_at(&heap->blocks, moved[data].tag);
		struct access_value *value = &batch->values[data];
		struct record rec;

		/* Most accesses are far from any block, and their sites need no look. */
		if (!block && !*heap_page(heap, batch, batch->addresses[data].ea))
			continue;
		rec = visit_record(batch, visit, index);
		if (block && !block->address && !heap_locate(heap, block))
			value->block = block->event;
		else if (block && heap_judge(heap, batch, &rec, block, value))
			continue;
		else if (rec.site->facts.base != SLOT_STACK &&
			 *heap_page(heap, batch, rec.addr->ea))
			value->block = &of_unknown_block;
	}
}
