/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live input: windows from the module, through BPF and the ring, into the pipeline. */
#ifndef LIVE_LIVE_H
#define LIVE_LIVE_H

#include "base/cpu.h"
#include "live/plan.h"
#include "live/process.h"
#include "stream/source.h"

struct live_options {
	struct htmtap_target targets[HTMTAP_MAX_TARGETS];
	unsigned int target_count;
	enum htmtap_trace_type type;
	uint64_t window_ns; /* these four are 0 if not given */
	uint64_t windows;
	uint64_t duration_ns;
	uint64_t delay_ns;
	char **command;
	struct process process;
	int cpu;
	unsigned int threads; /* or 0 */
	bool freeze;

	/* Set by the subcommand */
	bool raw;
	bool wants_end;	     /* the answer lies in the workload's last moments */
	bool own_partition;  /* the default is the caller's partition, and not all */
	bool stdout_is_free; /* no data goes there, so COMMAND may keep it */

	struct plan plan; /* what all of that comes to */
};

struct live;

/*
 * Opens the device for a sink with these @needs. Where the default is the caller's partition, it
 * adds that to @filter. Returns 0, STOP or -1.
 */
int live_open(struct live **result, const struct live_options *options, unsigned int needs,
	      struct htmtap_filter *filter);
int live_capture(struct live *live, struct stream *stream);
void live_close(struct live *live);

#endif
