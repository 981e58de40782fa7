// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stack.h"

#include "pipeline/vector.h"

void stack_context_init(struct stack_context *context, struct functions *functions,
			const struct sink *sink)
{
	context->functions = functions;
	frames_init(&context->frames, sink);
	counts_init(&context->nameless, 2, 1);
	forks_init(&context->forks);
	switches_init(context);
	context->entries[FRAME_SYSCALL] = functions_pseudo(functions, "[syscall]");
	context->entries[FRAME_INTERRUPT] = functions_pseudo(functions, "[interrupt]");
	context->entries[FRAME_DETOUR] = functions_pseudo(functions, "[detour]");
}

void stack_context_release(struct stack_context *context)
{
	switches_drop_parked(context);
	counts_release(&context->saved);
	counts_release(&context->forks);
	counts_release(&context->nameless);
	frames_release(&context->frames);
}

const struct function *stack_nameless(struct stack_context *context, const struct stretch *stretch)
{
	uint64_t key[] = { (uintptr_t)stretch->region, stretch->address };
	uint64_t *known = counts_at(&context->nameless, key, 2);

	if (!*known)
		*known = (uintptr_t)functions_nameless(context->functions, stretch->region,
						       stretch->address);
	return (const struct function *)(uintptr_t)*known;
}

static const struct function *function_of(struct stack_context *context,
					  const struct stretch *stretch)
{
	return stretch->region->sym ? stretch->region : stack_nameless(context, stretch);
}

void frame_index_grow(struct frame_index *index, uint32_t number)
{
	uint32_t size = 2 * (number + 1);

	index->innermost = g_renew(struct frame *, index->innermost, size);
	memset(index->innermost + index->size, 0, (size - index->size) * sizeof(void *));
	index->size = size;
}

void stack_attach(struct stack *stack, struct frame_index *index)
{
	stack->index = index;
	index->stack = stack;
	for (struct frame *frame = stack->top; frame; frame = frame->caller) {
		const struct frame *known = stack_innermost(stack, frame->numbers.own);

		if (!known || known->depth < frame->depth)
			stack->index->innermost[frame->numbers.own] = frame;
	}
}

struct frame *stack_push(struct stack *stack, const struct function *function, enum frame_kind kind,
			 const struct flow *from, uint64_t seq)
{
	return stack_open(stack, function, function_numbers(function), kind, from, seq);
}

void stack_pop_to(struct stack *stack, const struct frame *rest, bool returned)
{
	while (stack->top && stack->top != rest) {
		bool is_broken = stack->top == stack->broken;

		if (is_broken)
			stack->broken = NULL;
		stack_close(stack, returned && !is_broken);
	}
}

/* The frame that the last instruction has returned from, with its tail calls above it; or NULL */
static const struct frame *stack_just_left(const struct stack *stack)
{
	if (!stack->top || stack->last.branch != HTMTAP_BRANCH_RETURN || stack->last.may_fall)
		return NULL;
	return frame_is_entry(stack->top->call) ? NULL : stack->top->call;
}

struct frame *stack_running(const struct stack *stack)
{
	const struct frame *left = stack_just_left(stack);

	return left ? left->caller : stack->top;
}

void stack_cut(struct stack *stack)
{
	const struct frame *left = stack_just_left(stack);

	if (left)
		stack_pop_to(stack, left->caller, true);
	stack_pop_to(stack, NULL, false);
	stack->watch = stack->paused_watch = (struct sp_watch){};
	stack->sp = 0;
}

static void stack_note_role(struct stack *stack, const struct function *function)
{
	struct frame *entry = frame_entry(stack->top);
	bool in_syscall = entry && entry->kind == FRAME_SYSCALL;

	if (function->role == ROLE_SYSCALL && in_syscall && !entry->cause)
		entry->cause = function;
	if (function->role == ROLE_FORK && in_syscall)
		stack_note_fork(stack, entry);
	stack->replaced |= function->role == ROLE_EXEC;
	stack->signalled |= function->role == ROLE_SIGNAL;
}

/*
 * A thread can be held up between a function's entry and its probe for so long that the dump begins
 * in between. A cut to calls has no callers, so there a local entry passes.
 */
static bool root_is_at_start(const struct stack_context *context, const struct stretch *stretch)
{
	if (!context->begins_late || !stretch->symoff)
		return stretch->at_start;
	return stretch->at_start && context->has_only_calls && stretch->symoff % LOCAL_ENTRY == 0;
}

