/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Translates and names the data addresses of one worker's batches. Consumers that only count cache
 * lines come back to the same few, so for them that is put off until they ask.
 */
#ifndef PIPELINE_ACCESSES_H
#define PIPELINE_ACCESSES_H

#include "pipeline/resolver.h"

/* Zero it, and set the first two. */
struct accesses {
	struct resolver *resolver; /* which has just made the batch */
	struct data_names *data;   /* room for a batch's */
	bool by_bpf;		   /* the batch came translated */

	struct describer describer;
	struct description_basis {
		uint64_t map_generation;
		uint64_t names_generation;
		uint64_t window;
		uint64_t epoch;
	} basis;
	uint64_t changes; /* of that */
	bool by_user;
	bool has_untranslated; /* the last batch had such an address */
	struct record_ref list[BATCH_ADDRESSES + LIST_SLACK];
};

void accesses_translate(struct accesses *accesses, struct batch *batch);
/* Those of the selected records at least. They are translated. */
void accesses_name(struct accesses *accesses, struct batch *batch);

/* Gives @batch, which is all selected, a describer in place of those two. False if it cannot. */
bool accesses_put_off(struct accesses *accesses, struct batch *batch);
/* The consumers have had @batch. Takes its describer away, and lets the untranslated be counted. */
void accesses_catch_up(struct accesses *accesses, struct batch *batch);

#endif
