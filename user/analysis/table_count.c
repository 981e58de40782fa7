// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/table_count.h"

#include <string.h>

#include "analysis/site_groups.h"
#include "stream/memo.h"

#define BIT(origin) (1U << (origin))
#define EVERY_RECORD (BIT(OF_BATCH) | BIT(OF_POSITION))
#define BY_DATA                                                                                    \
	(BIT(OF_ADDRESS) | BIT(OF_ACCESS) | BIT(OF_DATA_NAMES) | BIT(OF_VALUE) | BIT(OF_MARK))

#define NAME_WORDS (sizeof(struct data_names) / sizeof(uint64_t))
#define NAME_WORD(member) (offsetof(struct data_names, member) / sizeof(uint64_t))
#define FEW_NAMES 2
#define WAITING_SITES 2048

/*
 * A record's signature is a few raw words that decide its class, so fields are read only for a new
 * one. A table uses the shortest beginning of it that its columns allow.
 */
enum {
	SIGNATURE_ACCESS, /* the site's group, what is known of the address, and its partition */
	SIGNATURE_NAMES,  /* all words of struct data_names, or the few that the table shows */
	SIGNATURE_SECOND = SIGNATURE_NAMES + NAME_WORDS, /* or a payload */
	SIGNATURE_SOURCE,
	SIGNATURE_TASK,
	SIGNATURE_WINDOW,
	SIGNATURE_SITE, /* of the allocation */
	SIGNATURE_VALUE,
	SIGNATURE_WORDS
};

enum signature_size {
	SHORT,
	NAMED,
	VALUED, /* as that, with the two words of the value in place of names */
	WHOLE,
	SIGNATURE_SIZES
};

static const unsigned int signature_words[] = { SIGNATURE_NAMES, SIGNATURE_NAMES + FEW_NAMES,
						SIGNATURE_NAMES + 2, SIGNATURE_WORDS };

/* Counters of a signature */
enum {
	CLASS_PLUS_ONE, /* or NOT_COUNTED */
	FALLBACKS,	/* a bit for each fallback column that fills a word of the key */
	RECORDS,	/* if the key is the class alone */
	SIGNATURE_COUNTERS
};

#define NOT_COUNTED UINT64_MAX

struct table_state {
	struct table *table;
	bool needs_whole;
	bool by_line;
	const uint64_t *repeats;       /* of the list that is being counted, or NULL */
	unsigned int names[FEW_NAMES]; /* else their words */
	struct site_groups groups;
	bool by_site;		 /* records need their sites' groups */
	struct memo site_groups; /* plus 1 */
	struct counts signatures[SIGNATURE_SIZES];
	struct shards_writer rows;
	uint64_t (*values)[BATCH_RECORDS]; /* for each word of the key but the first */
	uint64_t *waiting; /* entries of `rows` for sites, with their groups in place of classes */
	unsigned int waiting_count;
	struct record_ref all[BATCH_RECORDS + LIST_SLACK];
};

static bool table_has_second_address(const struct table *table)
{
	for (unsigned int i = 0; i < table->width; i++)
		if (field_is_of_addr2(table->columns[i].field) ||
		    table->columns[i].field == FIELD_UNSTABLE)
			return true;
	return false;
}

/* A bit for each word of struct data_names that the table's columns depend on */
static unsigned int table_names(const struct table *table)
{
	static const unsigned int words[FIELD_COUNT] = {
		[FIELD_ADDR_SYM] = BIT(NAME_WORD(sym)),
		[FIELD_ADDR_TYPE] = BIT(NAME_WORD(type)),
		[FIELD_ADDR_OWNER] = BIT(NAME_WORD(owner)),
		[FIELD_ADDR_NODE] = BIT(NAME_WORD(node_plus_one)),
	};
	unsigned int names = 0;

	for (unsigned int i = 0; i < table->width; i++)
		if (field_info[table->columns[i].field].origin == OF_DATA_NAMES)
			names |= words[table->columns[i].field] ?: BIT(NAME_WORDS) - 1;
	return names;
}

