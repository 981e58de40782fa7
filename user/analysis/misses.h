/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the whole stream through the cache model, and adds up what the selected records met. */
#ifndef ANALYSIS_MISSES_H
#define ANALYSIS_MISSES_H

#include "analysis/cache_model.h"
#include "analysis/sums.h"

enum {
	MISSES_ACCESSES,
	MISSES_LINES,
	MISSES_PAGES,
	MISSES_LEVEL, /* and so on, by enum cache_level */
	MISSES_SUMS = MISSES_LEVEL + LEVELS
};

struct misses {
	struct sums sums;
	struct model observer;
	struct cache_model model;
	/* What each row has touched. The key is the row and 64 lines or pages; each has a bit. */
	struct counts lines;
	struct counts pages;
	struct touch *recent;
	/* Of the batch at hand */
	struct page_finder finder;
	struct access_columns accesses;
	size_t rows[BATCH_RECORDS]; /* by visit, as sums_peek() has them */

	bool warm;
	uint64_t cold_starts;
	uint64_t next_seq;
	uint64_t unseen;     /* instructions that the input lacks, though it has no gap there */
	uint64_t unmodelled; /* selected samples and bus records */
};

/* Takes @table over. */
void misses_init(struct misses *misses, struct table *table, const struct cache_config *config);
void misses_release(struct misses *misses);

#endif
