// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/each_call.h"

/* Until now the costs of its rounds were what @call had cost when each began. */
static void each_call_end_rounds(struct each_call *each, const struct frame *call)
{
	const GArray *rows = g_hash_table_lookup(each->rounds, call);

	for (unsigned int i = 0; rows && i < rows->len; i++) {
		struct listed_call *round = &g_array_index(each->calls, struct listed_call,
							   g_array_index(rows, unsigned int, i));

		round->total = call->total - round->total;
		round->off_cpu.slept_ns = call->off_cpu.slept_ns - round->off_cpu.slept_ns;
		round->off_cpu.preempted_ns =
			call->off_cpu.preempted_ns - round->off_cpu.preempted_ns;
		round->partial = !call->returned;
	}
	g_hash_table_remove(each->rounds, call);
}

/* @call is about to be listed. */
static void each_call_add_round(struct each_call *each, const struct frame *round,
				struct listed_call *call)
{
	GArray *rows = g_hash_table_lookup(each->rounds, round->call);
	struct spent before = frame_spent_before(round);

	if (!rows) {
		rows = g_array_new(false, false, sizeof(unsigned int));
		g_hash_table_insert(each->rounds, round->call, rows);
	}
	g_array_append_val(rows, each->calls->len);
	call->total = before.total;
	call->off_cpu = before.off_cpu;
}

static void each_call_add(struct consumer *consumer, const struct frame *frame)
{
	struct each_call *each = container_of(consumer, struct each_call, consumer);
	struct listed_call call;

	if (frame->has_rounds)
		each_call_end_rounds(each, frame);
	if (!call_scope_of(&each->scope, frame).is_call || frame->is_no_call)
		return;
	call = (struct listed_call){
		.function = frame->function,
		.caller = frame->caller ? frame->caller->function : NULL,
		.task = frame->task,
		.at = frame_position(frame),
		.serial = frame->serial,
		.self = frame->self,
		.total = frame->total,
		.off_cpu = frame->off_cpu,
		.partial = !frame_is_whole(frame),
		.passed = call_values_take(&each->values, frame),
	};
	if (frame->is_round)
		each_call_add_round(each, frame, &call);
	g_array_append_val(each->calls, call);
}

static void each_call_see(struct consumer *consumer, const struct batch *batch,
			  const struct register_values *registers)
{
	call_values_see(&container_of(consumer, struct each_call, consumer)->values, batch,
			registers);
}

static void listed_call_release(void *call)
{
	g_free(((struct listed_call *)call)->passed);
}

void each_call_init(struct each_call *each, const char *pattern)
{
	each->consumer = (struct consumer){ NEED_SYM | NEED_CALLS | NEED_VALUES,
					    .call = each_call_add, .see = each_call_see };
	call_scope_init(&each->scope, pattern);
	each->calls = g_array_new(false, false, sizeof(struct listed_call));
	g_array_set_clear_func(each->calls, listed_call_release);
	each->rounds = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	call_values_init(&each->values, &each->scope);
}

void each_call_release(struct each_call *each)
{
	call_values_release(&each->values);
	call_scope_release(&each->scope);
	g_array_unref(each->calls);
	g_hash_table_unref(each->rounds);
}

static int call_compare(const void *a, const void *b)
{
	const struct listed_call *first = a, *second = b;

	return (first->serial > second->serial) - (first->serial < second->serial);
}

void each_call_finish(struct each_call *each)
{
	call_scope_tell(&each->scope);
	g_array_sort(each->calls, call_compare);
}
