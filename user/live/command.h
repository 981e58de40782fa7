/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The traced COMMAND. A thread of ours holds it with ptrace after its exec until the trace runs,
 * and then detaches, so that it runs as it would without htmtap.
 */
#ifndef LIVE_COMMAND_H
#define LIVE_COMMAND_H

#include <sys/types.h>

#include "base/latch.h"
#include "live/descendants.h"
#include "live/live.h"

struct command {
	struct latch go; /* set this to let it run */
	struct latch ended;
	uint64_t entry; /* the address of its first instruction, or 0 */

	const struct live_options *options;
	struct latch spawned;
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
/* Waits for it. Unless it is @exiting, this ends it and its children. Returns its status. */
int command_finish(struct command *command, bool exiting);

#endif
