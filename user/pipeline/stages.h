/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a worker does to each batch before the consumers get it: translate, select, name. Whatever
 * depends on the site alone is done when the site first comes.
 */
#ifndef PIPELINE_STAGES_H
#define PIPELINE_STAGES_H

#include <htmtap/map.h>

#include "pipeline/selector.h"
#include "symbols/disasm.h"
#include "symbols/namer.h"

struct stages {
	struct worker *worker;
	uint8_t *site_states;
	unsigned int run_states; /* all that the sites of the last run have between them */
	bool stale;		 /* the last run found that it must forget before the next */
	uint64_t map_generation;
	struct htmtap_recent recent;
	bool named;	     /* the consumers last got batches with names */
	struct namer *namer; /* these are NULL until they are needed */
	struct code_names *names;
	struct disasm *disasm;
	const char **spellings;
	struct selector_state *selector; /* or NULL */
	uint16_t *verdicts;
};

/* The records that stages_run() has taken, and not returned */
struct dropped {
	unsigned int count;
	bool are_probes; /* so they are for no later stage to see */
};

void stages_init(struct stages *stages, struct worker *worker, struct selector *selector);
void stages_release(struct stages *stages);

/* Forgets all that it has worked out for sites. The consumers have merged. */
void stages_forget(struct stages *stages);
/* The same, for when the sites themselves are gone. */
void stages_forget_sites(struct stages *stages);

/* Goes on with @batch, at @epoch of the pages. False if it must first forget. */
bool stages_advance(struct stages *stages, const struct batch *batch, uint64_t map_generation,
		    uint64_t epoch);
/* Gives the data addresses their logical ones. False if any stays without. */
bool stages_translate(struct stages *stages, const struct batch *batch);

/*
 * Takes records off the front of @batch, and returns those that are selected, with their names: at
 * most @limit. Records are left in @batch behind the limit, where the task's own give way to
 * others', or if it has become stale.
 */
struct batch stages_run(struct stages *stages, struct batch *batch, uint64_t limit,
			struct dropped *dropped);

/* How many of @batch's records have an address without a logical one */
unsigned int stages_count_untranslated(const struct stages *stages, const struct batch *batch,
				       bool data_translated);

#endif
