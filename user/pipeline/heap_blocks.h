/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The blocks that allocators have handed out: by tag, and the live ones by address too. */
#ifndef PIPELINE_HEAP_BLOCKS_H
#define PIPELINE_HEAP_BLOCKS_H

#include "stream/values.h"
#include "values/value.h"

#define NO_LIMIT UINT32_MAX
#define KERNEL_PID UINT32_MAX

enum block_state {
	BLOCK_LIVE,
	BLOCK_FREED,
	BLOCK_LOST, /* it may have been freed unseen, so no access to it is an error */
};

/* Blocks of one arena do not overlap. */
struct arena {
	uint32_t pid; /* or KERNEL_PID */
	uint32_t pool;
};

struct heap_block {
	struct arena arena;
	uint64_t address; /* 0 until `start` is known */
	struct value start;
	uint64_t serial;		/* counts blocks as they are handed out */
	const struct heap_event *event; /* of an access that is no error */
	uint64_t last_page;		/* that it was accessed in */
	uint32_t tag;
	uint32_t limit; /* its size is surely no more, or NO_LIMIT */
	uint32_t reach; /* where its accesses end */
	uint8_t state;
	uint8_t header;	 /* bytes before it that are the allocator's */
	bool is_sized;	 /* the limit is what was asked for */
	bool is_reused;	 /* its users may touch it on purpose after it is freed */
	bool sees_frees; /* its older neighbours are surely live */
};

struct heap_blocks {
	GPtrArray *by_tag; /* NULL where a tag is unused */
	GArray *unused_tags;
	GTree *live; /* those with an address */
	uint64_t serial;
};

void heap_blocks_init(struct heap_blocks *blocks);
void heap_blocks_release(struct heap_blocks *blocks);

/* Returns a copy of @block, with a tag. */
struct heap_block *heap_blocks_add(struct heap_blocks *blocks, struct heap_block block);
/* Gives a block its address, which may limit the size of its neighbour or itself. */
void heap_blocks_place(struct heap_blocks *blocks, struct heap_block *block, uint64_t address);
void heap_blocks_end(struct heap_blocks *blocks, struct heap_block *block, enum block_state state);
void heap_blocks_end_process(struct heap_blocks *blocks, uint32_t pid);
/* The live one that begins at @address, or NULL */
struct heap_block *heap_blocks_find(struct heap_blocks *blocks, struct arena arena,
				    uint64_t address);
/* After all other values have been passed. It drops the blocks that nothing can lead to. */
void heap_blocks_keep(struct heap_blocks *blocks, struct renumbering *renumbering);

/* NULL if @tag is no block's */
static inline struct heap_block *heap_blocks_at(const struct heap_blocks *blocks, uint32_t tag)
{
	return blocks->by_tag->pdata[tag];
}

#endif