void stack_push_code(struct stack *stack, const struct stretch *stretch, enum frame_kind kind,
		     const struct flow *from)
{
	const struct function *function = function_of(stack->context, stretch);

	stack_push(stack, function, kind, from, stretch->seq)->at_start =
		kind == FRAME_ROOT ? root_is_at_start(stack->context, stretch) : stretch->at_start;
	if (htmtap_unlikely(function->role > ROLE_STUB))
		stack_note_role(stack, function);
	if (htmtap_unlikely(stack->called))
		stack_take_call(stack, stretch);
}

void stack_restart(struct stack *stack, const struct stretch *stretch, bool skipped)
{
	const struct frame *top = stack->top;
	bool has_left = !top || stack->last.branch == HTMTAP_BRANCH_RETURN ||
			stack->last.branch == HTMTAP_BRANCH_JUMP;
	bool is_call = skipped && has_left && stretch->at_start && stack->context->has_only_calls;

	if (!is_call && top && !top->caller &&
	    top->function == function_of(stack->context, stretch))
		return;
	stack_cut(stack);
	stack_push_code(stack, stretch, FRAME_ROOT, NULL);
	stack->top->entered |= is_call && stack->top->at_start;
}

/* Returns and jumps stay within a mode, but may leave a signal handler. */
static bool frame_in_reach(const struct stack *stack, const struct frame *frame)
{
	return frame && frame->kind != FRAME_SYSCALL && frame->kind != FRAME_INTERRUPT &&
	       stack->top->depth - frame->depth < MAX_SEARCH;
}

void stack_land(struct stack *stack, const struct frame *frame, const struct flow *flow,
		const struct stretch *stretch)
{
	stack_pop_to(stack, frame, true);
	if (frame->function->region == stretch->region)
		return;
	stack_push_code(stack, stretch, FRAME_JUMP, flow);
	stack->top->is_no_call = true;
}

/* Where r1 does not tell, a function that control goes on in is taken for its innermost call. */
bool stack_unwind(struct stack *stack, const struct stretch *stretch)
{
	for (struct frame *at = stack->top->caller; frame_in_reach(stack, at); at = at->caller) {
		if (at->function == stretch->region) {
			stack_pop_to(stack, at, true);
			return true;
		}
	}
	return false;
}

static bool stack_return(struct stack *stack, const struct stretch *stretch)
{
	for (struct frame *at = stack->top; frame_in_reach(stack, at); at = at->caller) {
		if (at->kind == FRAME_CALL && flow_link(&at->from) == stretch->ip) {
			/* Only a replayed interrupt begins with a call. */
			at = htmtap_unlikely(at->caller->kind == FRAME_INTERRUPT) ? at->caller : at;
			stack_pop_to(stack, at->caller, true);
			return true;
		}
	}
	return stack_unwind(stack, stretch);
}

/* Whether @frame, which may be NULL, returns together with the top one */
static bool stack_returns_for(const struct stack *stack, const struct frame *frame)
{
	return frame && frame->call == stack->top->call;
}

/*
 * The top frame makes a tail call of @callee. If both functions have been in this chain of tail
 * calls before, it is a circle: the earlier frame of the top one's function makes the call instead,
 * and those above it end as rounds. The first frame of a function in the chain always stays.
 */
static void stack_close_circle(struct stack *stack, const struct function *callee)
{
	struct frame *earlier = stack->top->outer, *at;

	if (!stack_returns_for(stack, earlier) ||
	    !stack_returns_for(stack, stack_innermost(stack, callee->number)))
		return;
	for (at = stack->top; at != earlier; at = at->caller)
		if (!stack_returns_for(stack, at->outer))
			return;
	for (at = stack->top; at != earlier; at = at->caller)
		at->is_round = true;
	earlier->call->has_rounds = true;
	stack_pop_to(stack, earlier, true);
}

/* @stretch's function takes the place of the top frame, and returns to where that would have. */
static void stack_replace(struct stack *stack, const struct stretch *stretch)
{
	struct frame *frame = stack->top;
	enum frame_kind kind = frame->kind;
	struct flow from = frame->from;
	uint64_t sp = frame->sp;
	struct frame *stub = frame->function->folds ? frame_ref(frame) : NULL;

	stack_pop_to(stack, frame->caller, true);
	if (kind == FRAME_JUMP && stack->top)
		stack_close_circle(stack, stretch->region);
	stack_push_code(stack, stretch, kind, kind == FRAME_ROOT ? NULL : &from);
	stack->top->sp = sp;
	if (stub) {
		stub->heir = frame_ref(stack->top);
		frame_unref(stub);
	}
}

