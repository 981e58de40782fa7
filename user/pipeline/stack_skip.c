// SPDX-License-Identifier: GPL-2.0-or-later
/* A stack's way across code that the recorder left out: by a filter, or as its own probe's. */
#include <htmtap/branch.h>

#include "pipeline/stack.h"
#include "pipeline/vector.h"

static bool flow_calls_hypervisor(const struct flow *flow)
{
	return flow->branch == HTMTAP_BRANCH_SYSCALL && flow->mode == HTMTAP_MODE_KERNEL;
}

/*
 * Missing code is harmless only if it came back to where it left. Threads sleep in the same few
 * system calls, so there it takes a task to be sure.
 */
static bool stack_bridges(const struct stack *stack, const struct stretch *stretch)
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

/* Whether @stretch interrupts missing code that ran for the frames on the stack */
static bool stack_is_interrupted(const struct stack *stack, const struct stretch *stretch)
{
	enum htmtap_branch branch = stack->last.branch;

	if (!stack->task || stack->replaced || stretch->exit.mode == HTMTAP_MODE_USER ||
	    !vector_name(stretch->ip))
		return false;
	/* Outside a probed call, a jump or a return to an unknown caller may have left them. */
	return stack->top->triggered || branch == HTMTAP_BRANCH_NONE ||
	       branch == HTMTAP_BRANCH_CALL || flow_calls_hypervisor(&stack->last) ||
	       (branch == HTMTAP_BRANCH_RETURN && stack->top->kind == FRAME_CALL);
}

/* Only the hypervisor can have run between a system call and its vector. */
static bool stack_begins_syscall(const struct stack *stack, const struct stretch *stretch)
{
	return stack->task && stack->last.branch == HTMTAP_BRANCH_SYSCALL &&
	       stack->last.mode == HTMTAP_MODE_USER && stretch->exit.mode == HTMTAP_MODE_KERNEL &&
	       htmtap_is_syscall_vector(stretch->ip);
}

static void stack_enter_syscall(struct stack *stack, struct stretch stretch)
{
	stretch.diverted = false;
	stack_enter_kernel(stack, &stretch);
}

/* Likewise between the kernel's return and the user code that it leads to */
static bool stack_ends_syscall(const struct stack *stack, const struct stretch *stretch)
{
	const struct frame *entry = frame_entry(stack->top);

	return stack->task && stack->last.branch == HTMTAP_BRANCH_SYSRET && entry &&
	       entry->from.mode == HTMTAP_MODE_USER && stretch->exit.mode == HTMTAP_MODE_USER &&
	       (flow_resumes(&entry->from, stretch) || stack->signalled);
}

/* A signal that is due while a thread is in a probe is delivered on that probe's way out. */
static bool stack_is_signalled(const struct stack *stack, const struct stretch *stretch)
{
	const struct flow *last = &stack->last;

	return stack->task && last->mode == HTMTAP_MODE_USER && stretch_begins_signal(stretch) &&
	       !(last->has_next && last->next == stretch->ip);
}

static bool stack_ends_signal(const struct stack *stack, const struct stretch *stretch)
{
	return stack->task && stack->last.branch == HTMTAP_BRANCH_SYSCALL &&
	       stretch->exit.mode == HTMTAP_MODE_USER && frame_is_signal_trampoline(stack->top);
}

/* A handler can make the thread call a function as the signal ends, which is how Go preempts. */
static bool stack_leave_signal(struct stack *stack, const struct stretch *stretch)
{
	if (stack_resume(stack, stretch))
		return true;
	if (!stretch->at_start || stack->context->has_only_calls)
		return false;
	stack_enter_detour(stack, stack->context->entries[FRAME_DETOUR], stack->last, stretch);
	return true;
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
	stack_end_interrupt(stack);
	if (stack_is_interrupted(stack, stretch))
		stack_enter_kernel(stack, stretch)->behind_skip = true;
	else if (stack_begins_syscall(stack, stretch))
		stack_enter_syscall(stack, *stretch);
	else if (stack_ends_syscall(stack, stretch))
		return stack_leave_kernel(stack, stretch);
	else if (stack_is_signalled(stack, stretch))
		stack_enter_signal(stack, stack->last, stretch);
	else if (stack_ends_signal(stack, stretch))
		return stack_leave_signal(stack, stretch);
	else
		return stack_bridges(stack, stretch) && stack_go_on(stack, &stack->last, stretch);
	return true;
}
