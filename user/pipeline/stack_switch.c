// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * longjmp(), coroutines and goroutines. All save r1 in memory, and go on there by loading it again.
 * So the address of that slot names the frame that goes on, also if the stack itself has moved.
 *
 * If that frame is on the thread's stack, those above it end. If it is on a parked stack, the
 * thread takes that one. The stack that it leaves is parked if anything can go back to it.
 */
#include "pipeline/stack.h"

/* It holds no reference: frames are never freed, and a reused one has another serial. */
struct weak_frame {
	struct frame *frame;
	uint64_t serial;
};

/* By process and slot */
struct saved {
	struct weak_frame call; /* that saved r1, such as setjmp() or swapcontext() */
	struct weak_frame home; /* its caller */
	uint64_t link;
};

static struct weak_frame weak_frame_of(struct frame *frame)
{
	return (struct weak_frame){ frame, frame ? frame->serial : 0 };
}

/* NULL unless the frame is still open */
static struct frame *weak_frame_get(struct weak_frame weak)
{
	return weak.frame && weak.frame->serial == weak.serial && frame_is_open(weak.frame)
		       ? weak.frame
		       : NULL;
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

static struct saved *saved_at(const struct stack *stack, uint64_t slot)
{
	uint64_t key[] = { stack->task ? stack->task->pid : 0, slot };

	return (struct saved *)counts_at(&stack->context->saved, key, G_N_ELEMENTS(key));
}

/* The frame that the top one returns for */
static struct frame *stack_call(const struct stack *stack)
{
	struct frame *frame = stack->top;

	for (int i = 0; frame->kind == FRAME_JUMP && frame->caller && i < MAX_SEARCH; i++)
		frame = frame->caller;
	return frame;
}

static void stack_save(struct stack *stack, uint64_t slot)
{
	struct frame *call = stack_call(stack),
		     *home = call->kind == FRAME_CALL ? call->caller : NULL;
	struct saved *saved = saved_at(stack, slot);
	struct frame *before = weak_frame_get(saved->call);

	/* Nothing leads back to a stack that was waiting only in this slot. */
	if (before && !--before->saves)
		parked_drop(frame_parked_stack(before));
	*saved = (struct saved){ weak_frame_of(call), weak_frame_of(home), flow_link(&call->from) };
	call->saves++;
	if (home)
		home->is_home = true;
}

void stack_watch(struct stack *stack, const struct batch *batch, const struct visit *visit)
{
	for (unsigned int i = 0; i < visit->run->length; i++) {
		struct record rec = visit_record(batch, visit, i);
		uint64_t address = rec.addr->known & HTMTAP_HAS_EA ? rec.addr->ea : 0;

		if (sp_watch_step(&stack->watch, rec.site, address))
			stack_save(stack, address);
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
	parked_drop(parked);
	return true;
}

static void stack_begin(struct stack *stack, const struct stretch *stretch, bool entered)
{
	stack_leave(stack);
	stack_push_code(stack, stretch, FRAME_ROOT, NULL);
	stack->top->at_start = stretch->at_start;
	stack->top->entered = entered;
}

bool stack_switch(struct stack *stack, const struct flow *flow, const struct stretch *stretch)
{
	bool is_loaded = stack->watch.change == SP_LOADED,
	     calls = flow->branch == HTMTAP_BRANCH_CALL;
	struct saved saved =
		stack->watch.slot ? *saved_at(stack, stack->watch.slot) : (struct saved){};
	struct frame *call = weak_frame_get(saved.call), *home = weak_frame_get(saved.home);
	const struct frame *own = stack_call(stack);

	stack->watch.change = SP_UNUSED;
	if (!calls && stretch->ip == saved.link && stack_take(stack, home)) {
		stack_pop_to(stack, home, true);
		return true;
	}
	if (!is_loaded || call == own)
		return false;
	/* It goes on elsewhere than it had left, as a goroutine that recovers from a panic does. */
	if (!calls && !stretch->at_start && stretch->region->sym && stack_take(stack, call)) {
		if (stack->top->function != stretch->region && !stack_unwind(stack, stretch)) {
			stack_pop_to(stack, NULL, false);
			stack_begin(stack, stretch, false);
		}
		return true;
	}
	/* A function that only runs its callee on another stack saves r1 in no slot. */
	if (!own->saves && (calls || !stretch->at_start))
		return false;
	parked_drop(frame_parked_stack(call));
	stack_begin(stack, stretch, calls || stretch->at_start);
	return true;
}
