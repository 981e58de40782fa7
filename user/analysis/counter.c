// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/counter.h"

#include <string.h>

#include "analysis/hits.h"
#include "analysis/table_count.h"

#define LINE_SLOT_BITS 11

struct counter_state {
	const struct counter *counter;
	struct table_state *tables[MAX_TABLES];
	struct hits hits;
	struct record_lists lists;
	uint16_t line_slots[1 << LINE_SLOT_BITS]; /* by a hash: an index of lists.lines, plus 1 */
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

static void *counter_state_new(struct consumer *consumer)
{
	struct counter_state *state = g_new0(struct counter_state, 1);

	state->counter = counter_of(consumer);
	state->hits.take = counter_take_site;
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

static void lists_fill(struct record_lists *lists, const struct batch *batch)
{
	unsigned int listed = batch_list(batch, WALK_WITH_DATA, lists->accesses), count = 0;

	lists->other_count = 0;
	for (unsigned int i = 0; i < listed; i++) {
		struct record_ref ref = lists->accesses[i];

		if (htmtap_likely(batch->addresses[ref_data(ref)].known))
			lists->accesses[count++] = ref;
		else
			lists->others[lists->other_count++] = ref;
	}
	lists->access_count = count;
}

HTMTAP_INLINE bool lines_differ(const struct htmtap_address *addresses,
				const struct data_names *names, unsigned int one,
				unsigned int other)
{
	const struct htmtap_address *a = &addresses[one], *b = &addresses[other];
	uint64_t difference = ((a->phys ^ b->phys) | (a->logical ^ b->logical)) / CACHE_LINE |
			      (a->lp ^ b->lp) | (a->known ^ b->known);

	if (names)
		difference |= ((uintptr_t)names[one].sym ^ (uintptr_t)names[other].sym) |
			      ((uintptr_t)names[one].owner ^ (uintptr_t)names[other].owner) |
			      (names[one].node_plus_one ^ names[other].node_plus_one);
	return difference;
}

/* Two lines with one slot are listed again and again, which only costs time. */
static void lists_fold_lines(struct counter_state *state, const struct batch *batch)
{
	const struct htmtap_address *addresses = batch->addresses;
	const struct data_names *names = batch->data;
	struct record_lists *lists = &state->lists;
	unsigned int count = 0;

	memset(state->line_slots, 0, sizeof(state->line_slots));
	for (unsigned int i = 0, end = lists->access_count; i < end; i++) {
		unsigned int data = ref_data(lists->accesses[i]);
		uint64_t key = addresses[data].phys / CACHE_LINE +
			       (names ? (uintptr_t)names[data].sym : 0);
		uint16_t *slot = &state->line_slots[htmtap_hash(0, key) >> (64 - LINE_SLOT_BITS)];

		if (*slot &&
		    !lines_differ(addresses, names, data, ref_data(lists->lines[*slot - 1]))) {
			lists->repeats[*slot - 1]++;
			continue;
		}
		lists->lines[count] = lists->accesses[i];
		lists->repeats[count] = 1;
		*slot = ++count;
	}
	lists->line_count = count;
}

static int counter_batch(struct consumer *consumer, void *data, const struct batch *batch)
{
	struct counter_state *state = data;

	hits_add(&state->hits, batch);
	if (!consumer->code_only)
		lists_fill(&state->lists, batch);
	if (state->counter->by_line)
		lists_fold_lines(state, batch);
	for (unsigned int i = 0; i < state->counter->table_count; i++)
		table_count_records(state->tables[i], batch, &state->lists);
	return 0;
}

static void counter_merge(struct consumer *consumer, void *data)
{
	struct counter_state *state = data;

	hits_flush(&state->hits);
	for (unsigned int i = 0; i < state->counter->table_count; i++)
		table_state_merge(state->tables[i]);
}

void counter_init(struct counter *counter)
{
	*counter = (struct counter){ {
		.code_only = true,
		.only_counts = true,
		.state_new = counter_state_new,
		.state_free = counter_state_free,
		.batch = counter_batch,
		.merge = counter_merge,
	} };
}

struct table *counter_add(struct counter *counter, struct table *table)
{
	g_assert(counter->table_count < MAX_TABLES);
	counter->consumer.needs |= table_needs(table);
	counter->consumer.code_only &= !table_is_by_data(table);
	counter->consumer.only_counts &= table_only_counts(table);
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
}
