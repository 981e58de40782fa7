/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps the signal handler of a fault from overwriting that fault in a buffer that wraps.
 *
 * Most handlers are short, and many faults are survived, so a fault does not stop the window. The
 * module freezes the workload some time after it. If the thread is in the handler at two such
 * checks in a row, the window stops. It is dumped if the thread ends there, and else given up.
 */
#ifndef LIVE_FAULTS_H
#define LIVE_FAULTS_H

#include "device/device.h"
#include "live/live.h"

struct faults {
	uint64_t buffer_size;
	uint64_t period_ns; /* between two checks */
	pid_t watched;	    /* the thread whose handler has stopped the window, or 0 */
	uint64_t fault_ip;  /* of that thread */

	/* Of the window that is being dumped. The relay takes them, so they are atomic. */
	int fatal_tid;	    /* the thread that ended in that handler, or 0 */
	int lost_beginning; /* an earlier window was given up */

	struct window taken; /* the relay's: those two, for the window's other targets */
};

/* Has the module note the faults of process @pid. Returns -1 after a message. */
int faults_init(struct faults *faults, const struct live_options *options, struct device *device,
		pid_t pid);
/* For the relay, at each BEGIN. @again says that an earlier target had the same window. */
void faults_describe_window(struct faults *faults, struct window *window, bool again);

#endif
