/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The base of a consumer that adds up several things for each row of a table. It is ordered, so
 * there is one set of sums, and a row keeps its number.
 */
#ifndef ANALYSIS_SUMS_H
#define ANALYSIS_SUMS_H

#include "analysis/table.h"
#include "stream/memo.h"

/* Embed it. */
struct sums {
	struct consumer consumer;
	struct table *table;
};

typedef int batch_fn(struct consumer *consumer, void *state, const struct batch *batch);

/* Takes @table over, and gives its rows the sums that @layout names. */
void sums_init(struct sums *sums, struct table *table, const struct sum_layout *layout,
	       batch_fn *batch);
void sums_release(struct sums *sums);

/* A worker's state, where the site alone decides the row */
struct sums_state {
	struct memo runs;  /* the row of all its sites plus 1, or SUMS_BY_SITE */
	struct memo sites; /* the row plus 1 */
};

#define SUMS_BY_SITE UINT64_MAX

/* For sums_find() */
size_t sums_learn(struct sums *sums, struct sums_state *state, const struct batch *batch,
		  const struct record *rec);

/* The row of every record of @run plus 1, or 0 if there is none or it is not known yet */
HTMTAP_INLINE size_t sums_peek(const struct sums_state *state, const struct batch *batch,
			       const struct run *run)
{
	uint64_t row = state->runs.table == batch->table ? memo_get(&state->runs, run->number) : 0;

	return row == SUMS_BY_SITE ? 0 : row;
}

/* The number of the row of @rec, which is added if it is new */
HTMTAP_INLINE size_t sums_find(struct sums *sums, struct sums_state *state,
			       const struct batch *batch, const struct record *rec)
{
	uint64_t row = sums_peek(state, batch, rec->visit->run);
	struct record copy;

	if (!row && state->sites.table == batch->table)
		row = memo_get(&state->sites, record_site(rec)->number);
	if (htmtap_likely(row))
		return row - 1;
	copy = *rec;
	return sums_learn(sums, state, batch, &copy);
}

/* Until the next sums_find() */
static inline uint64_t *sums_of_row(const struct sums *sums, size_t row)
{
	return counts_values(&sums->table->sums, row);
}

/* Of all rows */
uint64_t sums_total(const struct sums *sums, unsigned int sum);

#endif
