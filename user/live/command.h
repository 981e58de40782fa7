/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The traced COMMAND. It is held behind its exec until the trace runs, and at its exit until the
 * trace is dumped, so that its pages still have their owners. A thread of ours ptraces it for that.
 */
#ifndef LIVE_COMMAND_H
#define LIVE_COMMAND_H

#include <sys/types.h>

#include "base/latch.h"
#include "live/descendants.h"
#include "live/live.h"

struct command {
	struct latch go;     /* set this to let it run */
	struct latch ending; /* it is held at its exit, or gone */
	uint64_t entry;	     /* the address of its first instruction, or 0 */

	const struct live_options *options;
	struct latch spawned, may_exit;
	struct descendants descendants;
	struct pin *pin; /* with -C */
	GThread *thread;
	pid_t pid;
	char *error;
	int wait_status;
};

/* With -C, what outlives the capture is given @cpus, unless that is NULL. */
int command_start(struct command *command, const struct live_options *options,
		  const struct cpus *cpus);
/* Lets it exit; or, if it has not come so far, ends it and its children. Returns its status. */
int command_finish(struct command *command);

#endif
