/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A frame is one call of a function, on one thread.
 *
 * It is open from the call to the return, and lives while anything refers to it: its stack, its
 * callees, or whoever holds records back. Then it retires, and consumer.call() gets its final cost.
 * So callees retire before their callers. Frames and functions go when the pipeline is freed, and
 * only what runs in the stream's order may touch them.
 */
#ifndef PIPELINE_FRAME_H
#define PIPELINE_FRAME_H

#include <string.h>

#include "pipeline/function.h"
#include "pipeline/stack_nodes.h"
#include "stream/sink.h"

/* A search for a frame looks at no more, so that no input makes it slow. */
#define MAX_SEARCH 4096

/* An instruction, and where it hands control */
struct flow {
	uint64_t ip;
	uint64_t next;	     /* with has_next */
	const char *srcline; /* these are NULL unless they are needed and known */
	const char *srcfile;
	const char *own_line;
	uint8_t branch; /* HTMTAP_BRANCH_NONE if it was not taken */
	uint8_t mode;
	bool has_next;
	bool is_indirect;
	bool may_fall; /* an interrupt hid whether it was taken */
};

/* Where a call returns to */
static inline uint64_t flow_link(const struct flow *flow)
{
	return flow->ip + 4;
}

enum frame_kind {
	FRAME_ROOT, /* its callers are unknown */
	FRAME_CALL,
	FRAME_JUMP, /* a tail call: it returns for its caller too */
	/* The rest have no code of their own. Control goes on from `from` when they end. */
	FRAME_SYSCALL,
	FRAME_INTERRUPT,
	FRAME_DETOUR, /* the kernel sent user code elsewhere, as to a signal handler */
};

/* How long a thread was off the CPU, between context marks */
struct off_cpu {
	uint64_t slept_ns;
	uint64_t preempted_ns;
};

static inline void off_cpu_add(struct off_cpu *sum, struct off_cpu time)
{
	sum->slept_ns += time.slept_ns;
	sum->preempted_ns += time.preempted_ns;
}

/* The cost of a part of a call */
struct spent {
	uint64_t total;
	struct off_cpu off_cpu;
};

struct frame {
	struct frame *caller; /* NULL at the bottom */
	const struct function *function;
	struct frame *call;  /* that it returns for: itself, unless it is a tail call */
	struct frame *outer; /* its nearest caller that has the same function, or NULL */
	/* The caller's last instruction before it. After a fault, from.next is the faulting one. */
	struct flow from;
	uint64_t sp; /* r1 as the call began, in user code; see sp_is_known() */
	struct function_numbers numbers;
	enum frame_kind kind;
	uint32_t depth; /* 0 at the bottom */
	uint32_t references;
	uint32_t index; /* in its pool */
	/* With NEED_NODES: from 0 up; equal for frames whose stacks have the same functions */
	uint32_t node;
	bool entered;  /* the trace has its beginning */
	bool returned; /* and its end */
	bool at_start; /* its first instruction seen is where its function begins */

	/* All from here to `task` is 0 at first. */
	bool behind_skip; /* an interrupt of missing code, so it need not return to from.next */
	bool triggered;	  /* a trigger's mark has announced it */
	bool is_no_call;  /* control has jumped or fallen into the function's middle */
	bool is_home;	  /* a callee has saved r1, as setjmp() does */
	/*
	 * A tail call in a circle, whose frame has ended early to make room for the next. Its costs
	 * lack those of the later rounds, and it is whole only if `call` turns out to return.
	 */
	bool is_round;
	bool has_rounds; /* it is the `call` of some */
	bool knows_before;
	uint8_t notes;	/* for the stage that it is given to */
	uint32_t saves; /* the places that hold an r1 that it has saved */
	/* Which system call or interrupt it is, or NULL */
	const struct function *cause;
	/* Delivered records, marks aside. total has the callees that have retired. */
	uint64_t self;
	uint64_t total;
	uint64_t of_stub;	/* the part of self that the stub before it has run */
	struct frame *heir;	/* of a stub that folds: the callee that has taken its place */
	struct off_cpu off_cpu; /* as total, whatever is selected */

