/* SPDX-License-Identifier: MIT */
/* One entry of the partition memory map. */
#ifndef HTMTAP_RANGE_H
#define HTMTAP_RANGE_H

#include "types.h"

#define HTMTAP_RANGE_BITS 20
#define HTMTAP_MAX_RANGES (1U << HTMTAP_RANGE_BITS)
#define HTMTAP_NO_LP 0xffffffffU

struct htmtap_range {
	__u64 phys; /* phys + size is at most 2^63 */
	__u64 size;
	__u64 logical;
	__u32 lp;
	__u8 tier;
	__u8 type;
	__u16 known; /* HTMTAP_HAS_LOGICAL, HTMTAP_UNSTABLE, or 0 where no partition has it */
};

#endif
