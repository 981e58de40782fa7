/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The module's freezer, and how long a workload may run without filling the buffer. */
#ifndef LIVE_FREEZER_H
#define LIVE_FREEZER_H

#include "device/device.h"
#include "live/live.h"

#define TIMED_LOADS 1024

/* Returns -1 after a message, which names @option. */
int freezer_attach(struct device *device, const struct live_options *options, pid_t pid,
		   uint32_t flags, const char *option);

/* A rate is a share of the buffer per nanosecond. This is that of TIMED_LOADS in @ns. */
double loads_fill_rate(uint64_t ns, uint64_t buffer_size);
/* The time in which a core fills an eighth of the buffer at @rate, which may be 0 */
uint64_t safe_length_ns(double rate);

#endif