	const struct task *task; /* as it began, or NULL */
	const char *source;	 /* where it began */
	unsigned int window;
	uint64_t seq;
	uint64_t serial; /* counts frames as they begin */

	const uint64_t *clock; /* its thread's, while it is open */
	uint64_t length;       /* see frame_length() */
	struct frames *pool;
	struct spent before; /* with knows_before: see frame_spent_before() */
};

/* Where frames come from and retire to */
struct frames {
	const struct sink *sink;
	struct consumer *takers[MAX_CONSUMERS + 1]; /* those that have a call(), and then NULL */
	bool has_nodes;
	struct frame *unused; /* linked by caller */
	GPtrArray *all;
	struct stack_nodes nodes;
	uint64_t serial;

	/* For frame_fields */
	struct counts addresses; /* the interned words of functions without a sym */
	GPtrArray *stacks;	 /* interned, by node */
	GString *text;		 /* the stack of text_node */
	uint32_t text_node;
};

extern const struct frame_fields frame_fields;

void frames_init(struct frames *pool, const struct sink *sink);
void frames_release(struct frames *pool);

/* For the functions below */
struct frame *frames_grow(struct frames *pool);
void frame_retire(struct frame *frame);

/* What the `call` of a round had cost when the round began. Ask when the round retires. */
struct spent frame_spent_before(const struct frame *round);
/* @frame or its nearest caller that is an entry, or NULL */
struct frame *frame_entry(struct frame *frame);

static inline struct frame *frame_ref(struct frame *frame)
{
	if (frame)
		frame->references++;
	return frame;
}

/* @frame may be NULL. */
static inline void frame_unref(struct frame *frame)
{
	if (frame && !--frame->references)
		frame_retire(frame);
}

/* It has one reference, and its stack sets the rest. @caller may be NULL. */
HTMTAP_INLINE struct frame *frame_new(struct frames *pool, struct frame *caller,
				      const struct function *function,
				      struct function_numbers numbers)
{
	struct frame *frame = pool->unused ?: frames_grow(pool);

	pool->unused = frame->caller;
	memset(&frame->behind_skip, 0,
	       offsetof(struct frame, task) - offsetof(struct frame, behind_skip));
	frame->caller = frame_ref(caller);
	frame->function = function;
	frame->numbers = numbers;
	frame->depth = caller ? caller->depth + 1 : 0;
	if (pool->has_nodes)
		frame->node =
			stack_nodes_find(&pool->nodes, caller ? caller->node + 1 : 0, numbers.own);
	frame->references = 1;
	frame->serial = pool->serial++;
	return frame;
}

/* It holds no reference: frames are never freed, and a reused one has another serial. */
struct weak_frame {
	struct frame *frame;
	uint64_t serial;
};

/* @frame may be NULL. */
static inline struct weak_frame weak_frame_of(struct frame *frame)
{
	return (struct weak_frame){ frame, frame ? frame->serial : 0 };
}

/* NULL once the frame has retired */
static inline struct frame *weak_frame_get(struct weak_frame weak)
{
	return weak.frame && weak.frame->serial == weak.serial && weak.frame->references
		       ? weak.frame
		       : NULL;
}

/* The stack runs up to a batch ahead of the consumers, so a record's frame may have ended. */
static inline bool frame_is_open(const struct frame *frame)
{
	return frame->clock;
}

static inline struct position frame_position(const struct frame *frame)
{
	return (struct position){ frame->source, frame->window, frame->seq };
}

/* Any other frame is partial. */
static inline bool frame_is_whole(const struct frame *frame)
{
	return frame->entered && frame->returned;
}

static inline bool frame_is_entry(const struct frame *frame)
{
	return frame->kind >= FRAME_SYSCALL;
}

/* Its instructions and its callees' so far that pass --mode, whatever else is selected */
static inline uint64_t frame_length(const struct frame *frame)
{
	return frame->clock ? *frame->clock - frame->length : frame->length;
}

#endif
