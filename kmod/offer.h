/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_OFFER_H
#define HTMTAP_OFFER_H

#include "hcall.h"

/* Where a capture's events go, and what they have in common */
struct htmtap_outlet {
	struct htmtap_caller *caller;
	struct htmtap_event event;
};

/* Waits until BPF has accepted the payload, in as many slices as that takes. */
int htmtap_offer_at(struct htmtap_outlet *outlet, enum htmtap_event_kind kind, const void *payload,
		    size_t size, u64 offset);

static inline int htmtap_offer(struct htmtap_outlet *outlet, enum htmtap_event_kind kind,
			       const void *payload, size_t size)
{
	return htmtap_offer_at(outlet, kind, payload, size, 0);
}

#endif
