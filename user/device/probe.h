/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which core a Linux CPU is. No call tells, so run marks there and see whose trace has them. */
#ifndef DEVICE_PROBE_H
#define DEVICE_PROBE_H

#include "device/survey.h"

struct probe_result {
	struct htmtap_target target;
	uint32_t lp; /* to which the map gives the loop's code, or HTMTAP_NO_LP */
};

/* Tries the survey's targets one by one, or all if it is blind. Returns 0, STOP or -1. */
int probe_cpu(const struct survey *cores, int cpu, struct probe_result *result);
/* Checks that @target still runs @cpu, and traces no other. Returns 0, STOP or -1. */
int probe_confirm(struct htmtap_target target, int cpu);

#endif
