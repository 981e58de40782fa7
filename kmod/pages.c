// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the pages that a dump touches, so that a worker looks at each once. It may come to a later
 * target before an earlier one, so what it has emitted for one does not count for another.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "pages.h"

#define RECENT_BITS 12
#define PFNS_PER_ENTRY 32

struct htmtap_pages {
	struct htmtap_capture *capture;
	struct htmtap_emitter *emitter;
	u32 lp;
	unsigned int target;
	u64 recent[1 << RECENT_BITS]; /* 4 KiB physical pages dealt with in it, as last byte */
	struct xarray seen;	      /* for each target, a bitmap of our own page frames */
	u16 runs[HTMTAP_MAX_SITES];   /* a bit for each target in which the code is dealt with */
	struct htmtap_page page;
};

static_assert(HTMTAP_MAX_TARGETS <= BITS_PER_TYPE(u16));

struct htmtap_pages *htmtap_pages_new(struct htmtap_capture *capture,
				      struct htmtap_emitter *emitter)
{
	struct htmtap_pages *pages = kvzalloc(sizeof(*pages), GFP_KERNEL);

	if (pages) {
		pages->capture = capture;
		pages->emitter = emitter;
		pages->lp = htmtap_partition();
		xa_init(&pages->seen);
	}
	return pages;
}

void htmtap_pages_free(struct htmtap_pages *pages)
{
	if (pages)
		xa_destroy(&pages->seen);
	kvfree(pages);
}

void htmtap_pages_forget(struct htmtap_pages *pages, const struct htmtap_table *table)
{
	memset(pages->recent, 0, sizeof(pages->recent));
	memset(pages->runs, 0, table->run_count * sizeof(*pages->runs));
	xa_destroy(&pages->seen);
}

/* Returns false if @pfn was seen before. Without memory to note it, it is only emitted again. */
static bool pages_remember(struct htmtap_pages *pages, unsigned long pfn)
{
	unsigned long index = pfn / PFNS_PER_ENTRY * HTMTAP_MAX_TARGETS + pages->target;
	unsigned long bits = xa_to_value(xa_load(&pages->seen, index));
	unsigned long bit = BIT(pfn % PFNS_PER_ENTRY);

	if (bits & bit)
		return false;
	xa_store(&pages->seen, index, xa_mk_value(bits | bit), GFP_KERNEL);
	return true;
}

static noinline void pages_look_up(struct htmtap_pages *pages, const struct htmtap_address *traced)
{
	const struct htmtap_range *range = htmtap_map_find(&pages->capture->map, traced->phys);
	struct htmtap_page *page = &pages->page;
	struct htmtap_address at = *traced;

	if (!range)
		return;
	htmtap_range_apply(range, &at);
	if (!(at.known & HTMTAP_HAS_LOGICAL) || at.lp != pages->lp || at.lp == HTMTAP_NO_LP ||
	    !pages_remember(pages, PHYS_PFN(at.logical)))
		return;
	htmtap_capture_find_page(pages->capture, page, at.logical);
	htmtap_emit(pages->emitter, HTMTAP_EVENT_PAGE, page,
		    offsetof(struct htmtap_page, name) + strlen(page->name) + 1);
}

static __always_inline void pages_touch(struct htmtap_pages *pages, const struct htmtap_address *at)
{
	u64 key = at->phys | (SZ_4K - 1), *slot = &pages->recent[hash_64(key, RECENT_BITS)];

	if (likely(*slot == key) || !(at->known & HTMTAP_HAS_PHYS))
		return;
	*slot = key;
	pages_look_up(pages, at);
}

static void pages_touch_run(struct htmtap_pages *pages, const struct htmtap_table *table, u32 run)
{
	const u32 *sites = htmtap_run_sites(table, run);

	pages->runs[run] |= BIT(pages->target);
	for (u32 i = 0; i < table->runs[run].length; i++)
		pages_touch(pages, &table->sites[sites[i]].ip);
}

void htmtap_pages_emit(struct htmtap_pages *pages, unsigned int target,
		       const struct htmtap_table *table, const struct htmtap_visits *visits)
{
	const struct htmtap_address *at = visits->addresses + visits->first_address;
	const struct htmtap_address *end = visits->addresses + visits->end_address;
	const struct htmtap_visit *visit = visits->all, *last = visit + visits->count;

	if (pages->target != target)
		memset(pages->recent, 0, sizeof(pages->recent));
	pages->target = target;
	for (; visit < last; visit++)
		if (unlikely(!(pages->runs[visit->run] & BIT(target))))
			pages_touch_run(pages, table, visit->run);
	for (; at < end; at++)
		pages_touch(pages, at);
}