struct table_state *table_state_new(struct table *table)
{
	struct table_state *state = g_new0(struct table_state, 1);
	unsigned int names = table_names(table);

	state->table = table;
	state->by_line = table_is_by_line(table);
	state->needs_whole = table->origins & (EVERY_RECORD | BIT(OF_MARK)) ||
			     (table->origins & BIT(OF_VALUE) && names) ||
			     table_has_second_address(table) ||
			     __builtin_popcount(names) > FEW_NAMES;
	state->names[0] = names ? g_bit_nth_lsf(names, -1) : 0;
	state->names[1] = g_bit_storage(names) - 1;
	site_groups_init(&state->groups, table);
	state->by_site = (table->scope != SCOPE_DATA && table->scope != SCOPE_ALL) ||
			 table->origins & BIT(OF_SITE) || (state->needs_whole && !state->by_line);
	for (unsigned int i = 0; i < SIGNATURE_SIZES; i++)
		counts_init(&state->signatures[i], signature_words[i], SIGNATURE_COUNTERS);
	shards_writer_init(&state->rows, &table->rows);
	state->values = g_malloc_n(table->key_words, sizeof(*state->values));
	state->waiting = g_new(uint64_t, (size_t)WAITING_SITES * (1 + table->key_words));
	return state;
}

void table_state_free(struct table_state *state)
{
	g_free(state->waiting);
	g_free(state->values);
	shards_writer_release(&state->rows);
	for (unsigned int i = 0; i < SIGNATURE_SIZES; i++)
		counts_release(&state->signatures[i]);
	memo_release(&state->site_groups);
	site_groups_release(&state->groups);
	g_free(state);
}

static bool scope_holds(enum scope scope, const struct htmtap_site *site, bool has_address)
{
	switch (scope) {
	case SCOPE_CODE:
		return site->type == HTMTAP_INSN || site->type == HTMTAP_SAMPLE;
	case SCOPE_DATA:
		return has_address;
	case SCOPE_BUS:
		return site->type == HTMTAP_BUS;
	case SCOPE_MARKS:
		return site->type == HTMTAP_MARK;
	default:
		return true;
	}
}

bool table_is_by_data(const struct table *table)
{
	return table->origins & BY_DATA || table->scope == SCOPE_DATA;
}

bool table_is_by_line(const struct table *table)
{
	static const bool of_line[FIELD_COUNT] = {
		[FIELD_ADDR_LP] = true,	   [FIELD_LINE] = true,	     [FIELD_PAGE] = true,
		[FIELD_PHYS_LINE] = true,  [FIELD_PHYS_PAGE] = true, [FIELD_ADDR_SYM] = true,
		[FIELD_ADDR_OWNER] = true, [FIELD_ADDR_NODE] = true,
	};

	for (unsigned int i = 0; i < table->width; i++)
		if (!of_line[table->columns[i].field])
			return false;
	return table->scope == SCOPE_DATA || table->scope == SCOPE_ALL;
}

bool table_sees_accesses(const struct table *table)
{
	return table_is_by_data(table) && table->scope != SCOPE_MARKS;
}

static bool table_is_by_batch(const struct table *table)
{
	return table->origins == BIT(OF_BATCH) && table->scope == SCOPE_ALL;
}

bool table_only_counts(const struct table *table)
{
	return table_is_by_batch(table) ||
	       !(table->origins & EVERY_RECORD || table_is_by_data(table));
}

static const struct batch no_batch;

/* The caller holds the table's lock. */
static uint64_t group_class(struct table_state *state, size_t group)
{
	struct table *table = state->table;

	return counts_find(&table->classes, counts_key(&state->groups.all, group),
			   1 + table->width);
}

static uint64_t *waiting_entry(const struct table_state *state, unsigned int index)
{
	return state->waiting + (size_t)index * (1 + state->table->key_words);
}

