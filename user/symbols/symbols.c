// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symbols.h"

#include <glib.h>

struct symbols {
	unsigned int needs;
};

struct symbols *symbols_new(const struct symbol_options *options, unsigned int needs)
{
	return g_new0(struct symbols, 1);
}

void symbols_free(struct symbols *symbols)
{
	g_free(symbols);
}

int symbols_event(struct symbols *symbols, const struct event *event)
{
	return 0;
}

bool symbols_active(const struct symbols *symbols)
{
	return false;
}

void symbols_name(struct symbols *symbols, const struct htmtap_record *records, struct names *names,
		  unsigned int count)
{
}

struct page symbols_page(struct symbols *symbols, const struct htmtap_page *page)
{
	return (struct page){ .logical = page->logical, .size = page->size, .node = page->node };
}

void symbols_kernel_text(struct symbols *symbols, uint64_t *start, uint64_t *end)
{
	*start = *end = 0;
}

const char *symbols_kernel_build_id(void)
{
	return NULL;
}
