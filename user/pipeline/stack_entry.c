// SPDX-License-Identifier: GPL-2.0-or-later
/* System calls, interrupts and signals: a stack's way into more privileged code, and back. */
#include "pipeline/stack.h"
#include "pipeline/vector.h"

#define MAX_NESTING 16

bool flow_resumes(const struct flow *flow, const struct stretch *stretch)
{
	/* The kernel may repeat a system call, or emulate an instruction and step over it. */
	uint64_t slip = stretch->ip - flow->next + 4;

	return flow->mode == stretch->exit.mode &&
	       (!flow->has_next || slip <= 8 || (flow->may_fall && stretch->ip == flow_link(flow)));
}

/* The kernel handles a fault of its own by going on elsewhere in the same function. */
static bool entry_is_fixed_up(const struct frame *entry, const struct stretch *stretch)
{
	return entry->kind == FRAME_INTERRUPT && entry->from.mode == HTMTAP_MODE_KERNEL &&
	       entry->caller->function == stretch->region;
}

/* A signal can come in the middle of a switch, and its handler is no part of that. */
static void stack_pause_watch(struct stack *stack)
{
	if (sp_watch_is_on(&stack->watch) || stack->top->depth < stack->paused_depth) {
		stack->paused_watch = stack->watch;
		stack->paused_depth = stack->top->depth + 1;
	}
	stack->watch = (struct sp_watch){};
}

/* Control goes on where @entry has interrupted it. */
static void stack_end_entry(struct stack *stack, const struct frame *entry)
{
	if (entry->kind == FRAME_DETOUR && entry->depth == stack->paused_depth) {
		stack->watch = stack->paused_watch;
		stack->paused_watch = (struct sp_watch){};
	}
	if (entry->kind == FRAME_DETOUR)
		stack->sp = entry->sp;
	stack_pop_to(stack, entry->caller, true);
}

/*
 * A handler can make the thread call a function as the signal ends, which is how Go preempts. If
 * the signal hid where a branch went, only r1 tells that from the branch's own target.
 */
static bool stack_is_redirected(const struct stack *stack, const struct frame *entry,
				const struct frame *inner)
{
	return !entry->from.has_next && inner->caller == entry &&
	       frame_is_signal_trampoline(inner) && sp_is_known(stack->sp) &&
	       sp_is_known(entry->sp) && stack->sp != entry->sp;
}

bool stack_resume(struct stack *stack, const struct stretch *stretch)
{
	struct frame *inner = stack->top, *entry;

	for (int i = 0; i < MAX_NESTING && (entry = frame_entry(inner));
	     i++, inner = entry->caller) {
		struct flow from = entry->from;
		bool resumes = flow_resumes(&from, stretch);

		if (stack_is_redirected(stack, entry, inner))
			return false;
		if (resumes || (!i && entry_is_fixed_up(entry, stretch))) {
			stack_end_entry(stack, entry);
			return !resumes || stack_go_on(stack, &from, stretch);
		}
	}
	return false;
}

static struct frame *stack_push_entry(struct stack *stack, const struct function *function,
				      enum frame_kind kind, const struct flow *from,
				      const struct stretch *stretch)
{
	struct frame *entry = stack_push(stack, function, kind, from, stretch->seq);

	stack_push_code(stack, stretch, FRAME_JUMP, from);
	return entry;
}

bool frame_is_signal_trampoline(const struct frame *frame)
{
	return function_is_vdso(frame->function) && frame->caller &&
	       frame->caller->kind == FRAME_DETOUR;
}

void stack_enter_detour(struct stack *stack, const struct function *function, struct flow from,
			const struct stretch *stretch)
{
	/* What rt_sigreturn leads to takes the place of the signal that ends there. */
	if (from.branch == HTMTAP_BRANCH_SYSCALL && frame_is_signal_trampoline(stack->top)) {
		from = stack->top->caller->from;
		stack->sp = stack->top->caller->sp;
		stack_pop_to(stack, stack->top->caller->caller, true);
	} else {
		stack_pause_watch(stack);
	}
	stack_push_entry(stack, function, FRAME_DETOUR, &from, stretch);
	stack->sp = 0;
}

void stack_enter_signal(struct stack *stack, struct flow from, const struct stretch *stretch)
{
	stack_enter_detour(stack, functions_pseudo(stack->context->functions, "[signal]"), from,
			   stretch);
}

