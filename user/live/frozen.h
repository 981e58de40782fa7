/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The windows of --freeze. Each is sized by how fast the buffer has filled so far, and is then
 * checked for every time slice that the module says the workload has had.
 */
#ifndef LIVE_FROZEN_H
#define LIVE_FROZEN_H

#include "base/latch.h"
#include "device/device.h"
#include "live/freezer.h"

struct frozen {
	struct latch relayed; /* the window has come through the ring */
	uint64_t length_ns;   /* of the next window */
	bool growing;	      /* that is longer than the last */
	double fastest;	      /* fill rate of any window so far */
	double loads_rate;    /* that of the timed loads */

	/* Of the last window */
	bool was_busy; /* a thread was running when the time was up */
	uint64_t ran_ns;
	uint64_t loads_ns;	   /* as htmtap_thaw has it, or 0 */
	uint64_t unseen;	   /* time slices on CPUs whose trace has not come */
	uint32_t by_cpu[MAX_CPUS]; /* the same */
	uint64_t losses;	   /* gaps and damage before it */
	bool cut;
};

/* Has the module freeze process @pid. Returns -1 after a message. */
int frozen_new(struct frozen **result, const struct live_options *options, struct device *device,
	       pid_t pid);
void frozen_free(struct frozen *frozen);

/* For the thread that relays them */
void frozen_see_mark(struct frozen *frozen, const struct htmtap_context *context);
/* @end has gone to @stream. Returns as stream_event() does. */
int frozen_see_end(struct frozen *frozen, struct stream *stream, const struct event *end);

#endif
