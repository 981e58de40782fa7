// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/frame.h"

void frames_init(struct frames *pool, const struct sink *sink)
{
	*pool = (struct frames){ sink, .all = g_ptr_array_new_with_free_func(g_free),
				 .stacks = g_ptr_array_new(), .text = g_string_new(NULL) };
	counts_init(&pool->addresses, 1, 1);
	stack_nodes_init(&pool->nodes);
	pool->has_nodes = sink->needs & NEED_NODES;
	for (unsigned int i = 0, count = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->call)
			pool->takers[count++] = sink->consumers[i];
}

void frames_release(struct frames *pool)
{
	g_ptr_array_unref(pool->all);
	stack_nodes_release(&pool->nodes);
	counts_release(&pool->addresses);
	g_ptr_array_unref(pool->stacks);
	g_string_free(pool->text, true);
}

struct frame *frames_grow(struct frames *pool)
{
	struct frame *frame = g_new0(struct frame, 1);

	frame->pool = pool;
	frame->index = pool->all->len;
	g_ptr_array_add(pool->all, frame);
	return frame;
}

/* What is left of the stub is no call, and has only the interrupts that came in it. */
static G_GNUC_NO_INLINE void frame_fold(struct frame *stub)
{
	stub->heir->self += stub->self;
	stub->heir->of_stub += stub->self;
	stub->self = 0;
	stub->is_no_call = true;
	frame_unref(stub->heir);
}

static void frame_settle(struct frame *frame)
{
	if (frame->heir)
		frame_fold(frame);
	frame->total += frame->self;
	if (frame->caller) {
		frame->caller->total += frame->total;
		off_cpu_add(&frame->caller->off_cpu, frame->off_cpu);
	}
	if (!frame->total)
		return;
	for (struct consumer *const *taker = frame->pool->takers; *taker; taker++)
		(*taker)->call(*taker, frame);
}

void frame_retire(struct frame *frame)
{
	do {
		struct frame *caller = frame->caller;

		frame_settle(frame);
		frame->caller = frame->pool->unused;
		frame->pool->unused = frame;
		frame = caller;
	} while (frame && !--frame->references);
}

/* Adds what @frame and its retired callees have cost. */
static void spent_add(struct spent *spent, const struct frame *frame)
{
	spent->total += frame->self + frame->total;
	off_cpu_add(&spent->off_cpu, frame->off_cpu);
}

/* A frame that has made a tail call costs no more until that retires, so the sum can be kept. */
struct spent frame_spent_before(const struct frame *round)
{
	struct frame *caller = round->caller;
	const struct frame *at = caller;
	struct spent spent = {};

	for (; at != round->call && !at->knows_before; at = at->caller)
		spent_add(&spent, at->caller);
	if (at->knows_before) {
		spent.total += at->before.total;
		off_cpu_add(&spent.off_cpu, at->before.off_cpu);
	}
	caller->before = spent;
	caller->knows_before = true;
	spent_add(&spent, caller);
	spent.total -= round->total;
	spent.off_cpu.slept_ns -= round->off_cpu.slept_ns;
	spent.off_cpu.preempted_ns -= round->off_cpu.preempted_ns;
	return spent;
}

struct frame *frame_entry(struct frame *frame)
{
	for (unsigned int i = 0; frame && i < MAX_SEARCH; i++, frame = frame->caller)
		if (frame_is_entry(frame))
			return frame;
	return NULL;
}