/*
 * ftrace jumps back to the instruction after the one that called it, or that jumped to its stub,
 * from whichever of its functions is the last. Returns the frame that it began with, or NULL.
 */
static const struct frame *stack_jumps_back(const struct stack *stack,
					    const struct stretch *stretch)
{
	const struct frame *at = stack->top;

	if (stretch->at_start && stretch->exit.mode == HTMTAP_MODE_USER)
		at = at->call;
	for (; frame_in_reach(stack, at) && at->kind == FRAME_JUMP; at = at->caller)
		if (flow_link(&at->from) == stretch->ip && at->caller->function == stretch->region)
			return at;
	return at && at->kind == FRAME_CALL && flow_link(&at->from) == stretch->ip ? at : NULL;
}

/*
 * The stubs through which a module calls the kernel have no symbols. Unless the running kernel has
 * said where they are, they go by the name of the function before them.
 */
static bool frame_is_kernel_stub(const struct frame *frame, const struct flow *exit)
{
	return exit->mode == HTMTAP_MODE_KERNEL && exit->is_indirect && frame->kind == FRAME_CALL &&
	       frame->function->sym && !frame->at_start;
}

/* Control has jumped to another function. */
static void stack_jump(struct stack *stack, const struct flow *from, const struct stretch *stretch)
{
	const struct frame *detour = stack_jumps_back(stack, stretch);
	struct frame *left = stack->top;
	bool is_stub = left->function->role == ROLE_STUB;

	if (detour) {
		stack_pop_to(stack, detour->caller, true);
		return;
	}
	if ((from->is_indirect && stack_leave_detour(stack, stretch)) ||
	    (!stretch->at_start && stack_unwind(stack, stretch)))
		return;
	if (frame_is_kernel_stub(left, from))
		is_stub = left->is_no_call = true;
	if (is_stub || !left->function->sym) {
		stack_replace(stack, stretch);
		/* Also the successor of a root has begun in the trace. */
		stack->top->entered |= stretch->at_start || !stretch->region->sym;
	} else {
		stack_close_circle(stack, stretch->region);
		stack_push_code(stack, stretch, FRAME_JUMP, from);
	}
	stack->top->is_no_call =
		stretch->region->sym && !stretch->at_start && stack->top->entered && !is_stub;
}

bool stack_go_on(struct stack *stack, const struct flow *flow, const struct stretch *stretch)
{
	/* A call of the next instruction only reads the PC, or its callee was not recorded. */
	bool fell = stretch->ip == flow_link(flow) &&
		    (flow->may_fall || flow->branch != HTMTAP_BRANCH_RETURN);
	enum htmtap_branch branch = fell ? HTMTAP_BRANCH_NONE : flow->branch;

	if (htmtap_unlikely(stack->watch.change) && flow->mode == HTMTAP_MODE_USER &&
	    (branch == HTMTAP_BRANCH_CALL || branch == HTMTAP_BRANCH_RETURN ||
	     (branch == HTMTAP_BRANCH_JUMP && flow->is_indirect)) &&
	    stack_switch(stack, flow, stretch))
		return true;
	if (branch == HTMTAP_BRANCH_CALL) {
		if (htmtap_unlikely(stretch->region->role == ROLE_REPLAY) &&
		    stack->top->function->role != ROLE_REPLAY)
			stack_enter_replay(stack, flow, stretch);
		stack_push_code(stack, stretch, FRAME_CALL, flow);
		return true;
	}
	if (branch == HTMTAP_BRANCH_RETURN && !stack_return(stack, stretch)) {
		if (stretch->region->role != ROLE_RETURN_PROBE)
			return false;
		/* A return probe has put its trampoline in place of the return address. */
		stack_push_code(stack, stretch, FRAME_JUMP, flow);
	}
	if (stack->top->function->region == stretch->region)
		return true;
	if (flow->branch == HTMTAP_BRANCH_JUMP) {
		stack_jump(stack, flow, stretch);
	} else {
		stack_replace(stack, stretch);
		stack->top->is_no_call =
			flow->branch != HTMTAP_BRANCH_SYSRET && stack->top->entered;
	}
	return true;
}

