/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps and continues, in both directions */
#ifndef GDB_MOTION_H
#define GDB_MOTION_H

#include "gdb/points.h"

struct resumption {
	const struct strand *strand;
	bool backward;
	bool steps;
	bool is_locked;	      /* no other thread may stop */
	uint64_t range_start; /* a step goes on while the pc is in this range */
	uint64_t range_size;
};

enum stop_kind {
	STOP_STEP,
	STOP_BREAKPOINT,
	STOP_WATCH, /* before the access. gdb steps over that, and then reads the value. */
	STOP_OTHER, /* for a reason that only the message gives */
	STOP_CRASH,
	STOP_EDGE, /* of the trace */
};

struct stop {
	enum stop_kind kind;
	enum point_kind watch;
	uint64_t ea;
	char *message; /* to be freed, or NULL */
};

struct motion {
	struct target *target;
	struct points points;
	bool was_backward;
	bool is_hit;	 /* the target stands at a breakpoint */
	bool is_unseen;	 /* gdb has not stopped there for the user */
	uint64_t across; /* where the step after STOP_WATCH leads, or NEVER */

	/*
	 * gdb steps over a breakpoint with all other threads locked, and counts on their standing
	 * still. In a trace they run on, so until gdb stops for the user each thread is shown at an
	 * instant of its own, and the next resumption of all begins where the others were left.
	 */
	GHashTable *ahead; /* by strand: the instant to which such steps have taken it */
	uint64_t others;   /* if any is ahead */
	const struct strand *shown;

	/* These last for one command of the user's. */
	const struct strand *leader; /* whose command it is, or NULL */
	uint64_t unfinished; /* the end of its step back, which another thread's hit has delayed */
};

void motion_init(struct motion *motion, struct target *target);
void motion_release(struct motion *motion);
/* Something else has moved the target. */
void motion_reset(struct motion *motion);
/* gdb has stopped for the user. */
void motion_end_command(struct motion *motion);
/* gdb is about to look at @strand, which may move the target. */
void motion_attend(struct motion *motion, const struct strand *strand);

struct stop motion_resume(struct motion *motion, struct resumption how);

/* What is to be said of the target's crash. Free it. */
char *target_crash_words(const struct target *target);

#endif
