// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Nearly all visits stay in their frame, or follow a call, or a return to the caller. This loop
 * takes those as stack_follow() would, and leaves every other to it.
 */
#include "pipeline/stack.h"

/* A real program has more runs than the caches hold, and mispredicted branches hide the next. */
#define PREFETCH_VISITS 8

HTMTAP_INLINE bool stack_call_plainly(struct stack *stack, const struct flow *from,
				      const struct run *run, uint64_t seq)
{
	const struct function *function = run->stretch->region;
	struct function_numbers numbers = { run_region(run), run_region(run) };

	if (run->ip == flow_link(from) || stack->top->depth + 1 >= MAX_STACK_DEPTH)
		return false;
	if (htmtap_unlikely(!run->is_plain_callee)) {
		if (function->sym)
			return false;
		function = stack_nameless(stack->context, run->stretch);
		numbers.own = function->number;
	}
	stack_open(stack, function, numbers, FRAME_CALL, from, seq)->at_start = run->at_start;
	return true;
}

HTMTAP_INLINE bool stack_return_plainly(struct stack *stack, const struct run *run)
{
	const struct frame *top = stack->top;

	if (top->kind != FRAME_CALL || flow_link(&top->from) != run->ip ||
	    top->caller->numbers.region != run_region(run))
		return false;
	stack_close(stack, true);
	return true;
}

/* Does what the end of @last leads to. False, with nothing done, if that is not plain. */
HTMTAP_INLINE bool stack_turn(struct stack *stack, const struct run *last, const struct run *run,
			      uint64_t seq)
{
	if (run->class & CLASS_BEGINS || (run->class ^ last->class) & CLASS_MODE ||
	    run->lp != last->lp)
		return false;
	if ((last->class & CLASS_ENDS) == CLASS_CALLS)
		return stack_call_plainly(stack, &last->stretch->exit, run, seq);
	return (last->class & CLASS_ENDS) == CLASS_RETURNS && stack_return_plainly(stack, run);
}

HTMTAP_INLINE const struct visit *stack_follow_loop(struct stack *stack, const struct batch *batch,
						    const struct visit *visit, bool ticks,
						    struct frame_column *column)
{
	const struct visit *end = batch->visits + batch->count;
	const struct run *last = visit[-1].run;
	uint32_t seq = visit[-1].seq + last->length, selected = 0;
	const uint64_t clock = stack->clock - (ticks ? seq : 0), rate = ticks;
	uint64_t sp = stack->sp;

	for (; visit < end && visit->seq == seq; visit++) {
		const struct run *run = visit->run;

		if (end - visit > PREFETCH_VISITS)
			__builtin_prefetch(visit[PREFETCH_VISITS].run);
		/* Unequal if `last` ends its frame, or if `run` begins one */
		if ((last->class & ~CLASS_BEGINS) != (run->class & ~CLASS_ENDS)) {
			stack->top->self += selected;
			stack->clock = clock + rate * seq;
			stack->sp = sp;
			selected = 0;
			if (!stack_turn(stack, last, run, visit_seq(batch, visit)))
				break;
			if (column)
				frame_column_hold(column, stack->top);
		}
		if (column)
			column->frames[visit - batch->visits] = stack->top;
		else
			selected += visit_selected(visit);
		seq += run->length;
		sp = visit_sp(batch, visit, sp);
		last = run;
	}
	stack->top->self += selected;
	stack->clock = clock + rate * seq;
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
