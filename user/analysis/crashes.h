/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds crashes by what the kernel does in a thread. It calls do_coredump() in the thread that a
 * signal kills, even if it may write no core, and the stack under that call leads to where the
 * thread left user code.
 *
 * A fault that goes to a signal handler is kept for as long as that handler is on the stack. It is
 * the crash if the handler ends the process. Once the thread runs any code outside the handler,
 * the program has survived the fault.
 *
 * For a fault of its own that it cannot mend, the kernel calls die(). That is an oops.
 */
#ifndef ANALYSIS_CRASHES_H
#define ANALYSIS_CRASHES_H

#include "analysis/crash.h"

struct crashes {
	struct consumer consumer;
	GPtrArray *all;	   /* struct crash */
	bool kernel_named; /* without the kernel's names, no crash shows */
	uint64_t handled;  /* faults that went to a handler, and are not in `all` */

	GHashTable *trails;	       /* by task, or one for all records without */
	GHashTable *threads;	       /* those that had a signal, by thread_of() */
	GHashTable *actions;	       /* by the kernel's function */
	GHashTable *kernel_trails;     /* by source */
	GHashTable *kernel_interrupts; /* the latest at each depth of each thread */
	uint64_t next_serial;	       /* of the frames that have not been looked at */
};

void crashes_init(struct crashes *crashes);
void crashes_event(struct crashes *crashes, const struct event *event);
/*
 * In place of the consumer and crashes_event(): reads only from where the index shows a crash. So
 * their stacks may lack callers. Returns 0 or -1.
 */
int crashes_search(struct crashes *crashes, struct catalog *catalog);
void crashes_release(struct crashes *crashes);

#endif
