// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/pages.h"

static void descriptions_free(struct page_description *description)
{
	while (description) {
		struct page_description *older = description->older;

		g_free(description);
		description = older;
	}
}

static void page_free(void *data)
{
	struct known_page *page = data;

	descriptions_free(page->newest);
	g_free(page);
}

void pages_reset(struct pages *pages, unsigned int shift)
{
	g_clear_pointer(&pages->all, g_hash_table_unref);
	pages->shift = shift;
	if (shift)
		pages->all = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, page_free);
}

struct known_page *pages_find(struct pages *pages, uint64_t logical)
{
	uint64_t frame = logical >> pages->shift;
	struct known_page *page = g_hash_table_lookup(pages->all, &frame);

	if (!page) {
		page = g_new0(struct known_page, 1);
		page->frame = frame;
		g_hash_table_insert(pages->all, &page->frame, page);
	}
	return page;
}

void pages_describe(struct pages *pages, uint64_t logical, struct page_description description,
		    uint64_t oldest_epoch)
{
	struct known_page *page = pages_find(pages, logical);
	struct page_description *oldest = (struct page_description *)pages_at(page, oldest_epoch);

	/* No worker needs older descriptions, so free them. */
	if (oldest)
		descriptions_free(g_steal_pointer(&oldest->older));
	description.since = ++pages->epoch;
	description.older = page->newest;
	__atomic_store_n(&page->newest, g_memdup2(&description, sizeof(description)),
			 __ATOMIC_RELEASE);
}