/* Moves from the last instruction to @stretch. False if the stack cannot explain that. */
static bool stack_move(struct stack *stack, const struct stretch *stretch, bool skipped)
{
	const struct flow *last = &stack->last;
	enum htmtap_mode mode = stretch->exit.mode;
	bool returns = last->branch == HTMTAP_BRANCH_SYSRET && !stretch->diverted;
	bool calls = last->branch == HTMTAP_BRANCH_SYSCALL && stretch->ip != last->next;

	if (htmtap_unlikely(skipped))
		return stack_skip(stack, stretch);
	if (htmtap_likely(!stretch->diverted && mode == last->mode && !returns && !calls))
		return stack_go_on(stack, last, stretch);
	if (mode == HTMTAP_MODE_USER && last->mode != HTMTAP_MODE_USER)
		return stack_leave_kernel(stack, stretch);
	/* Kernels also use rfid as a jump that changes the machine state. */
	if (returns && mode == last->mode)
		return stack_resume(stack, stretch) || stack_go_on(stack, last, stretch);
	if (returns || mode == HTMTAP_MODE_USER || mode < last->mode)
		return stack_resume(stack, stretch);
	stack_enter_kernel(stack, stretch);
	return true;
}

/*
 * The partition goes on from its last instruction as if the hypervisor had not run. The hypervisor
 * may deliver an interrupt as it returns, which is how H_CEDE usually ends.
 */
static bool stack_leave_hypervisor(struct stack *stack, const struct frame *entry,
				   struct stretch stretch, bool skipped)
{
	const struct flow *last = &stack->last;
	bool at_vector = stretch.diverted && stretch.exit.mode != HTMTAP_MODE_USER;

	skipped |= entry->behind_skip;
	stack->last = entry->from;
	stack_pop_to(stack, entry->caller, true);
	if (!skipped && !at_vector && last->branch != HTMTAP_BRANCH_SYSRET)
		return flow_resumes(last, &stretch) && stack_go_on(stack, last, &stretch);
	/* A system call's own vector is where it leads. */
	stretch.diverted =
		at_vector && (last->branch != HTMTAP_BRANCH_SYSCALL || vector_name(stretch.ip));
	return stack_move(stack, &stretch, skipped);
}

/* Nothing that the hypervisor does changes the frames of the partition that it has left. */
static G_GNUC_NO_INLINE bool stack_move_from_hypervisor(struct stack *stack,
							const struct stretch *stretch, bool skipped)
{
	struct frame *entry = stack_hypervisor_entry(stack);

	if (!entry)
		return stack_move(stack, stretch, skipped);
	if (stretch->exit.mode != HTMTAP_MODE_HYPERVISOR)
		return stack_leave_hypervisor(stack, entry, *stretch, skipped);
	if (skipped || !stack_move(stack, stretch, false)) {
		stack_pop_to(stack, entry, false);
		stack_push_code(stack, stretch, FRAME_JUMP, NULL);
	}
	return true;
}

static inline bool stack_explains(struct stack *stack, const struct stretch *stretch, bool skipped)
{
	if (!stack->top || stretch->kind != STRETCH_CODE)
		return false;
	if (htmtap_unlikely(stack->last.mode == HTMTAP_MODE_HYPERVISOR))
		return stack_move_from_hypervisor(stack, stretch, skipped);
	return stack_move(stack, stretch, skipped);
}

/*
 * The hypervisor can interrupt a thread right after the context mark that switches to it. If the
 * thread's kernel frames are unknown, the function that wrote the mark is the interrupted one.
 */
static G_GNUC_NO_INLINE void stack_switch_in(struct stack *stack, const struct stretch *stretch,
					     bool skipped)
{
	const struct function *function = g_steal_pointer(&stack->switched_in);

	if (skipped || !stretch->diverted || stretch->exit.mode != HTMTAP_MODE_HYPERVISOR ||
	    (stack->top && !stack->lost))
		return;
	stack_push(stack, function, FRAME_ROOT, NULL, stretch->seq);
	stack->lost = false;
}

void stack_follow(struct stack *stack, const struct stretch *stretch, bool skipped)
{
	/* Where a visit ends without a branch depends on the workers. */
	if (htmtap_unlikely(stack->top && stack->top->depth >= MAX_STACK_DEPTH) &&
	    (stack->last.branch || stretch->diverted)) {
		stack->context->too_deep++;
		stack_cut(stack);
	}
	if (htmtap_unlikely(stack->switched_in))
		stack_switch_in(stack, stretch, skipped);
	if (stack->lost || !stack_explains(stack, stretch, skipped)) {
		if (!stack_restart_kernel(stack, stretch, skipped))
			stack_restart(stack, stretch, skipped);
		stack->replaced &= stretch->exit.mode != HTMTAP_MODE_USER;
	}
	stack->last = stretch->exit;
}
