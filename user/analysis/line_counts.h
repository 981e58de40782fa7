/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds up accesses by their cache line and its names. A program comes back to the same few lines,
 * so the tables that tell no more apart see one access for many.
 */
#ifndef ANALYSIS_LINE_COUNTS_H
#define ANALYSIS_LINE_COUNTS_H

#include "stream/batch.h"

#define LINE_SLOT_BITS 13
#define LINES_AT_ONCE 256

/* Embed it, zeroed but for take(). */
struct line_counts {
	/* Each of the @count records of @list stands for so many @repeats, and has no site. */
	void (*take)(struct line_counts *counts, const struct batch *batch,
		     const struct record_ref *list, const uint64_t *repeats, unsigned int count);
	/* All that an access needs which finds its line */
	struct line_slot {
		uint64_t key; /* the physical line, and below it what is known */
		const char *sym;
		uint64_t terms; /* the describer's that the line was described under, or 0 */
		uint64_t count;
	} slots[1 << LINE_SLOT_BITS];
	struct line_description {
		uint64_t logical;
		uint32_t lp;
		uint32_t known;
		const char *owner;
		uint64_t node_plus_one;
	} descriptions[1 << LINE_SLOT_BITS];
	struct htmtap_address evicted[LINES_AT_ONCE]; /* without effective addresses */
	struct data_names evicted_names[LINES_AT_ONCE];
	uint64_t evicted_counts[LINES_AT_ONCE];
	unsigned int evicted_count;
};

/* Adds the @count accesses of @list. True if it has left out some, which have no address. */
bool line_counts_add(struct line_counts *counts, const struct batch *batch,
		     const struct record_ref *list, unsigned int count);
/* The same for all accesses of a batch that has a describer */
bool line_counts_add_all(struct line_counts *counts, const struct batch *batch);
void line_counts_flush(struct line_counts *counts);

#endif
