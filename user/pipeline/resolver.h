/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One worker's way from a source's numbers to the runs of a table. A site is translated, named and
 * put to the selection when it first comes, unless another worker offers it.
 */
#ifndef PIPELINE_RESOLVER_H
#define PIPELINE_RESOLVER_H

#include "pipeline/function.h"
#include "pipeline/selector.h"
#include "pipeline/shared_code.h"
#include "symbols/namer.h"

/* Pointers by a source's numbers */
struct numbered {
	const void **items;
	uint32_t capacity;
};

HTMTAP_INLINE const void *numbered_get(const struct numbered *numbered, uint32_t number)
{
	return htmtap_likely(number < numbered->capacity) ? numbered->items[number] : NULL;
}

#define REGION_SLOT_BITS 10
#define FRESH_RUNS 16

/* A run that is about to come for the first time */
struct fresh_run {
	uint32_t number;
	const struct run *offered; /* or NULL */
	struct traced_run given;   /* only if none is offered */
};

/* Visits in a row whose runs agree in resolver.part_flags */
struct resolved_part {
	unsigned int end; /* the index of the next visit */
	unsigned int selected;
	unsigned int records;
	unsigned int flags;
};

struct resolver {
	const struct stream *stream;
	struct selector *selector;   /* or NULL */
	struct functions *functions; /* NULL unless stacks are followed */
	bool stacks_need_names;	     /* so they are followed only where there are some */
	struct namer *namer;	     /* NULL until there is something to look up */

	struct code_exchange *exchange;

	struct run_table *table;
	struct shared_code *shared; /* or NULL */
	bool stale;		    /* the next batch needs another table */
	/* What the table holds for */
	uint64_t dictionary;
	uint64_t map_generation;
	bool named;
	struct numbered runs;
	struct numbered sites;
	struct htmtap_recent recent;
	struct fresh_run fresh[FRESH_RUNS]; /* of the batch, in their order */
	unsigned int fresh_count;
	unsigned int next_fresh;

	/* What follows from the names of the last site */
	struct code_names last_names;
	unsigned int last_matches;
	struct recent_region {
		const char *sym;
		const char *dso;
		uint64_t function;
		const struct function *region;
	} regions[1 << REGION_SLOT_BITS];
	struct visit visits[BATCH_RECORDS];
	uint64_t cycles[BATCH_RECORDS];
	uint32_t repeats[BATCH_RECORDS];
	struct resolved_part parts[BATCH_RECORDS];
	unsigned int part_count;
	unsigned int part_flags;
};

void resolver_release(struct resolver *resolver);

/*
 * Sets the table and the columns of @batch, whose epoch and thread are set, and lists the parts of
 * those. Returns how many records those are, which is all unless the dictionary has gone bad.
 */
unsigned int resolver_run(struct resolver *resolver, const struct traced *traced,
			  uint64_t map_generation, struct batch *batch);

/* Between the resolver's files */

/* Forgets what the source's numbers stand for. */
void resolver_unmap(struct resolver *resolver);
/* The run of visit @index, which is fresh. NULL if the dictionary is bad. */
const struct run *resolver_add_run(struct resolver *resolver, const struct traced *traced,
				   unsigned int index);

#endif
