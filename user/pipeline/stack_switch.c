// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Exceptions, longjmp(), coroutines and goroutines. All give r1 a new value, and then jump.
 *
 * That value says which frame goes on: the one that made a call with the same r1. Most switches
 * keep r1 in memory meanwhile, and the address of that slot says so too, also if the stack has
 * moved.
 *
 * If the frame is on the thread's stack, those above it end. If it is on a parked stack, the
 * thread takes that one. The stack that it leaves is parked if anything can go back to it.
 */
#include "pipeline/stack.h"

/* By process and place. A place is a slot, or an r1 with this bit, which neither has otherwise. */
#define PLACE_IS_SP 1

struct saved {
	struct weak_frame call; /* that saved r1, such as setjmp() or swapcontext() */
	struct weak_frame home; /* its caller */
	uint64_t link;
	uint64_t sp;
	uint64_t holds; /* it counts in call.saves */
};

/* What a switch is at the branch that ends it */
struct transfer {
	const struct flow *flow;
	const struct stretch *stretch;
	struct frame *own; /* the call that makes it */
	enum sp_use change;
	bool leaves; /* r1 shows that the branch is no ordinary one of that call */
};

/* NULL unless the frame is still open */
static struct frame *weak_frame_open(struct weak_frame weak)
{
	return weak_frame_get(weak) && frame_is_open(weak.frame) ? weak.frame : NULL;
}

static struct stack *frame_stack(const struct frame *frame)
{
	return container_of((uint64_t *)frame->clock, struct stack, clock);
}

/* The stack of @frame if that is a parked one. @frame may be NULL. */
static struct stack *frame_parked_stack(const struct frame *frame)
{
	return frame && frame_stack(frame)->is_parked ? frame_stack(frame) : NULL;
}

void switches_init(struct stack_context *context)
{
	counts_init(&context->saved, 2, sizeof(struct saved) / sizeof(uint64_t));
}

static void parked_drop(struct stack *parked)
{
	if (!parked)
		return;
	g_queue_unlink(&parked->context->parked, &parked->link);
	stack_pop_to(parked, NULL, false);
	g_free(parked);
}

void switches_drop_parked(struct stack_context *context)
{
	while (context->parked.head)
		parked_drop(context->parked.head->data);
}

static struct saved *saved_at(const struct stack *stack, uint64_t place)
{
	uint64_t key[] = { stack->task ? stack->task->pid : 0, place };

	return (struct saved *)counts_at(&stack->context->saved, key, G_N_ELEMENTS(key));
}

/* The top call may go on from @place. If that @holds it, its stack is kept for this. */
static void stack_save(struct stack *stack, uint64_t place, bool holds)
{
	struct frame *call = stack->top->call,
		     *home = call->kind == FRAME_CALL ? call->caller : NULL;
	struct saved *saved = saved_at(stack, place);
	struct frame *before = saved->holds ? weak_frame_open(saved->call) : NULL;

	/* Nothing leads back to a stack that was waiting only in this place. */
	if (before && !--before->saves)
		parked_drop(frame_parked_stack(before));
	*saved = (struct saved){ weak_frame_of(call), weak_frame_of(home), flow_link(&call->from),
				 call->sp, holds };
	call->saves += holds;
	if (home && !(place & PLACE_IS_SP))
		home->is_home = true;
}

void stack_watch(struct stack *stack, const struct batch *batch, const struct visit *visit)
{
	for (unsigned int i = 0; i < visit->run->length; i++) {
		const struct htmtap_site *site = &visit->run->sites[i]->traced;
		uint64_t address = visit_ea(batch, visit, i);

		if (sp_watch_step(&stack->watch, &stack->sp, site, address))
			stack_save(stack, address & ~PLACE_IS_SP, true);
	}
}

/* Their lengths go on by the clock of @to, which has no frames. */
static void stack_move_frames(struct stack *to, struct stack *from)
{
	to->top = g_steal_pointer(&from->top);
	for (struct frame *frame = to->top; frame; frame = frame->caller) {
		frame->length += to->clock - from->clock;
		frame->clock = &to->clock;
	}
}

static bool stack_can_resume(const struct stack *stack)
{
	for (const struct frame *frame = stack->top; frame; frame = frame->caller)
		if (frame->saves || frame->is_home)
			return true;
	return false;
}

