// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/code_table.h"

#include "base/counts.h"

#define SHARD_BITS 6
#define FIRST_BLOCK ((size_t)4 << 10)
#define LARGEST_BLOCK ((size_t)128 << 10)
#define PAGE_SHIFT 12

enum entry_kind {
	ENTRY_NAMES,
	ENTRY_SITE,
	ENTRY_RUN,
	ENTRY_KINDS
};

/* The code of one page is in one shard, so a worker's look-ups stay close together. */
struct code_shard {
	GMutex lock;
	struct counts entries[ENTRY_KINDS]; /* from a hash to a pointer */
	GSList *blocks;
	size_t block_size;
	char *free;
	size_t left;
};

struct code_table {
	uint64_t dictionary;
	uint32_t site_numbers;
	uint32_t run_numbers;
	struct code_shard shards[1 << SHARD_BITS];
};

/* The room for any run */
union run_room {
	struct written_run run;
	char bytes[sizeof(struct written_run) + RUN_SITES * sizeof(void *)];
};

struct code_table *code_table_new(uint64_t dictionary)
{
	struct code_table *table = g_atomic_rc_box_new0(struct code_table);

	table->dictionary = dictionary;
	for (size_t i = 0; i < G_N_ELEMENTS(table->shards); i++)
		for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
			counts_init(&table->shards[i].entries[kind], 1, 1);
	return table;
}

struct code_table *code_table_ref(struct code_table *table)
{
	return g_atomic_rc_box_acquire(table);
}

static void code_table_release(void *data)
{
	struct code_table *table = data;

	for (size_t i = 0; i < G_N_ELEMENTS(table->shards); i++) {
		for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++)
			counts_release(&table->shards[i].entries[kind]);
		g_slist_free_full(table->shards[i].blocks, g_free);
		g_mutex_clear(&table->shards[i].lock);
	}
}

void code_table_unref(struct code_table *table)
{
	if (table)
		g_atomic_rc_box_release_full(table, code_table_release);
}

uint64_t code_table_dictionary(const struct code_table *table)
{
	return table->dictionary;
}

static struct code_shard *table_shard(struct code_table *table, uint64_t key)
{
	return &table->shards[htmtap_hash(0, key) >> (64 - SHARD_BITS)];
}

static void *shard_alloc(struct code_shard *shard, size_t size)
{
	if (size > shard->left) {
		shard->left = shard->block_size =
			CLAMP(2 * shard->block_size, FIRST_BLOCK, LARGEST_BLOCK);
		shard->free = g_malloc(shard->left);
		shard->blocks = g_slist_prepend(shard->blocks, shard->free);
	}
	shard->left -= size;
	shard->free += size;
	return shard->free - size;
}

HTMTAP_INLINE uint64_t word_at(const void *entry, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const char *)entry + offset, sizeof(word));
	return word;
}

/*
 * Returns the entry that has the words of @wanted from @start to @end, which is a copy of its @size
 * bytes if there was none. The first of those words tells how many there are.
 */
HTMTAP_INLINE void *shard_find(struct code_shard *shard, enum entry_kind kind, const void *wanted,
			       size_t start, size_t end, size_t size)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&shard->lock);
	uint64_t hash = 0;

#pragma GCC unroll 6
	for (size_t at = start; at < end; at += sizeof(uint64_t))
		hash = htmtap_hash(hash, word_at(wanted, at));
	for (;; hash++) {
		uint64_t *pointer = counts_at(&shard->entries[kind], &hash, 1);
		void *entry = (void *)(uintptr_t)*pointer;
		size_t at = start;

		if (!entry) {
			entry = memcpy(shard_alloc(shard, size), wanted, size);
			*pointer = (uintptr_t)entry;
			return entry;
		}
		while (at < end && word_at(entry, at) == word_at(wanted, at))
			at += sizeof(uint64_t);
		if (at == end)
			return entry;
	}
}

static const struct written_names *table_find_names(struct code_table *table,
						    const struct written_names *names)
{
	return shard_find(table_shard(table, names->sym_start), ENTRY_NAMES, names, 0,
			  sizeof(*names), sizeof(*names));
}

static struct written_site *table_find_site(struct code_table *table,
					    const struct written_site *site)
{
	return shard_find(table_shard(table, site->ea >> PAGE_SHIFT), ENTRY_SITE, site, 0,
			  offsetof(struct written_site, reach), sizeof(*site));
}

/* @run has its length and its sites. */
static struct written_run *table_find_run(struct code_table *table, struct written_run *run)
{
	size_t size = sizeof(*run) + run->length * sizeof(void *);

