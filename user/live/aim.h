/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns --inside, --from and --until into probes, which tell the hardware when to run. */
#ifndef LIVE_AIM_H
#define LIVE_AIM_H

#include "device/device.h"
#include "live/live.h"

struct aim {
	uint32_t roles;	     /* of all probes */
	bool starts;	     /* a trigger starts the window, and does not only stop it */
	bool stops_by_time;  /* --from in a window that wraps, and nothing says where to stop */
	uint64_t explain_at; /* when to say what the capture waits for; 0 before the first wait */
	GArray *probes;	     /* struct aim_probe */
	const struct selection *selection;
};

/*
 * Finds the functions that @selection names. It sets options->aim, unless nothing is to be probed,
 * and options->wrap where the hardware must run before the trigger.
 */
int aim_resolve(struct live_options *options, struct selection *selection, const char *symfs);
/* @aim may be NULL. */
void aim_free(struct aim *aim);

/* On a device that has its targets. @pid is the workload's, or 0. */
int aim_place(const struct live_options *options, struct device *device, pid_t pid);
/* Says what a capture waits for, if no call has ended yet. */
void aim_explain_wait(const struct aim *aim, const struct htmtap_triggers *triggers);
/* Warns of what never came, and of calls that have no time. */
void aim_explain(const struct aim *aim, const struct htmtap_triggers *triggers);

#endif
