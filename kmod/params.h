/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_PARAMS_H
#define HTMTAP_PARAMS_H

#include <linux/types.h>

/* The module's parameters, within their limits. Each can change at any time. */
u32 htmtap_partition(void);
size_t htmtap_chunk_size(void);
unsigned int htmtap_busy_timeout_ms(void);
unsigned int htmtap_map_period_ms(void);

#endif
