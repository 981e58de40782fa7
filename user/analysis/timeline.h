/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One time axis for a whole trace. seq and cycles start again in each window, so windows are laid
 * end to end, and the sources of one window side by side. Gaps take no room. The time axis is
 * instead one clock for all, in nanoseconds from the first window's start.
 */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include "base/counts.h"
#include "stream/sink.h"

enum axis {
	AXIS_AUTO, /* cycles if the first batch has time stamps */
	AXIS_SEQ,
	AXIS_CYCLES,
	AXIS_TIME,
	AXES,
};

extern const char *const axis_names[AXES];

struct timeline {
	enum axis axis;
	unsigned int window;
	uint64_t base; /* where that window begins */
	const char *source;
	uint64_t now;	      /* of that source */
	struct counts others; /* the same, by source */
	uint64_t end;	      /* past all that was placed */
	uint64_t unstamped;   /* records that had no cycles, or no later mark, to go by */
	uint64_t zero_ns;
	bool has_marks;
};

static inline unsigned int axis_needs(enum axis axis)
{
	return axis == AXIS_TIME ? NEED_TIME : 0;
}

void timeline_init(struct timeline *timeline, enum axis axis);
void timeline_release(struct timeline *timeline);
void timeline_event(struct timeline *timeline, const struct event *event);
void timeline_begin_batch(struct timeline *timeline, const struct batch *batch);
/* The position of record @seq of @visit. Within a source's window it never goes back. */
uint64_t timeline_place(struct timeline *timeline, const struct batch *batch,
			const struct visit *visit, uint64_t seq);
/* The same, but the timeline stays where it is. */
uint64_t timeline_peek(struct timeline *timeline, const struct batch *batch,
		       const struct visit *visit, uint64_t seq);
/* What one step is, in words */
const char *timeline_label(const struct timeline *timeline);
/* Tells the user if the axis served part of the trace badly, and fails if it served none. */
int timeline_finish(const struct timeline *timeline);

#endif
