/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_MEMMAP_H
#define HTMTAP_MEMMAP_H

#include "hcall.h"

#include <htmtap/map.h>

/* The hypervisor's map at one time: every block, one after another */
struct htmtap_snapshot {
	u8 *data;
	size_t size;
	size_t capacity;
	bool known; /* its owner sets this, and taking other blocks than these clears it */
};

int htmtap_snapshot_take(struct htmtap_snapshot *snapshot, struct htmtap_hcall_context *hv);
bool htmtap_snapshot_equal(const struct htmtap_snapshot *a, const struct htmtap_snapshot *b);
void htmtap_snapshot_free(struct htmtap_snapshot *snapshot);

/* Free @map after a failure too. */
int htmtap_memmap_flatten(struct htmtap_map *map, const struct htmtap_snapshot *snapshot, u32 lp,
			  struct htmtap_hcall_context *hv);
/* Makes all in @map unstable that @other translates otherwise. */
int htmtap_memmap_narrow(struct htmtap_map *map, const struct htmtap_map *other,
			 struct htmtap_hcall_context *hv);
/* The flat map of a window, from the snapshots before and after it. */
int htmtap_memmap_build(struct htmtap_map *map, const struct htmtap_snapshot snapshots[2], u32 lp,
			struct htmtap_hcall_context *hv);
bool htmtap_memmap_equal(const struct htmtap_map *a, const struct htmtap_map *b);
void htmtap_memmap_free(struct htmtap_map *map);

#endif
