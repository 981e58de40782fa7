// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells BPF what a batch's numbers stand for, once for each. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "dictionary.h"
#include "pages.h"

#define FIRST_SITES (1U << 15)
#define EVENT_SITES (u32)(HTMTAP_MAX_PAYLOAD / sizeof(struct htmtap_site))
#define EVENT_MEMBERS (HTMTAP_MAX_PAYLOAD / sizeof(u32))

int htmtap_dictionary_init(struct htmtap_dictionary *dictionary, struct htmtap_capture *capture,
			   struct htmtap_emitter *emitter)
{
	void *memory = kvzalloc(htmtap_table_size(FIRST_SITES), GFP_KERNEL);

	if (!memory)
		return -ENOMEM;
	htmtap_table_init(&dictionary->table, memory, FIRST_SITES);
	dictionary->emitter = emitter;
	if (capture->claim.flags & HTMTAP_CLAIM_PAGES) {
		dictionary->pages = htmtap_pages_new(capture, emitter);
		if (!dictionary->pages)
			return -ENOMEM;
	}
	dictionary->scratch = kvmalloc(HTMTAP_MAX_PAYLOAD, GFP_KERNEL);
	return dictionary->scratch ? 0 : -ENOMEM;
}

void htmtap_dictionary_destroy(struct htmtap_dictionary *dictionary)
{
	kvfree(dictionary->scratch);
	htmtap_pages_free(dictionary->pages);
	kvfree(dictionary->table.sites);
}

void htmtap_dictionary_clear(struct htmtap_dictionary *dictionary)
{
	if (dictionary->pages)
		htmtap_pages_forget(dictionary->pages, &dictionary->table);
	htmtap_table_clear(&dictionary->table);
	dictionary->sites_emitted = dictionary->runs_emitted = 0;
}

/* Windows mostly run the same code, so the sites stay for as long as their translation holds. */
void htmtap_dictionary_begin_dump(struct htmtap_dictionary *dictionary, u32 map_generation)
{
	if (dictionary->map_generation != map_generation)
		htmtap_dictionary_clear(dictionary);
	else if (dictionary->pages)
		htmtap_pages_forget(dictionary->pages, &dictionary->table);
	dictionary->map_generation = map_generation;
}

bool htmtap_dictionary_grow(struct htmtap_dictionary *dictionary, u32 batches)
{
	struct htmtap_table *table = &dictionary->table;

	while (!htmtap_table_fits(table, batches)) {
		u32 capacity = 2 * table->capacity;
		void *old = table->sites, *memory;

		if (capacity > HTMTAP_MAX_SITES)
			return false;
		memory = kvzalloc(htmtap_table_size(capacity), GFP_KERNEL | __GFP_NOWARN);
		if (!memory)
			return false;
		htmtap_table_move(table, memory, capacity);
		kvfree(old);
	}
	return true;
}

static void dictionary_emit_sites(struct htmtap_dictionary *dictionary)
{
	u32 first = dictionary->sites_emitted;
	u32 count = min(dictionary->table.site_count - first, EVENT_SITES);

	if (!htmtap_emit_at(dictionary->emitter, HTMTAP_EVENT_SITES,
			    dictionary->table.sites + first, count * sizeof(struct htmtap_site),
			    first))
		dictionary->sites_emitted += count;
}

static void dictionary_emit_runs(struct htmtap_dictionary *dictionary)
{
	const struct htmtap_table *table = &dictionary->table;
	u32 run = dictionary->runs_emitted, count = 0, *members = dictionary->scratch;

	for (; run < table->run_count && count + HTMTAP_RUN_SITES <= EVENT_MEMBERS; run++) {
		memcpy(members + count, htmtap_run_sites(table, run),
		       table->runs[run].length * sizeof(*members));
		count += table->runs[run].length;
		members[count - 1] |= HTMTAP_RUN_END;
	}
	if (!htmtap_emit_at(dictionary->emitter, HTMTAP_EVENT_RUNS, members,
			    count * sizeof(*members), dictionary->runs_emitted))
		dictionary->runs_emitted = run;
}

void htmtap_dictionary_emit(struct htmtap_dictionary *dictionary, unsigned int target,
			    const struct htmtap_batch *batch, u64 offset)
{
	const struct htmtap_table *table = &dictionary->table;
	struct htmtap_emitter *emitter = dictionary->emitter;

	while (!emitter->error && dictionary->sites_emitted < table->site_count)
		dictionary_emit_sites(dictionary);
	while (!emitter->error && dictionary->runs_emitted < table->run_count)
		dictionary_emit_runs(dictionary);
	if (!emitter->error && dictionary->pages)
		htmtap_pages_emit(dictionary->pages, target, table, &batch->visits);
	htmtap_emit_batch(emitter, batch, offset, table, dictionary->scratch);
}
