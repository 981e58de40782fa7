/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_ADMIN_H
#define HTMTAP_ADMIN_H

#include "hcall.h"

/* The requests of abi.h that need no capture. */
int htmtap_admin_query(struct htmtap_hcall_context *hv, struct htmtap_query *query);
int htmtap_admin_setup(struct htmtap_hcall_context *hv, const struct htmtap_setup *setup);
int htmtap_admin_reset(struct htmtap_hcall_context *hv, const struct htmtap_target *target);

#endif
