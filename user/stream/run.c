// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/run.h"

#include <string.h>

#include "base/memory.h"
#include "stream/disasm.h"

/* A triggered window has a few hundred sites. CPython has a few 100,000, which want huge pages. */
#define FIRST_BLOCK ((size_t)64 << 10)
#define LAST_SMALL_BLOCK ((size_t)256 << 10)
#define LARGE_BLOCK ((size_t)8 << 20)
#define RUN_ALIGNMENT 64

struct arena {
	GSList *blocks;
	char *free;
	size_t left;
	size_t block_size;
};

struct run_table {
	/* Apart, because every visit reads its run, few read the sites, and fewer their names. */
	struct arena names;
	const struct code_names *last_names[2]; /* without a target_sym, and with one */
	struct arena sites;
	struct arena runs;
	struct arena programs;
	uint32_t site_count;
	uint32_t run_count;
	GMutex lock; /* for the disassembler */
	struct disasm *disasm;
};

static G_GNUC_NO_INLINE void arena_grow(struct arena *arena)
{
	bool is_small = arena->block_size < LAST_SMALL_BLOCK;

	arena->block_size = is_small ? MAX(4 * arena->block_size, FIRST_BLOCK) : LARGE_BLOCK;
	arena->left = arena->block_size;
	arena->free = table_malloc0(arena->left + (is_small ? 0 : HUGE_PAGE));
	arena->blocks = g_slist_prepend(arena->blocks, arena->free);
	arena->free += is_small ? 0 : -(uintptr_t)arena->free % HUGE_PAGE;
}

static inline void *arena_alloc(struct arena *arena, size_t size, size_t alignment)
{
	size_t skipped;

	if (htmtap_unlikely(size + alignment > arena->left))
		arena_grow(arena);
	skipped = -(uintptr_t)arena->free & (alignment - 1);
	arena->left -= skipped + size;
	arena->free += skipped + size;
	return arena->free - size;
}

struct run_table *run_table_new(void)
{
	return g_atomic_rc_box_new0(struct run_table);
}

struct run_table *run_table_ref(struct run_table *table)
{
	return g_atomic_rc_box_acquire(table);
}

static void run_table_clear(void *data)
{
	struct run_table *table = data;

	g_slist_free_full(table->names.blocks, g_free);
	g_slist_free_full(table->sites.blocks, g_free);
	g_slist_free_full(table->runs.blocks, g_free);
	g_slist_free_full(table->programs.blocks, g_free);
	disasm_free(table->disasm);
	g_mutex_clear(&table->lock);
}

void run_table_unref(struct run_table *table)
{
	if (table)
		g_atomic_rc_box_release_full(table, run_table_clear);
}

struct site *run_table_add_site(struct run_table *table)
{
	struct site *site = arena_alloc(&table->sites, sizeof(*site), sizeof(void *));

	site->number = table->site_count++;
	return site;
}

struct run *run_table_add_run(struct run_table *table, unsigned int length)
{
	struct run *run =
		arena_alloc(&table->runs, sizeof(*run) + length * sizeof(void *), RUN_ALIGNMENT);

	run->number = table->run_count++;
	run->length = length;
	return run;
}

void *run_table_alloc_program(struct run_table *table, size_t size)
{
	return arena_alloc(&table->programs, size, 8);
}

const struct code_names *run_table_add_names(struct run_table *table,
					     const struct code_names *names)
{
	const struct code_names **last = &table->last_names[names->target_sym != NULL];

	if (!*last || memcmp(*last, names, sizeof(*names)) != 0)
		*last = memcpy(arena_alloc(&table->names, sizeof(*names), sizeof(void *)), names,
			       sizeof(*names));
	return *last;
}

void *run_table_alloc(struct run_table *table, size_t size)
{
	return arena_alloc(&table->runs, size, sizeof(void *));
}

const char *run_table_disassemble(struct run_table *table, const struct htmtap_site *site)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&table->lock);

	table->disasm = table->disasm ?: disasm_new();
	return disasm_spell(table->disasm, site);
}