/* The thread goes to another stack. */
static void stack_leave(struct stack *stack)
{
	struct stack *parked;

	if (!stack_can_resume(stack)) {
		stack_pop_to(stack, NULL, true);
		return;
	}
	parked = g_new(struct stack, 1);
	*parked = (struct stack){ stack->context, .is_parked = true, .link = { parked } };
	stack_move_frames(parked, stack);
	g_queue_push_tail_link(&stack->context->parked, &parked->link);
}

/* Makes @frame, which may be NULL, one of the thread's. False if another thread has it. */
static bool stack_take(struct stack *stack, const struct frame *frame)
{
	struct stack *parked = frame_parked_stack(frame);

	if (!parked)
		return frame && frame_stack(frame) == stack;
	stack_leave(stack);
	stack_move_frames(stack, parked);
	stack_attach(stack, stack->index);
	parked_drop(parked);
	return true;
}

static void stack_begin(struct stack *stack, const struct stretch *stretch, bool entered)
{
	stack_leave(stack);
	stack_push_code(stack, stretch, FRAME_ROOT, NULL);
	stack->top->entered = entered;
}

/* Go copies a stack that is too small or too large, while no thread is on it. */
static void stack_relocate(struct stack *stack, uint64_t old_sp)
{
	if (!sp_is_known(old_sp) || !sp_is_known(stack->sp) || old_sp == stack->sp)
		return;
	for (struct frame *frame = stack->top; frame; frame = frame->caller)
		frame->sp = sp_is_known(frame->sp) ? frame->sp + stack->sp - old_sp : 0;
}

/* Goes on after the call that has saved r1 in a slot. */
static bool stack_return_to_slot(struct stack *stack, const struct saved *saved,
				 const struct stretch *stretch)
{
	struct frame *home = weak_frame_open(saved->home);
	bool was_parked = frame_parked_stack(home);

	if (stretch->ip != saved->link || !stack_take(stack, home))
		return false;
	stack_pop_to(stack, home, true);
	if (was_parked)
		stack_relocate(stack, saved->sp);
	return true;
}

/*
 * An ordinary return finds r1 as the call left it. Before an ordinary jump, r1 may also have gone
 * up within the frame, to free an array of variable length.
 */
static bool stack_sp_leaves(const struct stack *stack, const struct transfer *transfer)
{
	const struct frame *own = transfer->own;
	uint64_t sp = stack->sp, old_sp = stack->watch.old_sp;

	if (!sp_is_known(sp) || !sp_is_known(own->sp))
		return false;
	if (transfer->flow->branch == HTMTAP_BRANCH_RETURN)
		return sp != own->sp || transfer->stretch->ip != flow_link(&own->from);
	if (transfer->flow->branch == HTMTAP_BRANCH_CALL ||
	    stack->top->function == transfer->stretch->region)
		return false;
	return sp > own->sp || (sp < own->sp && sp_is_known(old_sp) && sp < old_sp);
}

/* Ends the frames above the one that made a call with the r1 of now. False if there is none. */
static bool stack_unwind_to_sp(struct stack *stack, const struct transfer *transfer)
{
	const struct frame *callee = NULL;

	for (const struct frame *at = stack->top->call; at->caller; at = at->caller->call) {
		if (at->sp == stack->sp)
			callee = at;
		else if (callee)
			break;
	}
	if (!callee || !sp_is_known(stack->sp))
		return false;
	stack_land(stack, callee->caller, transfer->flow, transfer->stretch);
	return true;
}

/* Whether r1 lies above all frames, so that an unwinder has ended them all */
static bool stack_is_below_sp(const struct stack *stack)
{
	const struct frame *frame = stack->top->call;

	while (frame->caller && frame->caller->call->caller)
		frame = frame->caller->call;
	return sp_is_known(frame->sp) && frame->sp < stack->sp;
}

/* The thread is about to leave its stack. A switch that saves r1 in no slot has handed it over. */
static void stack_save_sp(struct stack *stack, const struct transfer *transfer)
{
	if (sp_is_known(transfer->own->sp))
		stack_save(stack, transfer->own->sp | PLACE_IS_SP,
			   !transfer->own->saves && transfer->change == SP_REPLACED);
}

