// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Nearly all visits stay in their frame, or follow a call, or a return to the caller. This loop
 * takes those as stack_follow() would, and leaves every other to it.
 */
#include "pipeline/stack.h"

/* A real program has more runs than the caches hold, and mispredicted branches hide the next. */
#define PREFETCH_VISITS 6L

HTMTAP_INLINE bool stack_call_plainly(struct stack *stack, const struct flow *from,
				      const struct stretch *stretch, uint64_t seq)
{
	const struct function *function = stretch->region;

	if (stretch->ip == flow_link(from) || stack->top->depth + 1 >= MAX_STACK_DEPTH)
		return false;
	if (!stretch->is_plain_callee) {
		if (function->sym)
			return false;
		function = stack_nameless(stack->context, stretch);
	}
	stack_open(stack, function, FRAME_CALL, from, seq)->at_start = stretch->at_start;
	return true;
}

HTMTAP_INLINE bool stack_return_plainly(struct stack *stack, const struct stretch *stretch)
{
	const struct frame *top = stack->top;

	if (top->kind != FRAME_CALL || flow_link(&top->from) != stretch->ip ||
	    top->caller->function->region != stretch->region)
		return false;
	stack_close(stack, true);
	return true;
}

/* Does what the end of @last leads to. False, with nothing done, if that is not plain. */
HTMTAP_INLINE bool stack_turn(struct stack *stack, const struct run *last, const struct run *run,
			      uint64_t seq)
{
	if (run->class & CLASS_BEGINS || (run->class ^ last->class) & CLASS_MODE ||
	    run->stretch->lp != last->stretch->lp)
		return false;
	if ((last->class & CLASS_ENDS) == CLASS_CALLS)
		return stack_call_plainly(stack, &last->stretch->exit, run->stretch, seq);
	return (last->class & CLASS_ENDS) == CLASS_RETURNS &&
	       stack_return_plainly(stack, run->stretch);
}

HTMTAP_INLINE const struct visit *stack_follow_loop(struct stack *stack, const struct batch *batch,
						    const struct visit *visit, bool ticks,
						    struct frame_column *column)
{
	const struct visit *end = batch->visits + batch->count;
	const struct run *last = visit[-1].run;
	uint32_t seq = visit[-1].seq + last->length;
	struct frame *top = stack->top;
	uint64_t sp = stack->sp;

	for (; visit < end && visit->seq == seq; visit++) {
		const struct run *run = visit->run;

		if (end - visit > 2 * PREFETCH_VISITS) {
			__builtin_prefetch(&visit[2 * PREFETCH_VISITS].run->class);
			__builtin_prefetch(visit[PREFETCH_VISITS].run->stretch);
		}
		/* The first is unequal if `last` ends its frame, and the second if `run` begins
		 * one. */
		if ((last->class & ~CLASS_BEGINS) != (run->class & ~CLASS_ENDS)) {
			stack->sp = sp;
			if (!stack_turn(stack, last, run, visit_seq(batch, visit)))
				break;
			top = stack->top;
			if (column)
				frame_column_hold(column, top);
		}
		if (column)
			column->frames[visit - batch->visits] = top;
		else
			top->self += visit_selected(visit);
		stack->clock += ticks ? run->length : 0;
		seq += run->length;
		sp = visit_sp(batch, visit, sp);
		last = run;
	}
	stack->sp = sp;
	stack->last = last->stretch->exit;
	return visit;
}

const struct visit *stack_follow_plain(struct stack *stack, const struct batch *batch,
				       const struct visit *visit, bool ticks,
				       struct frame_column *column)
{
	if (stack->called || stack_is_watching(stack) || stack->top->depth >= MAX_STACK_DEPTH)
		return visit;
	if (column)
		return stack_follow_loop(stack, batch, visit, ticks, column);
	return stack_follow_loop(stack, batch, visit, ticks, NULL);
}
