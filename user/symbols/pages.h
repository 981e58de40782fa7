/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is known of each page of the capturing partition.
 *
 * Workers are at different places in the stream, so a page keeps its descriptions for as long as
 * one of them may need it. A place is an epoch: the number of descriptions that came before it.
 */
#ifndef SYMBOLS_PAGES_H
#define SYMBOLS_PAGES_H

#include "stream/stream.h"

struct page_description {
	uint64_t since; /* the first epoch that sees it */
	struct page_description *older;
	const char *owner;
	int32_t node;
	bool kernel_only; /* see owner_is_kernel_only() */
	struct program *program;
	const char *path;
	uint64_t file_offset;
};

struct known_page {
	uint64_t frame;			 /* the logical address, in pages */
	struct page_description *newest; /* read without the lock */
};

/* The caller has a lock for these calls, except pages_at(). All zeros is empty. */
struct pages {
	unsigned int shift; /* 0 until there is a page */
	uint64_t epoch;
	GHashTable *all;
};

/* Forgets all pages. Those to come are of 1 << @shift bytes. */
void pages_reset(struct pages *pages, unsigned int shift);

/* The page at @logical, which is added if it is new. It lasts until the next reset. */
struct known_page *pages_find(struct pages *pages, uint64_t logical);

/* Begins the next epoch. Nobody will ask about one before @oldest_epoch any more. */
void pages_describe(struct pages *pages, uint64_t logical, struct page_description description,
		    uint64_t oldest_epoch);

/* NULL if @page was not described by then. */
static inline const struct page_description *pages_at(const struct known_page *page, uint64_t epoch)
{
	/* Pairs with the release in pages_describe(). */
	const struct page_description *description =
		__atomic_load_n(&page->newest, __ATOMIC_ACQUIRE);

	while (description && htmtap_unlikely(description->since > epoch))
		description = description->older;
	return description;
}

#endif
