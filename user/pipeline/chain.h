/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stages that a selection and a sink need, in order:
 *
 *	probes, catalog, --var, --from, model, merge, lookahead, judge, stacks, --inside, --at,
 *	--last, unmerge, delivery
 *
 * Where no record needs its frame, stacks only count, and come after the delivery with the merge.
 */
#ifndef PIPELINE_CHAIN_H
#define PIPELINE_CHAIN_H

#include "pipeline/function.h"
#include "pipeline/stage.h"
#include "stream/source.h"

struct chain {
	struct ledger ledger;
	struct functions *functions;
	struct stage *first;
	struct stage *last;
	/* These are NULL unless they are needed. */
	struct stage *catalog;
	struct stage *variables;
	struct stage *interval;
	struct stage *merge;
	struct stage *lookahead;
	struct stage *stacks;
	struct stage *values;
	struct stage *inside;

	unsigned int early; /* the consumers that the workers call */
	bool counts;	    /* the delivery does, and not the workers */
	bool takes_batches;
	bool takes_data;  /* their data names and cycles too */
	bool needs_names; /* so it takes only the batches that are `named` */
	bool sees_all;	  /* some stage needs the records that are not selected */
	bool only_notes;  /* nothing but the catalog needs records, so no excerpt is read */
};

/* What a stream of @selection into @sink needs, as sink.needs */
unsigned int chain_needs(const struct selection *selection, const struct sink *sink);

void chain_init(struct chain *chain, struct stream *stream, struct sink *sink,
		struct functions *functions);
/* Has each stage pass on what it holds. */
void chain_finish(struct chain *chain);
void chain_release(struct chain *chain);

#endif
