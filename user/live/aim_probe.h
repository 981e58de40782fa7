/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The probes of one function that a capture is aimed at. */
#ifndef LIVE_AIM_PROBE_H
#define LIVE_AIM_PROBE_H

#include "device/device.h"
#include "live/probe_sites.h"
#include "symbols/entries.h"

struct aim_probe {
	struct function_entry entry;
	uint32_t roles;
	const char *option;
	struct probe_sites sites; /* of a user function */
};

/* Sets the sites, or refuses with the reason. @timed says that calls need their times. */
int aim_probe_plan(struct aim_probe *probe, bool timed);
int aim_probe_place(const struct aim_probe *probe, struct device *device);

#endif
