/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often each site was selected. It counts by run, and looks at the sites only at the end. */
#ifndef ANALYSIS_HITS_H
#define ANALYSIS_HITS_H

#include "stream/memo.h"

/*
 * The workers of a recording meet the same sites. They add up their hits here, and then share the
 * work on the sums. All zeros is an empty one.
 */
struct hits_pool {
	GMutex lock;
	GQueue sums; /* one for each family of sibling tables */
};

/* Embed it, zeroed but for the first two. */
struct hits {
	/* Gets each site that has any. The sites of one @table come in a row. */
	void (*take)(struct hits *hits, struct run_table *table, const struct site *site,
		     uint64_t count);
	struct hits_pool *pool;
	struct memo runs;
	struct memo sites;
};

static inline bool hits_fit(const struct hits *hits, const struct batch *batch)
{
	return hits->runs.table == batch->table;
}

/* Unless they fit, take() first gets what it has. */
void hits_add(struct hits *hits, const struct batch *batch);
/* Moves what it has to the pool. */
void hits_gather(struct hits *hits);
/* The same, and then take() gets what is in the pool, but for what other threads take meanwhile. */
void hits_flush(struct hits *hits);
void hits_release(struct hits *hits);
void hits_pool_release(struct hits_pool *pool);

#endif
