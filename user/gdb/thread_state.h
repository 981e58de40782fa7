/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a thread stands at an instant, and its registers */
#ifndef GDB_THREAD_STATE_H
#define GDB_THREAD_STATE_H

#include "gdb/target.h"

struct thread_state {
	uint64_t instant; /* whose registers it has, or NEVER if it may be running unseen */
	const struct call_path *path; /* NULL if unknown */
	const struct site *site;      /* an instruction of the innermost function, with `path` */
	bool has_left;		      /* `site` has called, or returned to, code that has not run */
	struct known stack_pointer;   /* also where it is only assumed, and so not served */
	struct register_file registers;
};

/* Before the instruction at @instant */
void thread_state_before(struct thread_state *state, const struct target *target, uint64_t instant);
/* After that instruction, and before any that the kernel runs for it */
void thread_state_after(struct thread_state *state, const struct target *target, uint64_t instant);
/* At the target's instant */
void thread_state_now(struct thread_state *state, const struct target *target,
		      const struct strand *strand);

/* Whether it has begun and has not exited, at the target's instant */
bool thread_is_alive(const struct target *target, const struct strand *strand);
/* The chapter in which it has last run by then, or else its first */
uint32_t thread_chapter(const struct target *target, const struct strand *strand);

#endif
