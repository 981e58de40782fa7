/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_PROBES_H
#define HTMTAP_PROBES_H

#include "trigger.h"
#include "user_probes.h"

/* A capture's trigger, and the probes that report to it */
struct htmtap_probes {
	struct htmtap_trigger *trigger;
	struct htmtap_user_probes user;
	struct list_head kernel;
	struct list_head idlers;
	unsigned int count;
	bool removed;
};

/* The caller then sets the trigger's `cpus`. Returns an ERR_PTR(). */
struct htmtap_probes *htmtap_probes_new(const struct htmtap_aim *aim, struct htmtap_marker *marker);
/* @probes may be NULL. */
void htmtap_probes_free(struct htmtap_probes *probes);

/* The requests PROBE, ARM, DISARM and TRIGGERS. They fail with -EBADFD if @probes is NULL. */
int htmtap_probes_add(struct htmtap_probes *probes, const struct htmtap_probe *probe);
int htmtap_probes_arm(struct htmtap_probes *probes);
int htmtap_probes_remove(struct htmtap_probes *probes);
int htmtap_probes_state(struct htmtap_probes *probes, struct htmtap_triggers *state);

/* If @page is a probe's copy of a file's page, this makes it the file's. It needs no lock. */
void htmtap_probes_name_page(struct htmtap_probes *probes, struct htmtap_page *page);

#endif
