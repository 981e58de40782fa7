/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One thread's call stack, rebuilt from its instructions.
 *
 * A frame is kept only while the trace vouches for it. Where control goes somewhere that the stack
 * cannot explain, the stack starts again from that function, as it does at the start of a trace.
 */
#ifndef PIPELINE_STACK_H
#define PIPELINE_STACK_H

#include "pipeline/stack_pointer.h"
#include "pipeline/stretch.h"

#define MAX_STACK_DEPTH 65536

/* What all stacks share */
struct stack_context {
	struct functions *functions;
	struct frames frames;
	struct counts nameless; /* functions by region and address, without a lock */
	struct counts forks;	/* see stack_fork.c */
	struct counts saved;	/* see stack_switch.c */
	GQueue parked;		/* stacks that no thread is on */
	const struct function *entries[FRAME_DETOUR + 1];
	const char *source;
	unsigned int window;
	bool has_only_calls; /* --inside has cut the input, so a skip ends where a call begins */
	bool begins_late;    /* a dump of this window leaves out what ran first */
	uint64_t too_deep;   /* stacks that began again at MAX_STACK_DEPTH */
};

/* Finds frame.outer. A core has one, which holds for the stack that was attached to it last. */
struct frame_index {
	struct frame **innermost; /* by function number. Ignore those of other stacks. */
	uint32_t size;
	const struct stack *stack;
};

/* The frames of a batch's visits, and references that keep them until it has been passed on */
struct frame_column {
	struct frame *frames[BATCH_RECORDS];
	struct frame *held[BATCH_RECORDS];
	unsigned int held_count;
};

static inline void frame_column_hold(struct frame_column *column, struct frame *frame)
{
	column->held[column->held_count++] = frame_ref(frame);
}

struct stack {
	struct stack_context *context;
	struct frame *top; /* NULL while nothing is known */
	/* An open entry from user mode of which the trace lacks a part, or NULL */
	struct frame *broken;
	struct frame_index *index; /* or NULL */
	struct flow last;
	uint64_t sp; /* r1 after its last user instruction; see sp_is_known() */
	/* After a context switch, and until the next stretch: the function of `last`, or NULL */
	const struct function *switched_in;
	uint64_t clock;		 /* see frame_length() */
	const struct task *task; /* or NULL */
	bool is_new;		 /* it has not been seen in user mode yet */
	/* What the kernel has done to it since it left user mode */
	bool signalled;
	bool replaced; /* by exec */
	bool called;   /* a trigger has announced a call */
	bool lost;     /* stack_lose_kernel() has just been called */
	struct sp_watch watch;
	struct sp_watch paused_watch; /* until the detour at paused_depth ends */
	uint32_t paused_depth;
	bool is_parked;
	GList link; /* in context->parked */
};

/* Whether stack_watch() needs each visit of user code */
static inline bool stack_is_watching(const struct stack *stack)
{
	return sp_watch_is_on(&stack->watch) | sp_watch_is_on(&stack->paused_watch);
}

void stack_context_init(struct stack_context *context, struct functions *functions,
			const struct sink *sink);
void stack_context_release(struct stack_context *context);

/* The next two need the stack to be the one that was attached to its index last. */
void stack_attach(struct stack *stack, struct frame_index *index);
/* Makes the top frame that of @stretch. With @skipped, records before it are missing. */
void stack_follow(struct stack *stack, const struct stretch *stretch, bool skipped);
/*
 * stack_plain.c. Goes on from the visit before @visit, which is code, and returns the first that it
 * has not taken. They count on the clock if it @ticks. Without a @column they are charged.
 */
const struct visit *stack_follow_plain(struct stack *stack, const struct batch *batch,
				       const struct visit *visit, bool ticks,
				       struct frame_column *column);
/* The frame in which code runs that is missing after the last instruction, or NULL */
struct frame *stack_running(const struct stack *stack);
/* Ends every frame, as partial unless its return was the last instruction. */
void stack_cut(struct stack *stack);

/* stack_frozen.c. Its thread has run untraced kernel code, and is still in the kernel. */
void stack_lose_kernel(struct stack *stack);

/* Takes a context mark of its thread, if that is a trigger's. */
void stack_note_trigger(struct stack *stack, enum switch_cause cause);

/* stack_switch.c. Takes user code of the top frame, which uses r1 or comes while the watch is on.
 */
void stack_watch(struct stack *stack, const struct batch *batch, const struct visit *visit);
/* Records are missing, in which those stacks may have run. */
void switches_drop_parked(struct stack_context *context);

/* The rest is for the stack's own files. */

void frame_index_grow(struct frame_index *index, uint32_t number);
const struct function *stack_nameless(struct stack_context *context, const struct stretch *stretch);

/* NULL if the stack has no frame of the function with this @number */
HTMTAP_INLINE struct frame *stack_innermost(const struct stack *stack, uint32_t number)
{
	struct frame *frame;

	if (htmtap_unlikely(number >= stack->index->size))
		frame_index_grow(stack->index, number);
	frame = stack->index->innermost[number];
	return frame && frame->clock == &stack->clock && frame->numbers.own == number ? frame
										      : NULL;
}

