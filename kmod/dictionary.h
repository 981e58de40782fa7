/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_DICTIONARY_H
#define HTMTAP_DICTIONARY_H

#include "capture.h"

#include <htmtap/run_table.h>

/* One worker's sites and runs, and how much BPF has been told of them and of their pages */
struct htmtap_dictionary {
	struct htmtap_table table;
	struct htmtap_emitter *emitter;
	struct htmtap_pages *pages; /* NULL unless asked for */
	u32 map_generation;	    /* with which BPF has translated the sites */
	u32 sites_emitted;
	u32 runs_emitted;
	void *scratch; /* for one payload */
};

/* @dictionary is all zeros. Destroy it after a failure too. */
int htmtap_dictionary_init(struct htmtap_dictionary *dictionary, struct htmtap_capture *capture,
			   struct htmtap_emitter *emitter);
void htmtap_dictionary_destroy(struct htmtap_dictionary *dictionary);

/* Before the first batch of each DUMP request */
void htmtap_dictionary_begin_dump(struct htmtap_dictionary *dictionary, u32 map_generation);
/* Returns false if the table cannot be given room for so many @batches. */
bool htmtap_dictionary_grow(struct htmtap_dictionary *dictionary, u32 batches);
/* Starts the numbers again, so batches that are not yet emitted lose their meaning. */
void htmtap_dictionary_clear(struct htmtap_dictionary *dictionary);

/* Emits @batch of that @target, after whatever is new of its sites, runs and pages. */
void htmtap_dictionary_emit(struct htmtap_dictionary *dictionary, unsigned int target,
			    const struct htmtap_batch *batch, u64 offset);

#endif
