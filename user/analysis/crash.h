/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a thread left user code, or the kernel faulted, and how it got there */
#ifndef ANALYSIS_CRASH_H
#define ANALYSIS_CRASH_H

#include "pipeline/frame.h"
#include "symbols/listing.h"
#include "symbols/symbols.h"

#define CRASH_BRANCHES 16
#define CRASH_DEPTH 256

/* An instruction that ran */
struct executed {
	struct listed listed;
	uint64_t ip;
	uint64_t target; /* or 0 if unknown */
	uint64_t seq;
	uint64_t count; /* of a branch: how often in a row it was taken, up to seq */
};

/* The latest user code of one thread, or kernel code of one core */
struct trail {
	struct executed last;
	struct executed branches[CRASH_BRANCHES];
	uint64_t branch_count;
	uint64_t thread;
};

struct crash_frame {
	const char *words; /* the function for people; interned */
	const char *sym;
	const char *dso;
	const char *srcline; /* where it made its call, or NULL */
	uint64_t ip;	     /* likewise, or 0 */
};

/* How a signal handler ended its process */
enum handler_end {
	HANDLER_SIGNAL, /* it sent a signal */
	HANDLER_EXIT,
	HANDLER_RETURN,	  /* and the instruction faulted again */
	HANDLER_FAULT,	  /* of its own */
	HANDLER_UNTRACED, /* the trace was stopped before the handler could overwrite its fault */
};

struct handler {
	struct crash_frame function; /* words is NULL if no handler ran */
	enum handler_end end;
	struct crash *at; /* where it did that; NULL for HANDLER_RETURN and HANDLER_UNTRACED */
};

struct crash {
	const struct task *task; /* or NULL */
	const char *source;
	unsigned int window;
	const char *cause; /* the interrupt or system call, or NULL */
	bool is_fault;	   /* an instruction caused it, and did not complete */
	uint64_t ip;	   /* of that instruction, or else of the last one; 0 if unknown */
	bool has_last;
	struct executed last;
	GArray *stack;	  /* struct crash_frame, innermost first */
	GArray *branches; /* struct executed, oldest first */
	bool stack_is_cut;
	bool is_oops;
	struct handler handler;
};

/* Visits @first to @end of @batch are the trail's next code, and all selected. */
void trail_follow(struct trail *trail, const struct batch *batch, unsigned int first,
		  unsigned int end);

/* Where and why a thread left user code */
struct user_exit {
	const struct frame *entry; /* NULL if the trace lacks it */
	const char *cause;
	bool is_fault;
};

/* Its stack has only the frames that are at @least_depth or deeper. */
struct crash *crash_new(const struct batch *batch, struct user_exit exit, const struct trail *trail,
			uint32_t least_depth);
/* @crash may be NULL. */
void crash_free(struct crash *crash);

/* For the instructions that fault, the kernel's too */
struct listing *crash_listing_new(const struct symbol_options *symbols);
struct crash_frame crash_frame_of(const struct function *function);
/* What is known of the instruction at crash.ip. False if nothing is. */
bool crash_instruction(const struct crash *crash, struct listing *listing, struct listed *listed);
/* The innermost frame is at the fault, and not at the instruction before it. */
struct crash_frame crash_frame_at(const struct crash *crash, unsigned int depth,
				  struct listing *listing);

#endif
