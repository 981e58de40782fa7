/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The windows of --freeze. Each is sized by how fast the buffer has filled so far, and is then
 * checked for every time slice that the module says the workload has had.
 */
#ifndef LIVE_FROZEN_H
#define LIVE_FROZEN_H

#include "base/latch.h"
#include "device/device.h"
#include "live/live.h"

struct frozen {
	struct device *device;
	int cpu;	      /* of -C, or NO_CPU */
	struct latch relayed; /* the window has come through the ring */
	uint64_t length_ns;   /* of the next window */
	bool growing;	      /* that is longer than the last */
	double fastest;	      /* share of a buffer per nanosecond */

	/* Of the last window */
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
/* Lets the workload go for good. */
void frozen_free(struct frozen *frozen);

/* For the thread that runs the windows. These two return false, with @error set, if they fail. */

/* The workload runs for @ns from now on, or until frozen_freeze(). */
bool frozen_thaw(struct frozen *frozen, uint64_t ns, struct device_error *error);
bool frozen_freeze(struct frozen *frozen, struct device_error *error);
/* Waits until the dump has come through, or @stop is set. */
void frozen_await_dump(struct frozen *frozen, const struct latch *stop);

/* For the thread that relays them */
void frozen_see_mark(struct frozen *frozen, const struct htmtap_context *context);
/* @end has gone to @stream. Returns as stream_event() does. */
int frozen_see_end(struct frozen *frozen, struct stream *stream, const struct event *end);

#endif
