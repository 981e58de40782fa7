// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a trigger's marks say of a stack. A window that is aimed at a call may lack the branch that
 * made it and the instruction that it returned to, and yet hold all of the call.
 */
#include "pipeline/stack.h"

/* The function has either run its first instructions, or is the next to begin. */
static void stack_note_call(struct stack *stack)
{
	struct frame *frame = stack->top;

	if (frame) {
		frame->triggered = true;
		frame->entered |= frame->kind == FRAME_ROOT && frame->at_start;
	}
	stack->called = true;
}

void stack_take_call(struct stack *stack, const struct stretch *stretch)
{
	struct frame *frame = stack->top;

	if (frame->function->role == ROLE_STUB)
		return;
	frame->triggered = true;
	frame->entered |= frame->at_start;
	/* An interrupt may come first, and a raw capture has the rest of the probe. */
	stack->called = stretch->exit.mode != HTMTAP_MODE_USER;
}

/* A trap hides whether a conditional return was taken. A probe in the caller may come later. */
static void stack_note_return(struct stack *stack)
{
	stack->last.may_fall &= stack->last.branch != HTMTAP_BRANCH_RETURN;
	stack->called = false;
}

void stack_note_trigger(struct stack *stack, enum switch_cause cause)
{
	if (cause != SWITCH_CALL && cause != SWITCH_RETURN)
		return;
	/* The probe, which is skipped, may have come right after an interrupt. */
	stack_end_interrupt(stack);
	if (cause == SWITCH_CALL)
		stack_note_call(stack);
	else
		stack_note_return(stack);
}
