/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a thread of another process is in a signal handler, by the frames on its stack. */
#ifndef LIVE_SIGNAL_FRAME_H
#define LIVE_SIGNAL_FRAME_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_state {
	uint64_t ip;	   /* 0 if unknown */
	uint64_t fault_ip; /* where the first fault or abort() that it is handling came; or 0 */
	bool ended;	   /* or it is about to */
};

/* The thread is frozen, or held at its exit. */
struct thread_state thread_inspect(pid_t tid);

#endif
