/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Time slices that cannot be followed yet. The cores of a window come one after the other, so a
 * thread's earlier slices may be on a core that is still to come.
 */
#ifndef PIPELINE_BACKLOG_H
#define PIPELINE_BACKLOG_H

#include "pipeline/stretch.h"

#define BACKLOG_MAX_STRETCHES 2000000

/* How a thread came onto a CPU */
struct wakeup {
	struct task_switch change;
	struct flow last; /* with has_last: the instruction before, which was another thread's */
	const struct function *last_function; /* of that instruction, or NULL */
	bool has_last;
	bool begins_slice; /* or else the mark may stand in the middle of one */
};

/* What a thread ran from one context switch to the next */
struct time_slice {
	struct wakeup wakeup;
	const char *source;
	GArray *stretches;
	bool ended; /* the trace has the switch at its end */
};

struct backlog {
	GSequence *slices; /* by the time at which they began */
	size_t stretches;  /* a slice itself counts as some */
};

void backlog_init(struct backlog *backlog);
void backlog_release(struct backlog *backlog);

struct time_slice *backlog_add_slice(struct backlog *backlog, const struct wakeup *wakeup,
				     const char *source);
void backlog_add_stretch(struct backlog *backlog, struct time_slice *slice,
			 const struct stretch *stretch);
/* Removes the earliest slice, unless it began after @limit, which may be NULL. */
struct time_slice *backlog_take(struct backlog *backlog, const struct task_switch *limit);
void time_slice_free(struct time_slice *slice);

static inline bool backlog_is_full(const struct backlog *backlog)
{
	return backlog->stretches >= BACKLOG_MAX_STRETCHES;
}

#endif
