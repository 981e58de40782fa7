/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tags what allocators return, and judges each access by the tag of its address. A pointer to a
 * freed block keeps that block's tag, also once the memory has been handed out again.
 */
#ifndef PIPELINE_HEAP_H
#define PIPELINE_HEAP_H

#include "pipeline/allocators.h"
#include "pipeline/heap_blocks.h"
#include "pipeline/tracker.h"
#include "stream/memo.h"
#include "symbols/listing.h"

/* What batches point to. It is in a GRcBox, so it can outlast the heap. */
struct heap_findings {
	GHashTable *events; /* a set */
	struct call_paths paths;
};

struct heap {
	struct tracker *tracker;
	struct heap_findings *findings;
	struct allocators allocators;
	struct heap_blocks blocks;
	GHashTable *calls;	 /* of allocators, that are open; by their frames */
	GHashTable *allocations; /* their events, by path */
	GHashTable *missed;	 /* the set of processes that have freed an unknown block */
	GHashTable *plain_slabs; /* the set of owners that are surely not SLAB_TYPESAFE_BY_RCU */
	struct listing *listing;
	struct counts
		places;	  /* by file and address: the dso_ip, plus 1, of a library's inlined call */
	struct memo runs; /* RUN_NOTED, and so on */
	struct counts pages; /* by pid and effective page: whether it has had a block */

	/* Of the visit that is running */
	const struct frame *frame;
	const struct call_path *path; /* NULL unless it is under an allocator */
	struct allocator_call call;
};

/* @pools is as for allocators_init(). */
void heap_init(struct heap *heap, struct tracker *tracker, const char *const *pools,
	       const char *symfs);
void heap_release(struct heap *heap);
void heap_findings_unref(void *findings);
/* After all other values have been passed */
void heap_keep(struct heap *heap, struct renumbering *renumbering);
/* Lets the frames of open calls go. */
void heap_finish(struct heap *heap);
void heap_take_event(struct heap *heap, const struct event *event);

/*
 * Before and after a visit runs, whose run is followed. They fill in the batch's heap_events, and
 * the blocks of its values.
 */
void heap_enter(struct heap *heap, struct batch *batch, const struct visit *visit);
void heap_leave(struct heap *heap, struct batch *batch, const struct visit *visit,
		const struct moved *moved);

/* For heap_access.c and heap.c */
const struct heap_event *heap_intern(struct heap *heap, struct heap_event event);
/* The block's address, or 0 if it is still unknown */
uint64_t heap_locate(struct heap *heap, struct heap_block *block);
void heap_judge_accesses(struct heap *heap, struct batch *batch, const struct visit *visit,
			 const struct moved *moved);

static inline uint32_t batch_pid(const struct batch *batch)
{
	return batch->thread ? batch->thread->pid : 0;
}

/* A child has copies of its parent's pointers, and its blocks come and go on their own. */
static inline bool block_is_of(const struct heap_block *block, const struct batch *batch)
{
	return block->arena.pid == KERNEL_PID || block->arena.pid == batch_pid(batch);
}

#endif