/* Their groups get their classes under one hold of the lock, and seldom come again. */
static void count_waiting_sites(struct table_state *state)
{
	struct table *table = state->table;

	/* A table whose sites never wait has its hits in the groups, so those must stay. */
	if (!state->waiting_count)
		return;
	g_mutex_lock(&table->lock);
	counts_prefetch(&table->classes, &state->groups.all);
	for (unsigned int i = 0; i < state->waiting_count; i++) {
		uint64_t *key = waiting_entry(state, i) + 1;
		uint64_t *counters = counts_values(&state->groups.all, key[0]);

		if (!counters[GROUP_CLASS_PLUS_ONE])
			counters[GROUP_CLASS_PLUS_ONE] = group_class(state, key[0]) + 1;
		key[0] = counters[GROUP_CLASS_PLUS_ONE] - 1;
	}
	g_mutex_unlock(&table->lock);
	for (unsigned int i = 0; i < state->waiting_count; i++)
		shards_queue(&state->rows, waiting_entry(state, i));
	state->waiting_count = 0;
	site_groups_clear(&state->groups);
}

static void count_site_in_key(struct table_state *state, size_t group, const struct site *site,
			      uint64_t hits)
{
	uint64_t *entry = waiting_entry(state, state->waiting_count++), *key = entry + 1;
	const struct table *table = state->table;
	struct record rec = site_record(site);

	entry[0] = hits;
	key[0] = group;
	for (unsigned int i = 0; i < table->width; i++)
		if (table->key_word[i])
			field_get(table->columns[i].field, &no_batch, &rec,
				  &key[table->key_word[i]]);
	if (state->waiting_count == WAITING_SITES)
		count_waiting_sites(state);
}

void table_count_site(struct table_state *state, struct run_table *runs, const struct site *site,
		      uint64_t hits)
{
	const struct table *table = state->table;
	size_t group;

	if (table->origins & EVERY_RECORD || (table->origins & BY_DATA && site->traced.parts) ||
	    !scope_holds(table->scope, &site->traced, false))
		return;
	group = site_groups_find(&state->groups, runs, site);
	if (table_is_by_site(table) && table->key_words > 1)
		count_site_in_key(state, group, site, hits);
	else
		counts_values(&state->groups.all, group)[GROUP_HITS] += hits;
}

static G_GNUC_NO_INLINE void signature_learn(struct table *table, const struct batch *batch,
					     struct record_ref ref, uint64_t *counters)
{
	struct record one = batch_record(batch, ref), *rec = &one;
	uint64_t class[1 + FIELD_COUNT];

	if (!scope_holds(table->scope, rec->site, rec->addr->known)) {
		counters[CLASS_PLUS_ONE] = NOT_COUNTED;
		return;
	}
	table_read_class(table, batch, rec, ~0U, class);
	for (unsigned int i = 0; i < table->width; i++)
		if (table->columns[i].fallback && table->key_word[i] && class[0] >> i & 1)
			counters[FALLBACKS] |= 1ULL << i;
	g_mutex_lock(&table->lock);
	counters[CLASS_PLUS_ONE] = counts_find(&table->classes, class, 1 + table->width) + 1;
	g_mutex_unlock(&table->lock);
}

HTMTAP_INLINE uint64_t address_signature(const struct htmtap_address *at)
{
	return (uint64_t)at->known << 32 | at->lp;
}

