/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache lines that a record's data access reaches. */
#ifndef ANALYSIS_ACCESS_H
#define ANALYSIS_ACCESS_H

#include <htmtap/filter.h>

#include "stream/field.h"
#include "stream/footprint.h"

#define TRACE_PAGE 4096 /* the trace vouches for no more than this being contiguous */
#define ACCESS_LINES 2	/* no access is longer than a line */

/* The part of an access that lies in one line */
struct access_part {
	const struct htmtap_address *at; /* the record's address that has this page */
	uint64_t phys;
	uint64_t size; /* 0 if unknown */
};

static inline bool access_writes(const struct htmtap_facts *facts)
{
	return facts->op == HTMTAP_OP_STORE || facts->flags & HTMTAP_WRITES;
}

/* Returns how many parts there are. Hints and flushes move no data, and have none. */
HTMTAP_INLINE unsigned int access_split(const struct record *rec,
					struct access_part parts[ACCESS_LINES])
{
	const struct htmtap_facts *facts = &rec->site->facts;
	const struct htmtap_address *at = rec->addr;
	uint64_t phys = at->phys & htmtap_facts_reach(facts).mask;
	uint64_t size = facts->op == HTMTAP_OP_CACHE ? CACHE_LINE : facts->size;

	if (!(at->known & HTMTAP_HAS_PHYS) ||
	    (facts->op == HTMTAP_OP_CACHE && !access_writes(facts)))
		return 0;
	parts[0] = (struct access_part){ at, phys, MIN(size, CACHE_LINE - phys % CACHE_LINE) };
	if (parts[0].size == size)
		return 1;
	phys += parts[0].size;
	if (phys % TRACE_PAGE == 0) {
		at = record_addr2(rec);
		phys = at->phys;
	}
	parts[1] = (struct access_part){ at, phys, size - parts[0].size };
	return at->known & HTMTAP_HAS_PHYS ? 2 : 1;
}

/* The record whose first address is at @data */
HTMTAP_INLINE struct record access_record(const struct batch *batch,
					  const struct access_columns *columns, unsigned int data)
{
	return visit_record(batch, &batch->visits[columns->visits[data]], columns->indexes[data]);
}

/* Whether access_split() would give it one part, and its site has the space of its run */
HTMTAP_INLINE bool access_is_plain(const struct htmtap_address *at, unsigned int span)
{
	return at->known & HTMTAP_HAS_PHYS && span - 1 < CACHE_LINE - at->phys % CACHE_LINE;
}

#endif
