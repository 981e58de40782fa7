/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The probes of one function of a trigger. */
#ifndef LIVE_TRIGGER_PROBE_H
#define LIVE_TRIGGER_PROBE_H

#include "device/device.h"
#include "live/probe_sites.h"
#include "symbols/entries.h"

struct trigger_probe {
	struct function_entry entry;
	uint32_t roles;
	const char *option;
	struct probe_sites sites; /* of a user function */
};

/* Sets the sites, or refuses with the reason. @timed says that calls need their times. */
int trigger_probe_plan(struct trigger_probe *probe, bool timed);
int trigger_probe_place(const struct trigger_probe *probe, struct device *device);

#endif
