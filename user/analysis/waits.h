/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Time off the CPU, by thread, stack and waker */
#ifndef ANALYSIS_WAITS_H
#define ANALYSIS_WAITS_H

#include "pipeline/wait.h"
#include "stream/selection.h"

#define WAIT_DEPTH 256

struct wait_frame {
	const struct function *function;
	const char *srcline; /* where it made its call, or NULL */
	uint64_t ip;	     /* likewise, or 0 */
};

/* An entry of waits.rows. All members are words. */
struct wait_row {
	uint64_t tid;
	const char *comm;
	GBytes *stack; /* struct wait_frame, innermost first; or NULL */
	uint64_t preempted;
	uint64_t has_waker;
	uint64_t waker_tid;
	const char *waker_comm;
	GBytes *waker_stack;

	uint64_t count;
	struct off_cpu time;
};

struct waits {
	struct consumer consumer;
	const struct selection *selection;
	GHashTable *stacks; /* the set of the rows' */
	struct counts rows;
	uint64_t unexplained; /* waits that may have been preemptions */
};

/* Of @selection it takes the tasks, --inside, and the modes, which choose the frames. */
void waits_init(struct waits *waits, const struct selection *selection);
void waits_release(struct waits *waits);
/* A GArray of struct wait_row, the longest first */
GArray *waits_rank(const struct waits *waits);

#endif
