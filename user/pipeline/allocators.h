/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that hand out and take back blocks of memory, known by their names. */
#ifndef PIPELINE_ALLOCATORS_H
#define PIPELINE_ALLOCATORS_H

#include "pipeline/call_path.h"

enum allocator_action {
	ALLOCATES,
	ALLOCATES_INTO, /* it stores the block's address where its first argument points */
	REALLOCATES,
	FREES,
	MEASURES, /* its caller may then use more of the block than it asked for */
	TIDIES,	  /* it may touch any block */
};

/* Arguments are numbers of registers, or 0 for none. */
struct allocator {
	const char *patterns; /* of names, with blanks between */
	enum allocator_action action;
	uint8_t block;
	uint8_t size;
	uint8_t count;	 /* the size is that of so many */
	bool from_cache; /* the kernel's, for objects of one type */
};

/* What a stack has to do with an allocator */
struct allocator_call {
	/* The outermost call since the last interrupt or system call, or NULL */
	const struct call_path *path;
	const struct allocator *allocator;
	unsigned int pool; /* 0, or which of the program's own it is, from 1 */
	bool ends_here;	   /* a return from the innermost frame ends that call */
	bool is_found;
};

#define FRAMES_SEEN 1024

struct allocators {
	GArray *own;   /* struct allocator: a pair for each pool */
	GArray *calls; /* by the number of a path */
	GHashTable *by_function;
	GPtrArray *pending;
	struct seen_frame {
		uint64_t serial;
		const struct frame *caller;
		const struct function *function;
		bool is_under_one;
	} seen[FRAMES_SEEN]; /* by depth */
};

/* @pools has the names ALLOC and FREE of each, and ends with NULL. It may be NULL. */
void allocators_init(struct allocators *allocators, const char *const *pools);
void allocators_release(struct allocators *allocators);
const struct allocator_call *allocators_add(struct allocators *allocators,
					    const struct call_path *path);

/* For allocators_under() */
bool allocators_search(struct allocators *allocators, const struct frame *frame);

/* NULL unless it holds for @frame, whose function and caller can change while it is open */
static inline const struct seen_frame *allocators_seen(const struct allocators *allocators,
						       const struct frame *frame)
{
	const struct seen_frame *seen = &allocators->seen[frame->depth % FRAMES_SEEN];

	return seen->serial == frame->serial && seen->caller == frame->caller &&
			       seen->function == frame->function
		       ? seen
		       : NULL;
}

/* Whether @frame or a caller is an allocator. It costs far less than the frame's path does. */
static inline bool allocators_under(struct allocators *allocators, const struct frame *frame)
{
	const struct seen_frame *seen = allocators_seen(allocators, frame);

	return seen ? seen->is_under_one : allocators_search(allocators, frame);
}

/* It lasts until the next call. */
static inline const struct allocator_call *allocators_find(struct allocators *allocators,
							   const struct call_path *path)
{
	const struct allocator_call *calls = (struct allocator_call *)allocators->calls->data;

	if (path->number < allocators->calls->len && calls[path->number].is_found)
		return &calls[path->number];
	return allocators_add(allocators, path);
}

/* The call at or under @path that is made by no library code for allocating. @path has a caller. */
const struct call_path *allocation_call(const struct call_path *path);

#endif
