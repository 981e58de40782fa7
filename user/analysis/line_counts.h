/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds up accesses by their cache line and its names. A program comes back to the same few lines,
 * so the tables that tell no more apart see one access for many.
 */
#ifndef ANALYSIS_LINE_COUNTS_H
#define ANALYSIS_LINE_COUNTS_H

#include "stream/batch.h"

#define LINE_SLOT_BITS 12
#define LINES_AT_ONCE 256

/* Embed it, zeroed but for take(). */
struct line_counts {
	/* Each of the @count records of @list stands for so many @repeats, and has no site. */
	void (*take)(struct line_counts *counts, const struct batch *batch,
		     const struct record_ref *list, const uint64_t *repeats, unsigned int count);
	struct counted_line {
		struct htmtap_address line; /* without an effective address */
		const char *sym;
		const char *owner;
		uint64_t node_plus_one;
		uint64_t count;
	} slots[1 << LINE_SLOT_BITS], evicted[LINES_AT_ONCE];
	unsigned int evicted_count;
};

/* Adds the @count accesses of @list. True if it has left out some, which have no address. */
bool line_counts_add(struct line_counts *counts, const struct batch *batch,
		     const struct record_ref *list, unsigned int count);
void line_counts_flush(struct line_counts *counts);

#endif
