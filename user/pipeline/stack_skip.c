// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stack's way across code that the recorder left out: by a filter, or as its own probe's.
 *
 * The stack goes on if it is sure what the missing code was. That depends on where the records go
 * on: at a vector, in user mode after the kernel, or where the missing code had left.
 */
#include <htmtap/branch.h>

#include "pipeline/stack.h"
#include "pipeline/vector.h"

static bool flow_calls_hypervisor(const struct flow *flow)
{
	return flow->branch == HTMTAP_BRANCH_SYSCALL && flow->mode == HTMTAP_MODE_KERNEL;
}

/* Outside a probed call, a jump or a return to an unknown caller may have left the frames. */
static bool stack_holds_missing_code(const struct stack *stack)
{
	enum htmtap_branch branch = stack->last.branch;

	return stack->top->triggered || branch == HTMTAP_BRANCH_NONE ||
	       branch == HTMTAP_BRANCH_CALL || flow_calls_hypervisor(&stack->last) ||
	       (branch == HTMTAP_BRANCH_RETURN && stack->top->kind == FRAME_CALL);
}

/* An interrupt came in the missing code, or the hypervisor's part of a system call is missing. */
static bool stack_skip_to_vector(struct stack *stack, struct stretch stretch)
{
	if (vector_name(stretch.ip) && !stack->replaced && stack_holds_missing_code(stack)) {
		stack_enter_kernel(stack, &stretch)->behind_skip = true;
		return true;
	}
	if (stack->last.branch != HTMTAP_BRANCH_SYSCALL || stack->last.mode != HTMTAP_MODE_USER ||
	    stretch.exit.mode != HTMTAP_MODE_KERNEL || !htmtap_is_syscall_vector(stretch.ip))
		return false;
	stretch.diverted = false;
	stack_enter_kernel(stack, &stretch);
	return true;
}

/* Only the hypervisor can have run between the kernel's return and the user code that follows. */
static bool stack_skip_out_of_kernel(struct stack *stack, const struct stretch *stretch)
{
	const struct frame *entry = frame_entry(stack->top);

	return stack->last.branch == HTMTAP_BRANCH_SYSRET && entry &&
	       entry->from.mode == HTMTAP_MODE_USER &&
	       (flow_resumes(&entry->from, stretch) || stack->signalled) &&
	       stack_leave_kernel(stack, stretch);
}

/* The handler may have made the thread call a function. */
static bool stack_skip_out_of_signal(struct stack *stack, const struct stretch *stretch)
{
	if (stack_resume(stack, stretch))
		return true;
	if (!stretch->at_start || stack->context->has_only_calls)
		return false;
	stack_enter_detour(stack, stack->context->entries[FRAME_DETOUR], stack->last, stretch);
	return true;
}

/* Threads sleep in the same few system calls, so there it takes a task to be sure. */
static bool stack_is_where_it_left(const struct stack *stack, const struct stretch *stretch)
{
	const struct flow *last = &stack->last;

	if (last->mode != stretch->exit.mode || stack->replaced ||
	    (last->branch == HTMTAP_BRANCH_SYSCALL && !flow_calls_hypervisor(last) && !stack->task))
		return false;
	if (stretch->ip == flow_link(last) &&
	    (last->may_fall || last->branch == HTMTAP_BRANCH_CALL ||
	     (last->branch == HTMTAP_BRANCH_JUMP && last->mode == HTMTAP_MODE_KERNEL)))
		return true;
	if (last->has_next)
		return stretch->ip == last->next;
	/* An interrupt hid where the branch went. */
	return stack->task || last->branch == HTMTAP_BRANCH_RETURN;
}

static bool stack_skip_back(struct stack *stack, const struct stretch *stretch)
{
	return stack_is_where_it_left(stack, stretch) && stack_go_on(stack, &stack->last, stretch);
}

/* The kernel's code is missing, in which a signal may have begun or ended. */
static bool stack_skip_kernel(struct stack *stack, const struct stretch *stretch)
{
	const struct flow *last = &stack->last;

	if (stretch_begins_signal(stretch) && !(last->has_next && last->next == stretch->ip)) {
		stack_enter_signal(stack, *last, stretch);
		return true;
	}
	if (last->branch == HTMTAP_BRANCH_SYSCALL && frame_is_signal_trampoline(stack->top))
		return stack_skip_out_of_signal(stack, stretch);
	return stack_skip_back(stack, stretch);
}

void stack_end_interrupt(struct stack *stack)
{
	/* The hypervisor may have interrupted the kernel's own return. */
	while (stack->last.branch == HTMTAP_BRANCH_SYSRET) {
		struct frame *entry = frame_entry(stack->top);

		if (!entry || entry->kind != FRAME_INTERRUPT || !stack->task || stack->signalled)
			return;
		stack->last = entry->from;
		stack_pop_to(stack, entry->caller, true);
	}
}

bool stack_skip(struct stack *stack, const struct stretch *stretch)
{
	/* Without a task, any entry or exit of the kernel may be another thread's. */
	if (!stack->task)
		return stack_skip_back(stack, stretch);
	stack_end_interrupt(stack);
	if (stretch->exit.mode != HTMTAP_MODE_USER)
		return stack_skip_to_vector(stack, *stretch) || stack_skip_back(stack, stretch);
	if (stack->last.mode != HTMTAP_MODE_USER)
		return stack_skip_out_of_kernel(stack, stretch);
	return stack_skip_kernel(stack, stretch);
}
