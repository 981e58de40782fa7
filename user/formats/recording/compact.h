/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording keeps of a batch. A worker makes it, and it waits for its chunk. */
#ifndef FORMATS_RECORDING_COMPACT_H
#define FORMATS_RECORDING_COMPACT_H

#include "formats/recording/code_table.h"
#include "formats/recording/columns.h"
#include "stream/sink.h"

struct compact_visit {
	struct written_run *run;
	uint32_t seq; /* from the batch's */
	bool fresh;   /* its run may have no number yet */
};

struct compact {
	struct product product;
	struct code_table *table; /* a reference */
	const struct task *task;
	uint64_t first_seq;
	unsigned int records;
	unsigned int untranslated; /* as in struct segment_item */
	bool named;

	unsigned int count;
	struct compact_visit *visits;
	uint64_t *cycles; /* by visit, or NULL */
	struct column_accesses accesses;
};

/* One worker's. All zeros is a new one. */
struct compactor {
	struct code_memo memo;
	struct compact_visit visits[BATCH_RECORDS];
	uint64_t cycles[BATCH_RECORDS];
	struct data_names names[BATCH_ADDRESSES + 1];
};

/* Of the selected records of @batch, with runs of @table */
struct compact *compact_new(struct compactor *compactor, struct code_table *table,
			    const struct batch *batch);
/* @compact may be NULL. */
void compact_free(struct compact *compact);
/* In the stream's order: makes its runs those of @table, and sees that they have numbers. */
void compact_number(struct compact *compact, struct code_table *table);

#endif
