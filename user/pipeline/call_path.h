/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stacks that outlast their frames. Those with the same functions and call sites are one pointer.
 */
#ifndef PIPELINE_CALL_PATH_H
#define PIPELINE_CALL_PATH_H

#include "pipeline/frame.h"

#define CALL_PATHS_CACHED 1024

struct call_path {
	const struct call_path *caller; /* NULL at the bottom */
	const struct function *function;
	uint64_t from_ip; /* where the caller made the call */
	const char *from_srcline;
	const char *from_srcfile;
	enum frame_kind kind;
	uint32_t number; /* from 0 up */
};

struct call_paths {
	struct counts numbers;
	GPtrArray *all;
	GPtrArray *pending;
	struct cached_path {
		uint64_t serial;
		const struct frame *caller;
		const struct call_path *path;
	} cache[CALL_PATHS_CACHED];
};

void call_paths_init(struct call_paths *paths);
void call_paths_release(struct call_paths *paths);
/* Before the frames of another stage come, whose serials begin again */
void call_paths_forget_frames(struct call_paths *paths);
/* Whether two paths are the same as far down as both go */
bool call_paths_agree(const struct call_path *one, const struct call_path *other);
/* The one that equals @path, whose number does not count */
const struct call_path *call_paths_intern(struct call_paths *paths, struct call_path path);
const struct call_path *call_paths_add(struct call_paths *paths, const struct frame *frame);

/* A frame's function and caller can change while it is open. */
static inline const struct call_path *call_paths_cached(const struct call_paths *paths,
							const struct frame *frame)
{
	const struct cached_path *cached = &paths->cache[frame->serial % CALL_PATHS_CACHED];

	if (cached->serial != frame->serial || cached->caller != frame->caller || !cached->path)
		return NULL;
	return cached->path->function == frame->function ? cached->path : NULL;
}

/* NULL if @frame is */
static inline const struct call_path *call_paths_find(struct call_paths *paths,
						      const struct frame *frame)
{
	return frame ? call_paths_cached(paths, frame) ?: call_paths_add(paths, frame) : NULL;
}

static inline bool call_path_is_entry(const struct call_path *path)
{
	return path->kind >= FRAME_SYSCALL;
}

#endif