HTMTAP_INLINE void signature_read(struct table_state *state, const struct batch *batch,
				  const struct record *rec, enum signature_size size,
				  uint64_t *words)
{
	words[SIGNATURE_ACCESS] = address_signature(rec->addr);
	if (state->by_site) {
		const struct site *site = record_site(rec);
		uint64_t group =
			memo_get(&state->site_groups, site->number)
				?: memo_set(&state->site_groups, &site->number,
					    site_groups_find(&state->groups, batch->table, site) +
						    1);

		words[SIGNATURE_ACCESS] |= group << 40;
	}
	for (unsigned int i = 0; size == NAMED && i < FEW_NAMES; i++)
		memcpy(&words[SIGNATURE_NAMES + i], (const uint64_t *)rec->data + state->names[i],
		       sizeof(*words));
	if (size == WHOLE) {
		bool by_payload =
			state->table->origins & BIT(OF_MARK) && rec->site->type == HTMTAP_MARK;

		memcpy(&words[SIGNATURE_NAMES], rec->data, sizeof(struct data_names));
		words[SIGNATURE_SECOND] =
			by_payload ? record_payload(rec) : address_signature(record_addr2(rec));
		words[SIGNATURE_SOURCE] = (uintptr_t)batch->source;
		words[SIGNATURE_TASK] = (uintptr_t)batch->task;
		words[SIGNATURE_WINDOW] = 2ULL * batch->window + !batch->cycles;
	}
	if (size >= VALUED) {
		const struct access_value *value = record_value(batch, rec);

		words += size == WHOLE ? SIGNATURE_SITE : SIGNATURE_NAMES;
		words[0] = (uintptr_t)record_alloc_site(batch, rec);
		words[1] = 2ULL * value->certainty + !value->offset_plus_one;
	}
}

static G_GNUC_NO_INLINE void key_fall_back(const struct table *table, const struct batch *batch,
					   struct record_ref ref, uint64_t columns, uint64_t *key)
{
	struct record one = batch_record(batch, ref), *rec = &one;

	for (unsigned int i = 0; i < table->width; i++)
		if (columns >> i & 1)
			field_get(table->columns[i].field, batch, rec, &key[table->key_word[i]]);
}

/* Where the last three are constants, the loops over words unroll. */
HTMTAP_INLINE void count_listed(struct table_state *state, const struct batch *shared,
				const struct record_ref *list, unsigned int count, enum walk walk,
				enum signature_size size, unsigned int key_words)
{
	const struct batch batch = *shared;

	for (unsigned int i = 0; i < count; i++) {
		struct record rec = walk == WALK_WITH_DATA ? batch_access(&batch, list[i])
							   : batch_record(&batch, list[i]);
		uint64_t signature[SIGNATURE_WORDS], key[1 + FIELD_COUNT], *counters;
		uint64_t repeats = state->repeats ? state->repeats[i] : 1;

		signature_read(state, &batch, &rec, size, signature);
		counters = counts_at(&state->signatures[size], signature, signature_words[size]);
		if (htmtap_unlikely(!counters[CLASS_PLUS_ONE]))
			signature_learn(state->table, shared, list[i], counters);
		if (htmtap_unlikely(counters[CLASS_PLUS_ONE] == NOT_COUNTED))
			continue;
		if (key_words == 1) {
			counters[RECORDS] += repeats;
			continue;
		}
		key[0] = counters[CLASS_PLUS_ONE] - 1;
		for (unsigned int word = 1; word < key_words; word++)
			key[word] = state->values[word][i];
		if (htmtap_unlikely(counters[FALLBACKS]))
			key_fall_back(state->table, shared, list[i], counters[FALLBACKS], key);
		shards_add(&state->rows, key, key_words, repeats);
	}
}

HTMTAP_INLINE void count_sized(struct table_state *state, const struct batch *batch,
			       const struct record_ref *list, unsigned int count,
			       enum signature_size size)
{
	if (state->table->key_words == 1)
		count_listed(state, batch, list, count, WALK_WITH_DATA, size, 1);
	else if (state->table->key_words == 2)
		count_listed(state, batch, list, count, WALK_WITH_DATA, size, 2);
	else
		count_listed(state, batch, list, count, WALK_WITH_DATA, size,
			     state->table->key_words);
}

