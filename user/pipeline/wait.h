/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread's time off the CPU, from the context mark that takes it off to its very next slice */
#ifndef PIPELINE_WAIT_H
#define PIPELINE_WAIT_H

#include "pipeline/frame.h"

struct wait {
	uint64_t since_ns;	   /* 0 if the thread has a CPU, or the time is unknown */
	const struct task *waker;  /* NULL if no mark has woken it */
	struct frame *waker_frame; /* a reference, or NULL */

	/* Once it has ended */
	const struct task *task;
	const struct frame *frame; /* or NULL */
	struct off_cpu time;
	bool preempted;
	bool cause_unknown; /* it counts as a sleep, though neither names nor a waker show that */
};

/* @frame may be NULL. */
void wait_wake(struct wait *wait, const struct sink *sink, const struct task *waker,
	       struct frame *frame);
/* @change gives its thread a CPU. The time goes to @top, which may be NULL, and to @sink. */
void wait_end(struct wait *wait, const struct sink *sink, const struct task_switch *change,
	      struct frame *top);
void wait_clear(struct wait *wait);

#endif
