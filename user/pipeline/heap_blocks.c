// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/heap_blocks.h"

static int block_compare(const void *one, const void *other)
{
	const struct heap_block *a = one, *b = other;

	return COMPARE(a->arena.pid, b->arena.pid)
		       ?: COMPARE(a->arena.pool, b->arena.pool) ?: COMPARE(a->address, b->address);
}

void heap_blocks_init(struct heap_blocks *blocks)
{
	*blocks = (struct heap_blocks){ g_ptr_array_new_with_free_func(g_free),
					g_array_new(false, false, sizeof(uint32_t)),
					g_tree_new(block_compare) };
	g_ptr_array_set_size(blocks->by_tag, TAG_FIRST_BLOCK);
}

void heap_blocks_release(struct heap_blocks *blocks)
{
	g_tree_unref(blocks->live);
	g_ptr_array_unref(blocks->by_tag);
	g_array_unref(blocks->unused_tags);
}

struct heap_block *heap_blocks_add(struct heap_blocks *blocks, struct heap_block block)
{
	GArray *unused = blocks->unused_tags;

	if (unused->len) {
		block.tag = g_array_index(unused, uint32_t, unused->len - 1);
		g_array_set_size(unused, unused->len - 1);
	} else {
		block.tag = blocks->by_tag->len;
		g_ptr_array_add(blocks->by_tag, NULL);
	}
	block.serial = blocks->serial++;
	return blocks->by_tag->pdata[block.tag] = g_memdup2(&block, sizeof(block));
}

struct heap_block *heap_blocks_find(struct heap_blocks *blocks, struct arena arena,
				    uint64_t address)
{
	return g_tree_lookup(blocks->live, &(struct heap_block){ arena, address });
}

/*
 * If @low is the older one, it was either live when @high was handed out, or is never written
 * again. Otherwise @high may have been freed unseen, and lie inside @low.
 */
static void block_limit_by(GTreeNode *low_node, GTreeNode *high_node)
{
	struct heap_block *low = low_node ? g_tree_node_key(low_node) : NULL;
	const struct heap_block *high = high_node ? g_tree_node_key(high_node) : NULL;

	if (!low || !high || low->is_sized || low->arena.pid == KERNEL_PID ||
	    memcmp(&low->arena, &high->arena, sizeof(low->arena)) != 0)
		return;
	if (low->serial < high->serial || low->sees_frees)
		low->limit = MIN(low->limit, high->address - high->header - low->address);
}

void heap_blocks_place(struct heap_blocks *blocks, struct heap_block *block, uint64_t address)
{
	struct heap_block *rival = heap_blocks_find(blocks, block->arena, address);
	GTreeNode *node;

	if (rival && block->state == BLOCK_LIVE)
		heap_blocks_end(blocks, rival->serial < block->serial ? rival : block, BLOCK_LOST);
	block->address = address;
	if (block->state != BLOCK_LIVE)
		return;
	node = g_tree_insert_node(blocks->live, block, block);
	block_limit_by(g_tree_node_previous(node), node);
	block_limit_by(node, g_tree_node_next(node));
}

void heap_blocks_end(struct heap_blocks *blocks, struct heap_block *block, enum block_state state)
{
	if (block->state == BLOCK_LIVE && block->address)
		g_tree_remove(blocks->live, block);
	block->state = state;
}

void heap_blocks_end_process(struct heap_blocks *blocks, uint32_t pid)
{
	const struct heap_block first = { { pid } };
	GTreeNode *node;

	while ((node = g_tree_lower_bound(blocks->live, &first)) &&
	       ((struct heap_block *)g_tree_node_key(node))->arena.pid == pid)
		heap_blocks_end(blocks, g_tree_node_key(node), BLOCK_LOST);
}

void heap_blocks_keep(struct heap_blocks *blocks, struct renumbering *renumbering)
{
	for (uint32_t tag = TAG_FIRST_BLOCK; tag < blocks->by_tag->len; tag++) {
		struct heap_block *block = heap_blocks_at(blocks, tag);

		if (!block)
			continue;
		if (renumbering->tags_seen[tag] || (block->state == BLOCK_LIVE && block->address)) {
			renumbering_keep(renumbering, &block->start);
		} else {
			g_clear_pointer(&blocks->by_tag->pdata[tag], g_free);
			g_array_append_val(blocks->unused_tags, tag);
		}
	}
}