/* Takes the parked stack whose switch was called with the r1 of now. False if there is none. */
static bool stack_take_by_sp(struct stack *stack, const struct transfer *transfer)
{
	struct weak_frame waiting = saved_at(stack, stack->sp | PLACE_IS_SP)->call;
	struct frame *call = weak_frame_open(waiting);
	const struct stretch *stretch = transfer->stretch;
	bool returns = call && stretch->ip == flow_link(&call->from);

	if (!frame_parked_stack(call) || call->sp != stack->sp || !call->caller ||
	    (!returns && transfer->change == SP_LOADED))
		return false;
	stack_save_sp(stack, transfer);
	if (!stack_take(stack, weak_frame_open(waiting)))
		return false;
	/* Boost.Context can run a function on top of the context, which then returns for the
	 * switch. */
	if (returns)
		stack_pop_to(stack, call->caller, true);
	else
		stack_push_code(stack, stretch, FRAME_JUMP, transfer->flow);
	return true;
}

/* It goes on elsewhere than it had left, as a goroutine that recovers from a panic does. */
static void stack_recover(struct stack *stack, const struct transfer *transfer)
{
	const struct stretch *stretch = transfer->stretch;

	if (stack_unwind_to_sp(stack, transfer) || stack->top->function == stretch->region ||
	    stack_unwind(stack, stretch))
		return;
	stack_pop_to(stack, NULL, false);
	stack_begin(stack, stretch, false);
}

/* r1 was loaded from a slot, which @call has saved it in unless that is NULL. */
static bool stack_switch_by_slot(struct stack *stack, const struct transfer *transfer,
				 struct frame *call)
{
	const struct stretch *stretch = transfer->stretch;
	bool calls = transfer->flow->branch == HTMTAP_BRANCH_CALL;

	if (!calls && !stretch->at_start && stretch->region->sym && stack_take(stack, call)) {
		stack_recover(stack, transfer);
		return true;
	}
	/* A function that only runs its callee on another stack saves r1 in no slot. */
	if (!transfer->own->saves && (calls || !stretch->at_start))
		return false;
	parked_drop(frame_parked_stack(call));
	stack_save_sp(stack, transfer);
	stack_begin(stack, stretch, calls || stretch->at_start);
	return true;
}

/* Whether the call returns with r1 from a slot in which it, or a callee of it, has saved r1 */
static bool transfer_comes_back(const struct transfer *transfer, const struct saved *saved)
{
	const struct frame *own = transfer->own;

	return transfer->change == SP_LOADED && transfer->flow->branch == HTMTAP_BRANCH_RETURN &&
	       transfer->stretch->ip == flow_link(&own->from) &&
	       (weak_frame_open(saved->call) == own || weak_frame_open(saved->home) == own);
}

/* r1 has left the call, and leads to no frame that is known. */
static bool stack_switch_to_unknown(struct stack *stack, const struct transfer *transfer)
{
	if (transfer->change == SP_COMPUTED && !stack_is_below_sp(stack))
		return false;
	stack_save_sp(stack, transfer);
	stack_begin(stack, transfer->stretch, transfer->stretch->at_start);
	return true;
}

bool stack_switch(struct stack *stack, const struct flow *flow, const struct stretch *stretch)
{
	struct transfer transfer = { flow, stretch, stack->top->call, stack->watch.change };
	struct saved saved =
		stack->watch.slot ? *saved_at(stack, stack->watch.slot) : (struct saved){};
	struct frame *call = weak_frame_open(saved.call);

	transfer.leaves = stack_sp_leaves(stack, &transfer);
	stack->watch.change = SP_UNUSED;
	if (transfer_comes_back(&transfer, &saved)) {
		stack_relocate(stack, transfer.own->sp);
		return false;
	}
	if (flow->branch != HTMTAP_BRANCH_CALL && stack_return_to_slot(stack, &saved, stretch))
		return true;
	if (transfer.change == SP_LOADED && call == transfer.own)
		return false;
	if (transfer.leaves &&
	    (stack_unwind_to_sp(stack, &transfer) || stack_take_by_sp(stack, &transfer)))
		return true;
	if (transfer.change == SP_LOADED && stack_switch_by_slot(stack, &transfer, call))
		return true;
	return transfer.leaves && stack_switch_to_unknown(stack, &transfer);
}
