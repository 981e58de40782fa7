/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_USER_PROBES_H
#define HTMTAP_USER_PROBES_H

#include "uprobe_sites.h"

struct htmtap_user_probes {
	struct htmtap_uprobe_sites sites;
	struct htmtap_copies copies;
	atomic_t entries; /* traps at the entries of functions */
};

#ifdef CONFIG_UPROBES

void htmtap_user_probes_init(struct htmtap_user_probes *probes, struct htmtap_trigger *trigger);
int htmtap_user_probes_add(struct htmtap_user_probes *probes, const struct htmtap_probe *request);
/* The trigger is disarmed. When this returns, none of their handlers runs. */
void htmtap_user_probes_remove(struct htmtap_user_probes *probes);
/* They are removed, and the trigger ends no more calls. */
void htmtap_user_probes_release(struct htmtap_user_probes *probes);

#else

static inline void htmtap_user_probes_init(struct htmtap_user_probes *probes,
					   struct htmtap_trigger *trigger)
{
}

static inline int htmtap_user_probes_add(struct htmtap_user_probes *probes,
					 const struct htmtap_probe *request)
{
	return -EOPNOTSUPP;
}

static inline void htmtap_user_probes_remove(struct htmtap_user_probes *probes)
{
}

static inline void htmtap_user_probes_release(struct htmtap_user_probes *probes)
{
}

#endif
#endif
