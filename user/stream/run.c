// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/run.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"
#include "stream/disasm.h"

/* A triggered window has a few hundred sites. CPython has a few 100,000, which want huge pages. */
#define FIRST_BLOCK ((size_t)64 << 10)
#define LAST_SMALL_BLOCK ((size_t)256 << 10)
#define LARGE_BLOCK ((size_t)8 << 20)
#define RUN_ALIGNMENT 64
#define NUMBERS_AT_ONCE 256

/* What sibling tables have together */
struct siblings {
	GMutex lock;
	GSList *blocks;
	atomic_uint site_numbers;
	atomic_uint run_numbers;
};

struct arena {
	char *free;
	size_t left;
	size_t block_size;
};

struct run_table {
	struct siblings *siblings; /* a reference */
	/* Apart, because every visit reads its run, few read the sites, and fewer their names. */
	struct arena names;
	const struct code_names *last_names[2]; /* without a target_sym, and with one */
	struct arena sites;
	struct arena runs;
	struct arena programs;
	uint32_t next_site;
	uint32_t next_run;
	GMutex lock; /* for the disassembler */
	struct disasm *disasm;
};

static G_GNUC_NO_INLINE void arena_grow(struct arena *arena, struct siblings *owner)
{
	arena->block_size = arena->block_size < LAST_SMALL_BLOCK
				    ? MAX(4 * arena->block_size, FIRST_BLOCK)
				    : LARGE_BLOCK;
	arena->left = arena->block_size;
	arena->free = array_renew(NULL, 0, &arena->left);
	g_mutex_lock(&owner->lock);
	owner->blocks = g_slist_prepend(owner->blocks, arena->free);
	g_mutex_unlock(&owner->lock);
}

static inline void *table_alloc(struct run_table *table, struct arena *arena, size_t size,
				size_t alignment)
{
	size_t skipped;

	if (htmtap_unlikely(size + alignment > arena->left))
		arena_grow(arena, table->siblings);
	skipped = -(uintptr_t)arena->free & (alignment - 1);
	arena->left -= skipped + size;
	arena->free += skipped + size;
	return arena->free - size;
}

struct run_table *run_table_new(const struct run_table *sibling)
{
	struct run_table *table = g_atomic_rc_box_new0(struct run_table);

	table->siblings = sibling ? g_atomic_rc_box_acquire(sibling->siblings)
				  : g_atomic_rc_box_new0(struct siblings);
	return table;
}

struct run_table *run_table_ref(struct run_table *table)
{
	return g_atomic_rc_box_acquire(table);
}

bool run_tables_are_siblings(const struct run_table *one, const struct run_table *other)
{
	return one->siblings == other->siblings;
}

static void siblings_release(void *data)
{
	struct siblings *siblings = data;

	g_slist_free_full(siblings->blocks, array_free);
	g_mutex_clear(&siblings->lock);
}

static void run_table_clear(void *data)
{
	struct run_table *table = data;

	g_atomic_rc_box_release_full(table->siblings, siblings_release);
	disasm_free(table->disasm);
	g_mutex_clear(&table->lock);
}

void run_table_unref(struct run_table *table)
{
	if (table)
		g_atomic_rc_box_release_full(table, run_table_clear);
}

static uint32_t number_take(uint32_t *next, atomic_uint *taken)
{
	if (htmtap_unlikely(*next % NUMBERS_AT_ONCE == 0))
		*next = atomic_fetch_add(taken, NUMBERS_AT_ONCE);
	return (*next)++;
}

struct site *run_table_add_site(struct run_table *table)
{
	struct site *site = table_alloc(table, &table->sites, sizeof(*site), sizeof(void *));

	site->number = number_take(&table->next_site, &table->siblings->site_numbers);
	return site;
}

struct run *run_table_add_run(struct run_table *table, unsigned int length)
{
	struct run *run = table_alloc(table, &table->runs, sizeof(*run) + length * sizeof(void *),
				      RUN_ALIGNMENT);

	run->number = number_take(&table->next_run, &table->siblings->run_numbers);
	run->length = length;
	return run;
}

void *run_table_alloc_program(struct run_table *table, size_t size)
{
	return table_alloc(table, &table->programs, size, 8);
}

const struct code_names *run_table_add_names(struct run_table *table,
					     const struct code_names *names)
{
	const struct code_names **last = &table->last_names[names->target_sym != NULL];

	if (!*last || memcmp(*last, names, sizeof(*names)) != 0)
		*last = memcpy(table_alloc(table, &table->names, sizeof(*names), sizeof(void *)),
			       names, sizeof(*names));
	return *last;
}

void *run_table_alloc(struct run_table *table, size_t size)
{
	return table_alloc(table, &table->runs, size, sizeof(void *));
}

const char *run_table_disassemble(struct run_table *table, const struct htmtap_site *site)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);

	table->disasm = table->disasm ?: disasm_new();
	return disasm_spell(table->disasm, site);
}
