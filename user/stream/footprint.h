/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a run asks of the caches, in a few words. The sites say the same, but those of a real
 * program are too many to look at for each visit.
 */
#ifndef STREAM_FOOTPRINT_H
#define STREAM_FOOTPRINT_H

#include "stream/batch.h"

#define FOOTPRINT_GROUP 8
#define NO_LINE UINT64_MAX
/* A span is an access's size, or 1 if that is unknown; or else one of these. */
#define SPAN_NONE 0	   /* no instruction's access begins here */
#define SPAN_ODD UINT8_MAX /* ask its site */

struct footprint {
	uint64_t space;	       /* of its first site */
	const uint64_t *lines; /* a physical line or NO_LINE, for each of run.new_lines */
	struct footprint_group {
		uint8_t spans[FOOTPRINT_GROUP];
		uint8_t indexes[FOOTPRINT_GROUP]; /* of their sites */
	} groups[];				  /* for its entries of addresses[]; at least one */
};

/* Of a batch, by the index in addresses[] */
struct access_columns {
	uint8_t spans[BATCH_ADDRESSES + FOOTPRINT_GROUP];
	uint8_t indexes[BATCH_ADDRESSES + FOOTPRINT_GROUP];
	uint16_t visits[BATCH_ADDRESSES + FOOTPRINT_GROUP];
	uint64_t spaces[BATCH_RECORDS]; /* by visit */
};

/* Whose effective addresses @site uses: its partition, over a bit for the hypervisor */
static inline uint64_t site_space(const struct htmtap_site *site)
{
	if (site->mode == HTMTAP_MODE_HYPERVISOR)
		return (uint64_t)HTMTAP_NO_LP << 1 | 1;
	return (uint64_t)(site->ip.known & HTMTAP_HAS_LOGICAL ? site->ip.lp : HTMTAP_NO_LP) << 1;
}

/* It lasts as long as @table. */
const struct footprint *footprint_new(const struct run *run, struct run_table *table);

/* @batch has visits. With @only_selected, the accesses of other records get SPAN_NONE. */
void access_columns_fill(struct access_columns *columns, const struct batch *batch,
			 bool only_selected);

#endif
