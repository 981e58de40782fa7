/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the stamps and the context marks of a core trace, without decoding it. */
#ifndef HTMTAP_RAW_SCAN_H
#define HTMTAP_RAW_SCAN_H

#include "context_reader.h"

#include <htmtap/abi.h>

enum htmtap_finding {
	HTMTAP_FOUND_NOTHING,
	HTMTAP_FOUND_START, /* these three are stamps */
	HTMTAP_FOUND_COMPLETE,
	HTMTAP_FOUND_DROP,
	HTMTAP_FOUND_LOAD, /* one that completes no such mark; its record is in `load` */
	HTMTAP_FOUND_MARK, /* of the window; it is in `context` */
	HTMTAP_FOUND_STALE,
};

/* Set contexts.nonce, and the rest to 0. */
struct htmtap_raw_scan {
	struct htmtap_context_reader contexts;
	enum htmtap_finding found; /* in the last word */
	struct htmtap_context context;
	enum htmtap_end end;
	bool said_full; /* by a stamp that no record has followed */
	bool marked;	/* it has seen one of the window's context marks */
	__u64 dropped;	/* records, by the stamps so far */
	bool has_drops;

	/* The record of a context mark's load: head, state, address and page */
	__u64 load[4];
	unsigned int load_words;
};

/* Stops behind the next finding. Returns how many bytes it used. */
size_t htmtap_raw_find(struct htmtap_raw_scan *scan, const __u8 *chunk, size_t size);
/* Stops at the trace's end, and sets `end`. Returns the size of @chunk without what follows. */
size_t htmtap_raw_scan(struct htmtap_raw_scan *scan, const __u8 *chunk, size_t size);

#endif
