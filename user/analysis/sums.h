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

/* For sums_find() */
size_t sums_learn(struct sums *sums, struct memo *rows, const struct batch *batch,
		  const struct record *rec);

/* The number of the row of @rec, which is added if it is new. @state is the worker's. */
HTMTAP_INLINE size_t sums_find(struct sums *sums, void *state, const struct batch *batch,
			       const struct record *rec)
{
	struct memo *rows = state;
	uint64_t row = rows->table == batch->table ? memo_get(rows, record_site(rec)->number) : 0;
	struct record copy;

	if (htmtap_likely(row))
		return row - 1;
	copy = *rec;
	return sums_learn(sums, rows, batch, &copy);
}

/* Until the next sums_find() */
static inline uint64_t *sums_of_row(const struct sums *sums, size_t row)
{
	return counts_values(&sums->table->sums, row);
}

/* Of all rows */
uint64_t sums_total(const struct sums *sums, unsigned int sum);

#endif
