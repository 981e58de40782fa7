// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/frame.h"

void frames_init(struct frames *pool, const struct sink *sink)
{
	*pool = (struct frames){ sink, .all = g_ptr_array_new_with_free_func(g_free),
				 .stacks = g_ptr_array_new(), .text = g_string_new(NULL) };
	counts_init(&pool->addresses, 1, 1);
	stack_nodes_init(&pool->nodes);
}

void frames_release(struct frames *pool)
{
	g_ptr_array_unref(pool->all);
	stack_nodes_release(&pool->nodes);
	counts_release(&pool->addresses);
	g_ptr_array_unref(pool->stacks);
	g_string_free(pool->text, true);
}

struct frame *frame_new(struct frames *pool, struct frame *caller, const struct function *function)
{
	struct frame *frame = pool->unused;

	if (frame) {
		pool->unused = frame->caller;
	} else {
		frame = g_new0(struct frame, 1);
		frame->pool = pool;
		g_ptr_array_add(pool->all, frame);
	}
	frame->caller = frame_ref(caller);
	frame->function = function;
	frame->cause = NULL;
	frame->at_start = frame->behind_skip = frame->triggered = false;
	frame->is_no_call = frame->is_home = false;
	frame->saves = 0;
	frame->notes = 0;
	frame->noted_call = NULL;
	frame->depth = caller ? caller->depth + 1 : 0;
	frame->node =
		stack_nodes_find(&pool->nodes, caller ? caller->node + 1 : 0, function->number);
	frame->references = 1;
	frame->serial = pool->serial++;
	frame->self = frame->total = 0;
	frame->off_cpu = (struct off_cpu){};
	return frame;
}

static void frame_retire(struct frame *frame)
{
	const struct sink *sink = frame->pool->sink;

	frame->total += frame->self;
	if (frame->caller) {
		frame->caller->total += frame->total;
		off_cpu_add(&frame->caller->off_cpu, frame->off_cpu);
	}
	if (!frame->total)
		return;
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->call)
			sink->consumers[i]->call(sink->consumers[i], frame);
}

void frame_unref(struct frame *frame)
{
	while (frame && !--frame->references) {
		struct frame *caller = frame->caller;

		frame_retire(frame);
		frame->caller = frame->pool->unused;
		frame->pool->unused = frame;
		frame = caller;
	}
}

struct frame *frame_entry(struct frame *frame)
{
	for (unsigned int i = 0; frame && i < MAX_SEARCH; i++, frame = frame->caller)
		if (frame_is_entry(frame))
			return frame;
	return NULL;
}
