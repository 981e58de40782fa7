/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns --inside, --from and --until into probes, which tell the hardware when to run. */
#ifndef LIVE_TRIGGER_H
#define LIVE_TRIGGER_H

#include "device/device.h"
#include "live/live.h"

struct trigger {
	uint32_t roles;	     /* of all probes */
	bool needs_wrap;     /* the hardware must run before the trigger fires */
	bool stops_by_time;  /* --from in a window that wraps, and nothing says where to stop */
	uint64_t explain_at; /* when to say what the capture waits for; 0 before the first wait */
	GArray *probes;	     /* struct trigger_probe */
	const struct selection *selection;
};

/* Finds the functions that @selection names. It leaves *@result alone if none is to be probed. */
int trigger_resolve(struct trigger **result, const struct live_options *options,
		    struct selection *selection, const char *symfs);
/* @trigger may be NULL. */
void trigger_free(struct trigger *trigger);

/* On a device that has its targets. @pid is the workload's, or 0. */
int trigger_place(const struct live_options *options, struct device *device, pid_t pid);
/* Says what a capture waits for, if no call has ended yet. */
void trigger_explain_wait(const struct trigger *trigger, const struct htmtap_triggers *triggers);
/* Warns of what never came, and of calls that have no time. */
void trigger_explain(const struct trigger *trigger, const struct htmtap_triggers *triggers);

#endif
