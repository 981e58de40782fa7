// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/pages.h"

#include <string.h>

void pages_reset(struct pages *pages, unsigned int shift)
{
	if (pages->all)
		memset(pages->recent, 0, sizeof(pages->recent));
	g_clear_pointer(&pages->all, g_hash_table_unref);
	pages->shift = shift;
	if (shift)
		pages->all = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
}

struct known_page *pages_add(struct pages *pages, uint64_t logical)
{
	uint64_t frame = logical >> pages->shift;
	struct known_page *page = g_hash_table_lookup(pages->all, &frame);

	if (!page) {
		page = g_new(struct known_page, 1);
		*page = (struct known_page){ frame, .node = -1 };
		g_hash_table_insert(pages->all, &page->frame, page);
	}
	return pages->recent[frame % PAGES_RECENT] = page;
}

const struct known_page *pages_recall(struct pages *pages, uint64_t frame)
{
	struct known_page *page = g_hash_table_lookup(pages->all, &frame);

	if (!page) {
		page = &pages->blanks[frame % PAGES_RECENT];
		*page = (struct known_page){ frame, .node = -1 };
	}
	return pages->recent[frame % PAGES_RECENT] = page;
}
