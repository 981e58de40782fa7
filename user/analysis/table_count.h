/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One worker's part in counting one table. */
#ifndef ANALYSIS_TABLE_COUNT_H
#define ANALYSIS_TABLE_COUNT_H

#include "analysis/table.h"

struct table_state;

/* A batch's selected records that have entries of addresses[] */
struct record_lists {
	struct record_ref accesses[BATCH_ADDRESSES + LIST_SLACK]; /* those with a data address */
	struct record_ref others[BATCH_ADDRESSES];		  /* marks, mostly */
	unsigned int access_count;
	unsigned int other_count;
};

/* Whether it needs those lists */
bool table_is_by_data(const struct table *table);
/* Whether it takes the sums of line_counts.h in place of the accesses */
bool table_is_by_line(const struct table *table);
/* Whether it takes accesses at all, and not only the other records that have data */
bool table_sees_accesses(const struct table *table);
/* Whether it takes a batch with `repeats` */
bool table_only_counts(const struct table *table);

struct table_state *table_state_new(struct table *table);
void table_state_free(struct table_state *state);

/* Each record is counted by exactly one of these three. */
void table_count_records(struct table_state *state, const struct batch *batch,
			 const struct record_lists *lists);
void table_count_lines(struct table_state *state, const struct batch *batch,
		       const struct record_ref *list, const uint64_t *repeats, unsigned int count);
void table_count_site(struct table_state *state, struct run_table *runs, const struct site *site,
		      uint64_t hits);

/* Adds what it has counted to the table. Every site that had records has been counted. */
void table_state_merge(struct table_state *state);

#endif
