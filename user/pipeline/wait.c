// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/wait.h"

/* The scheduler's caller may be a wrapper, such as schedule(). */
#define PREEMPT_DISTANCE 2

/* Leaves out the frames that write the mark. NULL if no kernel frame has @role. */
static struct frame *frame_with_role(struct frame *frame, enum function_role role)
{
	for (int i = 0; frame && !frame_is_entry(frame) && i < MAX_SEARCH;
	     i++, frame = frame->caller)
		if (frame->function->role == role)
			return frame;
	return NULL;
}

static bool scheduler_preempts(const struct frame *frame)
{
	for (int i = 0; frame && i <= PREEMPT_DISTANCE; i++, frame = frame->caller)
		if (frame->function->role == ROLE_PREEMPT)
			return true;
	return false;
}

static bool sink_takes_waits(const struct sink *sink)
{
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->wait)
			return true;
	return false;
}

void wait_wake(struct wait *wait, const struct sink *sink, const struct task *waker,
	       struct frame *frame)
{
	if (!wait->since_ns || wait->waker)
		return;
	wait->waker = waker;
	/* The reference keeps the waker's calls from retiring. */
	if (sink_takes_waits(sink))
		wait->waker_frame = frame_ref(frame_with_role(frame, ROLE_WAKE) ?: frame);
}

void wait_end(struct wait *wait, const struct sink *sink, const struct task_switch *change,
	      struct frame *top)
{
	const struct frame *scheduler = frame_with_role(top, ROLE_SCHEDULE);

	if (!wait->since_ns || change->time_ns < wait->since_ns)
		return;
	wait->task = change->task;
	wait->frame = scheduler ?: top;
	wait->preempted = scheduler_preempts(scheduler);
	wait->cause_unknown = !scheduler && !wait->waker;
	*(wait->preempted ? &wait->time.preempted_ns : &wait->time.slept_ns) =
		change->time_ns - wait->since_ns;
	if (top)
		off_cpu_add(&top->off_cpu, wait->time);
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->wait)
			sink->consumers[i]->wait(sink->consumers[i], wait);
}

void wait_clear(struct wait *wait)
{
	frame_unref(wait->waker_frame);
	*wait = (struct wait){};
}
