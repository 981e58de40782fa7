/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_RESERVATION_H
#define HTMTAP_RESERVATION_H

#include <linux/list.h>

#include "hcall.h"

/* Targets that one descriptor has to itself */
struct htmtap_reservation {
	struct list_head node;
	const struct htmtap_target *targets;
	unsigned int count; /* 0 while nothing is held */
};

bool htmtap_target_valid(const struct htmtap_target *target);

/* All or none. @targets must last until htmtap_reservation_drop(). */
int htmtap_reservation_take(struct htmtap_reservation *reservation,
			    const struct htmtap_target *targets, unsigned int count,
			    struct htmtap_hcall_context *hv);
void htmtap_reservation_drop(struct htmtap_reservation *reservation);

#endif