/* As stack_push(), for the callers that it is worth inlining in */
HTMTAP_INLINE struct frame *stack_open(struct stack *stack, const struct function *function,
				       struct function_numbers numbers, enum frame_kind kind,
				       const struct flow *from, uint64_t seq)
{
	struct frame *outer = stack_innermost(stack, numbers.own), *caller = stack->top;
	struct frame *frame = frame_new(&stack->context->frames, caller, function, numbers);
	bool is_tail_call = kind == FRAME_JUMP && caller;

	stack->index->innermost[numbers.own] = frame;
	frame->call = is_tail_call ? caller->call : frame;
	frame->outer = outer;
	frame->from = from ? *from : (struct flow){};
	frame->sp = is_tail_call ? caller->sp : from ? stack->sp : 0;
	frame->kind = kind;
	frame->entered = from;
	frame->returned = frame->at_start = false;
	frame->task = stack->task;
	frame->source = stack->context->source;
	frame->window = stack->context->window;
	frame->seq = seq;
	frame->clock = &stack->clock;
	frame->length = stack->clock;
	return stack->top = frame;
}

/* Ends the top frame. */
HTMTAP_INLINE void stack_close(struct stack *stack, bool returned)
{
	struct frame *frame = stack->top;

	if (stack->index && stack->index->innermost[frame->numbers.own] == frame)
		stack->index->innermost[frame->numbers.own] = frame->outer;
	stack->top = frame->caller;
	frame->length = stack->clock - frame->length;
	frame->clock = NULL;
	frame->returned = returned;
	frame_unref(frame);
}

/* @from is NULL if the trace lacks the frame's beginning. */
struct frame *stack_push(struct stack *stack, const struct function *function, enum frame_kind kind,
			 const struct flow *from, uint64_t seq);
void stack_push_code(struct stack *stack, const struct stretch *stretch, enum frame_kind kind,
		     const struct flow *from);
/* Ends the frames above @rest, which may be NULL. */
void stack_pop_to(struct stack *stack, const struct frame *rest, bool returned);
/* Does what @flow left to do, now that it has led to @stretch. False if that makes no sense. */
bool stack_go_on(struct stack *stack, const struct flow *flow, const struct stretch *stretch);

/* Control goes on at @stretch in @frame, whose callees have ended. It may be a piece of @frame. */
void stack_land(struct stack *stack, const struct frame *frame, const struct flow *flow,
		const struct stretch *stretch);
/* The callers of @stretch are unknown. */
void stack_restart(struct stack *stack, const struct stretch *stretch, bool skipped);
/* Ends the frames above the innermost one of @stretch's function. False if there is none. */
bool stack_unwind(struct stack *stack, const struct stretch *stretch);

/* stack_switch.c */
void switches_init(struct stack_context *context);
/* @flow is the first call, return or indirect jump with a new r1. False if it is an ordinary one.
 */
bool stack_switch(struct stack *stack, const struct flow *flow, const struct stretch *stretch);

/* stack_entry.c. Returns the new entry. */
struct frame *stack_enter_kernel(struct stack *stack, const struct stretch *stretch);
/* Whether @stretch can go on from @flow, after something else ran */
bool flow_resumes(const struct flow *flow, const struct stretch *stretch);
/* For a stack that is in the hypervisor: the entry by which it left its partition, or NULL */
struct frame *stack_hypervisor_entry(const struct stack *stack);
/* The innermost entry that user code has made, or NULL */
struct frame *stack_user_entry(const struct stack *stack);
bool frame_is_signal_trampoline(const struct frame *frame);
void stack_enter_detour(struct stack *stack, const struct function *function, struct flow from,
			const struct stretch *stretch);
void stack_enter_signal(struct stack *stack, struct flow from, const struct stretch *stretch);
/* The top frame jumps to @stretch. False unless that ends a detour, as Go's preemption does. */
bool stack_leave_detour(struct stack *stack, const struct stretch *stretch);
/* The kernel calls @stretch for interrupts that it had masked. The entry ends with that call. */
void stack_enter_replay(struct stack *stack, const struct flow *from,
			const struct stretch *stretch);
/* They return false if no entry on the stack leads to @stretch. */
bool stack_resume(struct stack *stack, const struct stretch *stretch);
bool stack_leave_kernel(struct stack *stack, const struct stretch *stretch);

/* stack_skip.c. Records before @stretch are missing. False if the stack cannot go on. */
bool stack_skip(struct stack *stack, const struct stretch *stretch);
/* Records are missing. If an interrupt has just returned to them, its frames end. */
void stack_end_interrupt(struct stack *stack);

/* stack_frozen.c. Starts only the kernel's frames again. False if the user frames must go too. */
bool stack_restart_kernel(struct stack *stack, const struct stretch *stretch, bool skipped);

/* stack_trigger.c. The top frame has just begun, with @stretch, and a call was announced. */
void stack_take_call(struct stack *stack, const struct stretch *stretch);

/* stack_fork.c */
void forks_init(struct counts *forks);
void forks_clear(struct counts *forks);
/* @stack is making a process or thread, in @syscall. */
void stack_note_fork(struct stack *stack, struct frame *syscall);
/* Gives a new process, whose first user code is @stretch, its parent's frames if they are known. */
bool stack_inherit(struct stack *stack, const struct stretch *stretch);

#endif
