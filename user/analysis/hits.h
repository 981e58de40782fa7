/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often each site was selected. It counts by run, and goes through the sites only at the end.
 */
#ifndef ANALYSIS_HITS_H
#define ANALYSIS_HITS_H

#include "stream/memo.h"

/* Embed it, zeroed but for take(). */
struct hits {
	/* Gets each site that has any, from hits_flush() */
	void (*take)(struct hits *hits, struct run_table *table, const struct site *site,
		     uint64_t count);
	struct memo runs;
	struct memo sites;
};

static inline bool hits_fit(const struct hits *hits, const struct batch *batch)
{
	return hits->runs.table == batch->table;
}

/* It flushes first unless they fit. */
void hits_add(struct hits *hits, const struct batch *batch);
void hits_flush(struct hits *hits);
void hits_release(struct hits *hits);

#endif
