// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a namer's view of the pages up to date. */
#include "symbols/namer_state.h"

#include <string.h>

struct namer *namer_new(struct symbols *symbols)
{
	struct namer *namer = g_new0(struct namer, 1);

	namer->sources = symbols_sources(symbols);
	namer->generation = namer->sources->generation;
	task_namer_init(&namer->by_task, namer->sources);
	namer->code_pages = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return namer;
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	g_hash_table_unref(namer->code_pages);
	task_namer_release(&namer->by_task);
	g_free(namer);
}

/* Returns false if a page that sites were named from now holds other code. */
static bool namer_update_code_pages(struct namer *namer)
{
	struct code_page *code;
	GHashTableIter pages;
	bool same = true;

	g_hash_table_iter_init(&pages, namer->code_pages);
	while (g_hash_table_iter_next(&pages, NULL, (void **)&code)) {
		struct page_description now = page_now(namer, code->page),
					*was = &code->description;

		/* now.since is 0 if the reader has gone back to before the page was described. */
		if (now.since == was->since || !now.since)
			continue;
		same &= !code->disputed && now.program == was->program && now.path == was->path &&
			now.file_offset == was->file_offset;
		*code = (struct code_page){ code->page, now };
	}
	return same;
}

bool namer_advance(struct namer *namer, uint64_t epoch)
{
	bool moved = epoch != namer->epoch;

	namer->epoch = epoch;
	if (namer->generation == namer->sources->generation)
		return !moved || namer_update_code_pages(namer);
	namer->generation = namer->sources->generation;
	g_hash_table_remove_all(namer->code_pages);
	namer->last_code_page = NULL;
	memset(namer->bus, 0, sizeof(namer->bus));
	memset(namer->recent, 0, sizeof(namer->recent));
	return false;
}

uint64_t namer_generation(const struct namer *namer)
{
	return namer->generation;
}

bool namer_enter_task(struct namer *namer, const struct task *task)
{
	return task_namer_advance(&namer->by_task, task);
}

const struct known_page *namer_recall(struct name_sources *sources, uint64_t logical)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sources->lock);

	return pages_find(&sources->pages, logical);
}