static void count_list(struct table_state *state, const struct batch *batch,
		       const struct record_ref *list, unsigned int count, enum walk walk)
{
	const struct table *table = state->table;

	if (state->by_site)
		memo_enter(&state->site_groups, batch);
	for (unsigned int i = 0; i < table->width; i++)
		if (table->key_word[i] && !table->columns[i].fallback)
			field_column(table->columns[i].field, batch, list, count, walk,
				     state->values[table->key_word[i]]);
	if (state->needs_whole)
		count_listed(state, batch, list, count, WALK_SELECTED, WHOLE, table->key_words);
	else if (table->origins & BIT(OF_VALUE))
		count_sized(state, batch, list, count, VALUED);
	else if (batch->data && table->origins & BIT(OF_DATA_NAMES))
		count_sized(state, batch, list, count, NAMED);
	else
		count_sized(state, batch, list, count, SHORT);
}

/* The table cannot tell the batch's records apart. */
static void count_batch(struct table_state *state, const struct batch *batch)
{
	uint64_t signature[SIGNATURE_WORDS] = { [SIGNATURE_SOURCE] = (uintptr_t)batch->source,
						[SIGNATURE_TASK] = (uintptr_t)batch->task,
						[SIGNATURE_WINDOW] = batch->window };
	uint64_t *counters = counts_at(&state->signatures[WHOLE], signature, SIGNATURE_WORDS);

	if (!counters[CLASS_PLUS_ONE])
		signature_learn(state->table, batch, (struct record_ref){}, counters);
	counters[RECORDS] += batch->selected;
}

void table_count_records(struct table_state *state, const struct batch *batch,
			 const struct record_lists *lists)
{
	const struct table *table = state->table;

	if (table_is_by_batch(table)) {
		count_batch(state, batch);
	} else if (table->origins & EVERY_RECORD) {
		count_list(state, batch, state->all, batch_list(batch, WALK_SELECTED, state->all),
			   WALK_SELECTED);
	} else if (table->origins & BY_DATA) {
		if (!state->by_line && table_sees_accesses(table))
			count_list(state, batch, lists->accesses, lists->access_count,
				   WALK_WITH_DATA);
		if (lists->other_count)
			count_list(state, batch, lists->others, lists->other_count, WALK_WITH_DATA);
	}
}

void table_count_lines(struct table_state *state, const struct batch *batch,
		       const struct record_ref *list, const uint64_t *repeats, unsigned int count)
{
	if (!state->by_line)
		return;
	state->repeats = repeats;
	count_list(state, batch, list, count, WALK_WITH_DATA);
	state->repeats = NULL;
}

static void merge_groups(struct table_state *state)
{
	struct table *table = state->table;
	uint64_t key[1 + FIELD_COUNT] = {};

	g_mutex_lock(&table->lock);
	counts_prefetch(&table->classes, &state->groups.all);
	for (size_t i = 0; i < state->groups.all.count; i++) {
		uint64_t hits = counts_values(&state->groups.all, i)[GROUP_HITS];

		if (!hits)
			continue;
		key[0] = group_class(state, i);
		shards_add(&state->rows, key, table->key_words, hits);
	}
	g_mutex_unlock(&table->lock);
	site_groups_clear(&state->groups);
	memo_clear(&state->site_groups);
}

static void merge_signatures(struct table_state *state, struct counts *signatures)
{
	for (size_t i = 0; i < signatures->count; i++) {
		const uint64_t *counters = counts_values(signatures, i);

		if (counters[RECORDS])
			shards_add(&state->rows, &(uint64_t){ counters[CLASS_PLUS_ONE] - 1 }, 1,
				   counters[RECORDS]);
	}
	counts_clear(signatures);
}

void table_state_merge(struct table_state *state)
{
	count_waiting_sites(state);
	merge_groups(state);
	for (unsigned int i = 0; i < SIGNATURE_SIZES; i++)
		merge_signatures(state, &state->signatures[i]);
	shards_flush(&state->rows);
}
