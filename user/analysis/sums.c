// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/sums.h"

static void *sums_state_new(struct consumer *consumer)
{
	return g_new0(struct sums_state, 1);
}

static void sums_state_free(void *data)
{
	struct sums_state *state = data;

	memo_release(&state->runs);
	memo_release(&state->sites);
	g_free(state);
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

static bool run_has_one_row(const struct table *table, const struct batch *batch,
			    const struct visit *visit)
{
	uint64_t classes[2][1 + FIELD_COUNT];

	for (unsigned int i = 0; i < visit->run->length; i++) {
		struct record rec = visit_record(batch, visit, i);

		table_read_class(table, batch, &rec, ~0U, classes[i > 0]);
		if (i &&
		    (table->key_words > 1 ||
		     memcmp(classes[0], classes[1], (1 + table->width) * sizeof(uint64_t)) != 0))
			return false;
	}
	return true;
}

size_t sums_learn(struct sums *sums, struct sums_state *state, const struct batch *batch,
		  const struct record *rec)
{
	size_t row = table_find_row(sums->table, batch, rec);
	const uint32_t *run = &rec->visit->run->number;

	if (!table_is_by_site(sums->table))
		return row;
	memo_enter(&state->runs, batch);
	memo_enter(&state->sites, batch);
	if (!memo_get(&state->runs, *run))
		memo_set(&state->runs, run,
			 run_has_one_row(sums->table, batch, rec->visit) ? row + 1 : SUMS_BY_SITE);
	if (memo_get(&state->runs, *run) == SUMS_BY_SITE)
		memo_set(&state->sites, &record_site(rec)->number, row + 1);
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
