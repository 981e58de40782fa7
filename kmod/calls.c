// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>

#include "calls.h"

#define for_each_call(call, calls)                                                                 \
	for ((call) = (calls)->all; (call) < (calls)->all + (calls)->count; (call)++)

void htmtap_calls_add(struct htmtap_calls *calls, const struct htmtap_call *call)
{
	calls->all[calls->count] = *call;
	calls->all[calls->count++].tid = current->pid;
}

void htmtap_calls_remove(struct htmtap_calls *calls, struct htmtap_call *call)
{
	if (call->waiters)
		atomic_dec(call->waiters);
	*call = calls->all[--calls->count];
}

unsigned int htmtap_calls_counted(const struct htmtap_calls *calls)
{
	const struct htmtap_call *call;
	unsigned int count = 0;

	for_each_call(call, calls)
		count += call->counted;
	return count;
}

static bool call_shares_stack(const struct htmtap_call *call, const struct htmtap_frame *frame)
{
	return call->frame.tgid == frame->tgid && call->frame.stack == frame->stack;
}

struct htmtap_call *htmtap_calls_find(struct htmtap_calls *calls, const struct htmtap_frame *frame)
{
	struct htmtap_call *call;

	for_each_call(call, calls)
		if (call_shares_stack(call, frame) && call->frame.sp == frame->sp)
			return call;
	return NULL;
}

/* Another thread's call is on this stack only if it is at the very place, which it has left. */
struct htmtap_call *htmtap_calls_nearest(struct htmtap_calls *calls,
					 const struct htmtap_frame *frame,
					 enum htmtap_direction direction)
{
	struct htmtap_call *call, *nearest = NULL;
	unsigned long least = ULONG_MAX;

	for_each_call(call, calls) {
		bool outwards = call->frame.sp >= frame->sp;
		unsigned long distance =
			outwards ? call->frame.sp - frame->sp : frame->sp - call->frame.sp;

		if (!call_shares_stack(call, frame) || outwards != (direction == HTMTAP_OUTWARDS) ||
		    (distance && !frame->stack && call->tid != current->pid) || distance >= least)
			continue;
		nearest = call;
		least = distance;
	}
	return nearest;
}

struct htmtap_call *htmtap_calls_oldest(struct htmtap_calls *calls, u32 window)
{
	struct htmtap_call *call, *oldest = NULL;

	for_each_call(call, calls)
		if ((window == HTMTAP_ANY_WINDOW || call->window == window) &&
		    (!oldest || call->entered_ns < oldest->entered_ns))
			oldest = call;
	return oldest;
}