	run->number_plus_one = run->accesses = 0;
	for (unsigned int i = 0; i < run->length; i++)
		run->accesses += run->sites[i]->parts;
	return shard_find(table_shard(table, run->sites[0]->ea >> PAGE_SHIFT), ENTRY_RUN, run,
			  offsetof(struct written_run, length), size, size);
}

struct written_run *code_table_adopt(struct code_table *table, const struct written_run *run)
{
	union run_room room = { .run.length = run->length };

	for (unsigned int i = 0; i < run->length; i++) {
		struct written_site site = *run->sites[i];

		site.names = table_find_names(table, site.names);
		site.number_plus_one = 0;
		room.run.sites[i] = table_find_site(table, &site);
	}
	return table_find_run(table, &room.run);
}

void code_table_number(struct code_table *table, struct written_run *run)
{
	if (run->number_plus_one)
		return;
	run->number_plus_one = ++table->run_numbers;
	for (unsigned int i = 0; i < run->length; i++)
		if (!run->sites[i]->number_plus_one)
			run->sites[i]->number_plus_one = ++table->site_numbers;
}

uint32_t code_table_numbers(const struct code_table *table)
{
	return MAX(table->site_numbers, table->run_numbers);
}

void code_memo_release(struct code_memo *memo)
{
	memo_release(&memo->runs);
	memo_release(&memo->sites);
	code_table_unref(memo->table);
}

void code_memo_enter(struct code_memo *memo, struct code_table *table, const struct batch *batch)
{
	if (memo->table != table) {
		memo_clear(&memo->runs);
		memo_clear(&memo->sites);
		memo->last_names = NULL;
		code_table_unref(memo->table);
		memo->table = code_table_ref(table);
	}
	memo->named = batch->named;
	memo_enter(&memo->runs, batch);
	memo_enter(&memo->sites, batch);
}

static const struct written_names *memo_find_names(struct code_memo *memo, const struct site *site)
{
	const struct code_names *own = site->names;
	struct written_names names = {
		{ [STRING_SRCLINE] = own->srcline,
		  [STRING_TARGET_SYM] = own->target_sym,
		  [STRING_INLINED] = own->inlined,
		  [STRING_SYM] = own->sym,
		  [STRING_SRCFILE] = own->srcfile,
		  [STRING_DSO] = own->dso,
		  [STRING_LABEL] = own->label },
		own->aliases,
		own->srcsum,
		own->sym_start,
		own->dso_bias,
		site->traced.type == HTMTAP_INSN ? (struct htmtap_facts){} : site->traced.facts,
		own->has_dso_ip,
		memo->named,
	};

	if (!memo->last_names || memcmp(memo->last_names, &names, sizeof(names)) != 0)
		memo->last_names = table_find_names(memo->table, &names);
	return memo->last_names;
}

static uint32_t site_reach(const struct htmtap_site *site)
{
	struct htmtap_reach reach;

	if (!site->parts || site->type == HTMTAP_MARK)
		return 0;
	reach = htmtap_facts_reach(&site->facts);
	return reach.size << REACH_SIZE_SHIFT | site->facts.op | (~reach.mask ? REACH_ALIGNS : 0);
}

static struct written_site *memo_add_site(struct code_memo *memo, const struct site *site)
{
	const struct htmtap_site *traced = &site->traced;
	struct written_site *written = table_find_site(
		memo->table,
		&(struct written_site){
			.names = memo_find_names(memo, site),
			.ea = traced->ip.ea,
			.phys = traced->ip.phys,
			.insn = traced->insn,
			.target = traced->target,
			.flags = traced->flags & HTMTAP_SITE_FLAGS,
			.known = traced->ip.known & HTMTAP_TRACED,
			.type = traced->type,
			.mode = traced->mode,
			.parts = traced->parts,
			.walk_reads = traced->walk_reads,
			.reach = site_reach(traced),
			.lp = traced->ip.known & HTMTAP_HAS_LOGICAL ? traced->ip.lp : HTMTAP_NO_LP,
		});

	memo_set(&memo->sites, &site->number, (uintptr_t)written);
	return written;
}

struct written_run *code_memo_find(struct code_memo *memo, const struct run *run,
				   unsigned int first, unsigned int length)
{
	struct written_run *written;
	union run_room room;

	room.run.length = length;
	for (unsigned int i = 0; i < length; i++) {
		const struct site *site = run->sites[first + i];

		room.run.sites[i] = (void *)(uintptr_t)memo_get(&memo->sites, site->number)
					    ?: memo_add_site(memo, site);
	}
	written = table_find_run(memo->table, &room.run);
	if (length == run->length)
		memo_set(&memo->runs, &run->number, (uintptr_t)written);
	return written;
}
