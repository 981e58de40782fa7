/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One short window of one target, during which a loop puts marks into the trace. The thread that
 * starts and stops the window runs the loop itself, so it cannot miss the window.
 */
#ifndef DEVICE_TRIAL_H
#define DEVICE_TRIAL_H

#include "device/device.h"
#include "device/ring.h"

#define TRIAL_MARKS 1000

struct trial {
	struct htmtap_target target;
	int cpu;	  /* for the loop, or NO_CPU */
	uint64_t payload; /* of every mark */
	bool raw;
	/* These return false once they have seen enough. Either may be NULL. */
	bool (*take)(struct trial *trial, const struct htmtap_entry *entry);
	bool (*take_mark)(struct trial *trial, uint64_t payload, const struct htmtap_site *site);
	/* If set, it runs after the loop, and then another loop marks with payload + 1. */
	void (*pause)(struct trial *trial);

	struct device_error error; /* all zeros unless a request to the module failed */
};

/* Returns NULL, or cause and remedy, to be freed. */
char *trial_run(struct trial *trial);

#endif
