// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A frozen thread can run in the kernel between two windows. Its user frames then still hold. Its
 * system call or interrupt becomes partial, and the frames inside that start again.
 */
#include "pipeline/stack.h"

void stack_lose_kernel(struct stack *stack)
{
	struct frame *entry = stack_user_entry(stack);

	/* The recorder's filter has left out all of the kernel anyway. */
	if (stack->last.mode == HTMTAP_MODE_USER)
		return;
	if (entry && entry->kind == FRAME_DETOUR)
		entry = NULL;
	stack_pop_to(stack, entry, false);
	stack->broken = entry;
	stack->lost = true;
}

bool stack_restart_kernel(struct stack *stack, const struct stretch *stretch, bool skipped)
{
	/* Later records that are missing may have been user code. */
	bool stayed_in_kernel = stack->lost || !skipped;

	stack->lost = false;
	if (!stack->broken || !stayed_in_kernel || stretch->kind != STRETCH_CODE ||
	    stretch->exit.mode == HTMTAP_MODE_USER)
		return false;
	stack_pop_to(stack, stack->broken, false);
	stack_push_code(stack, stretch, FRAME_ROOT, NULL);
	return true;
}
