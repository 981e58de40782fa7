// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a trigger's marks say of a stack. A window that is aimed at a call may lack the branch that
 * made it and the instruction that it returned to, and yet hold all of the call.
 */
#include "pipeline/stack.h"

/* The frame of the code that hit the probe, or NULL */
static struct frame *stack_probed_frame(struct stack *stack)
{
	struct frame *frame;

	/* A recording lacks the probe, which may have come right behind an interrupt. */
	stack_end_interrupt(stack);
	frame = stack->top;
	while (frame && frame->in_probe)
		frame = frame->caller;
	return frame;
}

/* The function has either run its first instructions, or is the next to begin. */
static void stack_note_call(struct stack *stack)
{
	struct frame *frame = stack_probed_frame(stack);

	if (frame) {
		frame->trigger = TRIGGER_CALLED;
		frame->entered |= frame->at_start;
	}
	stack->called = true;
}

void stack_take_call(struct stack *stack, const struct stretch *stretch)
{
	struct frame *frame = stack->top;

	if (frame->in_probe || frame->function->role == ROLE_STUB)
		return;
	frame->trigger = TRIGGER_CALLED;
	frame->entered |= stretch->at_start;
	/* The kernel makes calls of its own on the way back from a user probe. */
	stack->called = stretch->exit.mode != HTMTAP_MODE_USER;
}

static void stack_note_return(struct stack *stack)
{
	for (struct frame *frame = stack_probed_frame(stack); frame; frame = frame->caller) {
		frame->trigger = TRIGGER_RETURNED;
		if (frame->kind != FRAME_JUMP)
			break;
	}
	stack->called = false;
}

void stack_note_trigger(struct stack *stack, enum switch_cause cause)
{
	if (cause == SWITCH_CALL)
		stack_note_call(stack);
	else if (cause == SWITCH_RETURN)
		stack_note_return(stack);
}