bool stack_leave_detour(struct stack *stack, const struct stretch *stretch)
{
	const struct frame *entry = stack->top->caller;
	struct flow from;

	if (!entry || entry->function != stack->context->entries[FRAME_DETOUR] ||
	    !flow_resumes(&entry->from, stretch))
		return false;
	from = entry->from;
	stack_end_entry(stack, entry);
	if (!stack_go_on(stack, &from, stretch))
		stack_restart(stack, stretch, false);
	return true;
}

struct frame *stack_user_entry(const struct stack *stack)
{
	struct frame *entry = frame_entry(stack->top);

	while (entry && entry->from.mode != HTMTAP_MODE_USER)
		entry = frame_entry(entry->caller);
	return entry;
}

/* The kernel has returned to the same thread, but not to where it left user mode. */
static bool stack_detour(struct stack *stack, const struct stretch *stretch, bool is_signal)
{
	struct stack_context *context = stack->context;
	struct frame *entry = stack_user_entry(stack);
	struct flow from;

	if (!entry || (entry->behind_skip && !is_signal))
		return false;
	from = entry->from;
	stack_pop_to(stack, entry->caller, true);
	if (is_signal)
		stack_enter_signal(stack, from, stretch);
	else
		stack_enter_detour(stack, context->entries[FRAME_DETOUR], from, stretch);
	return true;
}

bool stack_leave_kernel(struct stack *stack, const struct stretch *stretch)
{
	/* With the kernel's names, every change of thread shows. */
	bool same_thread = stack->task || stack->top->function->sym;
	bool signalled = stack->signalled, replaced = stack->replaced, is_new = stack->is_new;

	stack->signalled = stack->replaced = stack->is_new = false;
	if (replaced)
		return false;
	if (signalled)
		return stack_detour(stack, stretch, true);
	return stack_resume(stack, stretch) || (is_new && stack_inherit(stack, stretch)) ||
	       (same_thread && stack_detour(stack, stretch, stretch_begins_signal(stretch)));
}

void stack_enter_replay(struct stack *stack, const struct flow *from, const struct stretch *stretch)
{
	struct stack_context *context = stack->context;

	stack_push(stack, context->entries[FRAME_INTERRUPT], FRAME_INTERRUPT, from, stretch->seq)
		->cause = functions_pseudo(context->functions, "[replayed interrupt]");
}

struct frame *stack_hypervisor_entry(const struct stack *stack)
{
	struct frame *entry = frame_entry(stack->top);

	for (int i = 0; entry && i < MAX_NESTING; i++, entry = frame_entry(entry->caller))
		if (entry->from.mode != HTMTAP_MODE_HYPERVISOR)
			return entry;
	return NULL;
}

struct frame *stack_enter_kernel(struct stack *stack, const struct stretch *stretch)
{
	struct stack_context *context = stack->context;
	struct flow from = stack->last;
	/* Where a kernel's rfid leads shows only when the hypervisor has returned. */
	bool returned = from.branch == HTMTAP_BRANCH_SYSRET &&
			(stretch->exit.mode != HTMTAP_MODE_HYPERVISOR ||
			 from.mode == HTMTAP_MODE_HYPERVISOR);
	struct frame *entry = returned ? frame_entry(stack->top) : NULL;
	bool behind_skip = entry && entry->behind_skip;
	const char *cause = vector_name(stretch->ip);
	bool is_call = from.branch == HTMTAP_BRANCH_SYSCALL && !stretch->diverted;
	enum frame_kind kind;

	/* One interrupt ended, and the next came before anything ran, or a system call began. */
	if (entry) {
		from = entry->from;
		is_call = from.branch == HTMTAP_BRANCH_SYSCALL && !cause;
		stack_pop_to(stack, entry->caller, true);
	}
	if (is_call)
		cause = stretch->exit.mode == HTMTAP_MODE_HYPERVISOR ? "[hypervisor call]" : NULL;
	kind = is_call ? FRAME_SYSCALL : FRAME_INTERRUPT;
	entry = stack_push_entry(stack, context->entries[kind], kind, &from, stretch);
	entry->behind_skip = behind_skip;
	if (cause)
		entry->cause = functions_pseudo(context->functions, cause);
	return entry;
}
