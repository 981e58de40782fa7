/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions that stacks are made of. Equal functions are equal pointers. */
#ifndef PIPELINE_FUNCTION_H
#define PIPELINE_FUNCTION_H

#include "base/counts.h"
#include "stream/batch.h"

/* The offset at which a kernel function goes on after ftrace's probe, at the latest */
#define AFTER_FTRACE_CALL 16
/* Bytes into a function, after the two instructions that set its TOC pointer */
#define LOCAL_ENTRY 8

/* What a function's name says about the stack around it */
enum function_role {
	ROLE_NONE,
	ROLE_STUB,    /* it only leads to the callee, which takes its frame */
	ROLE_SYSCALL, /* it implements a system call */
	ROLE_SWITCH,  /* it changes to another thread's kernel stack */
	ROLE_FORK,
	ROLE_EXEC,
	ROLE_PROBE,	   /* it leads to a kprobe's handler */
	ROLE_RETURN_PROBE, /* and a probed function returns to it */
	ROLE_SIGNAL,	   /* it makes the thread go on in a signal handler */
	ROLE_SCHEDULE,	   /* it takes the CPU from a thread */
	ROLE_PREEMPT,	   /* it calls the scheduler for a thread that could go on */
	ROLE_WAKE,
	ROLE_REPLAY, /* it runs the handlers of interrupts that were masked in software */
};

struct function {
	const char *sym; /* these are interned, or NULL */
	const char *name;
	const char *dso;
	uint64_t identity; /* as code_names.function */
	const char *aliases;
	/* Without a true sym: where it was entered. With a dso that is within the file. */
	uint64_t address;
	/* Itself if it has a sym. Otherwise it stands for all the nameless code of its dso. */
	const struct function *region;
	uint32_t number; /* from 0 up, in no fixed order */
	enum function_role role;
	bool folds; /* a stub of the linker's: its instructions count as the callee's */
};

/* Of a function and of its region. Copies spare a call the look at either. */
struct function_numbers {
	uint32_t own;
	uint32_t region;
};

static inline struct function_numbers function_numbers(const struct function *function)
{
	return (struct function_numbers){ function->number, function->region->number };
}

/* A set of functions, which owns them */
struct functions {
	GMutex lock;
	struct counts numbers;
	GPtrArray *all;
};

void functions_init(struct functions *functions);
void functions_release(struct functions *functions);

/* @sym may be NULL. */
enum function_role function_role_of(const char *sym, bool in_kernel);

/* Any thread may call these. */
const struct function *functions_region(struct functions *functions, const struct htmtap_site *site,
					const struct code_names *names);
const struct function *functions_nameless(struct functions *functions,
					  const struct function *region, uint64_t address);
/* One that has no code, such as "[syscall]" */
const struct function *functions_pseudo(struct functions *functions, const char *name);

/* What function_matches() needs of it */
static inline struct code_names function_names(const struct function *function)
{
	return (struct code_names){ function->sym, function->dso, .aliases = function->aliases,
				    .name = function->name };
}

/* Whether the user's @pattern names it. One without a sym goes by function_words(). */
bool function_is(const struct function *function, const char *pattern);
bool function_is_vdso(const struct function *function);
/* Whether they are one function of the source, or clones of it */
bool function_shares_source(const struct function *function, const struct function *other);
/* Whether @function is a piece of @caller, so that going there begins no call */
bool function_continues(const struct function *function, const struct function *caller);

/* Its name, or else "libc.so.6+0x2a4c0" or "0x7fff9a2a4c0". Free it. */
char *function_words(const struct function *function, bool demangled);

#endif
