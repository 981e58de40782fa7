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

struct frame {
	struct frame *caller; /* NULL at the bottom */
	const struct function *function;
	/* Which system call or interrupt it is, or NULL */
	const struct function *cause;
	/* The caller's last instruction before it. After a fault, from.next is the faulting one. */
	struct flow from;
	enum frame_kind kind;
	uint32_t depth; /* 0 at the bottom */
	uint32_t node;	/* from 0 up; equal for frames whose stacks have the same functions */
	uint32_t references;
	bool entered;  /* the trace has its beginning */
	bool returned; /* and its end */
	bool at_start; /* a ROOT whose first instruction seen is where its function begins */
	/* An interrupt of code that is missing, so it need not return to where `from` led */
	bool behind_skip;
	bool triggered;		  /* a trigger's mark has announced it */
	bool is_no_call;	  /* control has jumped or fallen into the function's middle */
	bool is_home;		  /* a callee has saved r1, as setjmp() does */
	uint32_t saves;		  /* the slots that hold an r1 that it has saved */
	uint8_t notes;		  /* for the stage that it is given to; 0 at first */
	struct frame *noted_call; /* likewise: one of its callers */

	const struct task *task; /* as it began, or NULL */
	const char *source;	 /* where it began */
	unsigned int window;
	uint64_t seq;
	uint64_t serial; /* counts frames as they begin */

	/* Delivered records, marks aside. total has the callees that have retired. */
	uint64_t self;
	uint64_t total;
	struct off_cpu off_cpu; /* as total, whatever is selected */

	const uint64_t *clock; /* its thread's, while it is open */
	uint64_t length;       /* see frame_length() */
	struct frames *pool;
};

/* Where frames come from and retire to */
struct frames {
	const struct sink *sink;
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

/* It has one reference. @caller may be NULL. */
struct frame *frame_new(struct frames *pool, struct frame *caller, const struct function *function);
/* @frame may be NULL. */
void frame_unref(struct frame *frame);
/* @frame or its nearest caller that is an entry, or NULL */
struct frame *frame_entry(struct frame *frame);

static inline struct frame *frame_ref(struct frame *frame)
{
	if (frame)
		frame->references++;
	return frame;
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
