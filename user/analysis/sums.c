// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/sums.h"

#include "analysis/table_count.h"

/* A worker's state is a memo of rows, plus 1, where the site alone decides the row. */
static void *sums_state_new(struct consumer *consumer)
{
	return g_new0(struct memo, 1);
}

static void sums_state_free(void *memo)
{
	memo_release(memo);
	g_free(memo);
}

static size_t table_find_row(struct table *table, const struct batch *batch,
			     const struct record *rec)
{
	uint64_t class[1 + FIELD_COUNT], key[1 + FIELD_COUNT] = {};

	table_read_class(table, batch, rec, ~0U, class);
	key[0] = counts_find(&table->classes, class, 1 + table->width);
	for (unsigned int i = 0; i < table->width; i++)
		if (table->key_word[i] && class[0] >> i & 1)
			field_get_interned(table->columns[i].field, batch, rec,
					   &key[table->key_word[i]]);
	return counts_find(&table->sums, key, table->key_words);
}

size_t sums_learn(struct sums *sums, struct memo *rows, const struct batch *batch,
		  const struct record *rec)
{
	size_t row = table_find_row(sums->table, batch, rec);

	if (sums->table->origins == 1U << OF_SITE) {
		memo_enter(rows, batch);
		memo_set(rows, &record_site(rec)->number, row + 1);
	}
	return row;
}

uint64_t sums_total(const struct sums *sums, unsigned int sum)
{
	uint64_t total = 0;

	for (size_t row = 0; row < sums->table->sums.count; row++)
		total += sums_of_row(sums, row)[sum];
	return total;
}

void sums_init(struct sums *sums, struct table *table, const struct sum_layout *layout,
	       batch_fn *batch)
{
	table->layout = layout;
	counts_init(&table->sums, table->key_words, layout->count);
	sums->table = table;
	sums->consumer = (struct consumer){
		.needs = table_needs(table),
		.ordered = true,
		.state_new = sums_state_new,
		.state_free = sums_state_free,
		.batch = batch,
	};
}

void sums_release(struct sums *sums)
{
	counts_release(&sums->table->sums);
	table_free(sums->table);
}
