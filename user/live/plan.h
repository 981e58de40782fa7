/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a capture does with each window. The options are resolved into this once. */
#ifndef LIVE_PLAN_H
#define LIVE_PLAN_H

#include "stream/selection.h"

enum window_start {
	START_AT_ONCE,
	START_THEN_ARM, /* the hardware runs before the trigger can fire */
	START_BY_TRIGGER,
};

/* What stops a window, unless the capture ends first */
enum window_wait {
	WAIT_FOR_TIME,
	WAIT_FOR_TRIGGER,
	WAIT_FOR_FREEZER, /* the workload has run for as long as the buffer allows */
	WAIT_FOR_HANDLER, /* the signal handler of a fault is about to overwrite that fault */
};

enum window_dump {
	DUMP_DECODED,
	DUMP_RAW,
	DUMP_LAST, /* decoded, and only as much of the end as --last needs */
};

struct plan {
	enum window_start start;
	enum window_wait wait;
	enum window_dump dump;
	uint64_t length_ns;	 /* of a window that nothing else stops */
	uint64_t count;		 /* of windows, at most */
	bool wraps;		 /* the buffers keep a window's end, and not its beginning */
	bool flight;		 /* a flight recorder, for which a signal is the normal end */
	bool whole_run;		 /* one window spans COMMAND, or all of a flight recorder's wait */
	bool holds_exit;	 /* the workload waits at its exit for the last dump */
	bool kills_command;	 /* COMMAND does not outlive a killed htmtap */
	struct trigger *trigger; /* or NULL */
};

struct live_options;

/*
 * Sets options->plan, for a sink with these @needs. It completes @selection with what is probed.
 * Returns -1 after a message.
 */
int plan_resolve(struct live_options *options, struct selection *selection, unsigned int needs,
		 const char *symfs);
void plan_release(struct plan *plan);

#endif
