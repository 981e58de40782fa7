// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/counter.h"

#include "analysis/line_counts.h"
#include "analysis/table_count.h"

struct counter_state {
	const struct counter *counter;
	struct table_state *tables[MAX_TABLES];
	struct hits hits;
	struct record_lists lists;
	struct line_counts lines;
};

static struct counter *counter_of(struct consumer *consumer)
{
	return container_of(consumer, struct counter, consumer);
}

static void counter_take_site(struct hits *hits, struct run_table *runs, const struct site *site,
			      uint64_t count)
{
	struct counter_state *state = container_of(hits, struct counter_state, hits);

	for (unsigned int i = 0; i < state->counter->table_count; i++)
		table_count_site(state->tables[i], runs, site, count);
}

static void counter_take_lines(struct line_counts *lines, const struct batch *batch,
			       const struct record_ref *list, const uint64_t *repeats,
			       unsigned int count)
{
	struct counter_state *state = container_of(lines, struct counter_state, lines);

	for (unsigned int i = 0; i < state->counter->table_count; i++)
		table_count_lines(state->tables[i], batch, list, repeats, count);
}

static void *counter_state_new(struct consumer *consumer)
{
	struct counter_state *state = g_new0(struct counter_state, 1);

	state->counter = counter_of(consumer);
	state->hits = (struct hits){ counter_take_site, &counter_of(consumer)->pool };
	state->lines.take = counter_take_lines;
	for (unsigned int i = 0; i < state->counter->table_count; i++)
		state->tables[i] = table_state_new(state->counter->tables[i]);
	return state;
}

static void counter_state_free(void *data)
{
	struct counter_state *state = data;

	for (unsigned int i = 0; i < state->counter->table_count; i++)
		table_state_free(state->tables[i]);
	hits_release(&state->hits);
	g_free(state);
}

/* Moves the records that have no address from the accesses to the others. */
static void lists_sift(struct record_lists *lists, const struct batch *batch)
{
	unsigned int count = 0;

	lists->other_count = 0;
	for (unsigned int i = 0, listed = lists->access_count; i < listed; i++) {
		struct record_ref ref = lists->accesses[i];

		if (htmtap_likely(batch->addresses[ref_data(ref)].known))
			lists->accesses[count++] = ref;
		else
			lists->others[lists->other_count++] = ref;
	}
	lists->access_count = count;
}

/* Gives the accesses to the lines, and lists what the tables have to see besides. */
static void counter_take_data(struct counter_state *state, const struct batch *batch)
{
	struct record_lists *lists = &state->lists;

	lists->access_count = lists->other_count = 0;
	if (batch->describer && !line_counts_add_all(&state->lines, batch))
		return;
	lists->access_count = batch_list(batch, WALK_WITH_DATA, lists->accesses);
	if (batch->describer || !state->counter->by_line ||
	    line_counts_add(&state->lines, batch, lists->accesses, lists->access_count))
		lists_sift(lists, batch);
}

static int counter_batch(struct consumer *consumer, void *data, const struct batch *batch)
{
	struct counter_state *state = data;

	hits_add(&state->hits, batch);
	if (!consumer->code_only)
		counter_take_data(state, batch);
	for (unsigned int i = 0; i < state->counter->table_count; i++)
		table_count_records(state->tables[i], batch, &state->lists);
	return 0;
}

static void counter_gather(struct consumer *consumer, void *state)
{
	hits_gather(&((struct counter_state *)state)->hits);
}

static void counter_merge(struct consumer *consumer, void *data)
{
	struct counter_state *state = data;

	hits_flush(&state->hits);
	if (state->counter->by_line)
		line_counts_flush(&state->lines);
	for (unsigned int i = 0; i < state->counter->table_count; i++)
		table_state_merge(state->tables[i]);
}

void counter_init(struct counter *counter)
{
	*counter = (struct counter){ {
		.code_only = true,
		.only_counts = true,
		.by_line = true,
		.state_new = counter_state_new,
		.state_free = counter_state_free,
		.batch = counter_batch,
		.gather = counter_gather,
		.merge = counter_merge,
	} };
}

struct table *counter_add(struct counter *counter, struct table *table)
{
	g_assert(counter->table_count < MAX_TABLES);
	counter->consumer.needs |= table_needs(table);
	counter->consumer.code_only &= !table_is_by_data(table);
	counter->consumer.only_counts &= table_only_counts(table);
	counter->consumer.by_line &= table_is_by_line(table) || !table_sees_accesses(table);
	counter->by_line |= table_is_by_line(table);
	return counter->tables[counter->table_count++] = table;
}

void counter_clear(struct counter *counter)
{
	for (unsigned int i = 0; i < counter->table_count; i++)
		table_clear(counter->tables[i]);
}

void counter_release(struct counter *counter)
{
	for (unsigned int i = 0; i < counter->table_count; i++)
		table_free(counter->tables[i]);
	hits_pool_release(&counter->pool);
}
