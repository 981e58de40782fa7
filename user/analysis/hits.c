// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/hits.h"

#define AHEAD 24 /* runs and sites are in no cache */

static void hits_add_sites(struct hits *hits, const struct run *run, uint32_t mask, uint64_t count)
{
	for (; mask; mask &= mask - 1)
		memo_add(&hits->sites, &run->sites[__builtin_ctz(mask)]->number, count);
}

/* Counts from @visit on while the runs have hits, and are not narrowed. Returns the next. */
static const struct visit *hits_add_known(struct hits *hits, const struct visit *visit,
					  const struct visit *end)
{
	const struct memo runs = hits->runs;

	for (; visit < end; visit++) {
		const struct run *run = visit->run;
		uint64_t count = memo_get(&runs, run->number);

		if (htmtap_unlikely(!count || visit->mask != run->kept))
			break;
		runs.words[run->number] = count + 1;
	}
	return visit;
}

void hits_add(struct hits *hits, const struct batch *batch)
{
	const struct visit *visit = batch->visits, *end = visit + batch->count;

	if (!hits_fit(hits, batch)) {
		hits_flush(hits);
		memo_enter(&hits->runs, batch);
	}
	for (; (visit = batch->repeats ? visit : hits_add_known(hits, visit, end)) < end; visit++) {
		if (visit->mask == visit->run->kept)
			memo_add(&hits->runs, &visit->run->number, visit_repeats(batch, visit));
		else
			hits_add_sites(hits, visit->run, visit->mask, visit_repeats(batch, visit));
	}
}

void hits_flush(struct hits *hits)
{
	for (uint32_t i = 0; i < hits->runs.used_count; i++) {
		const struct run *run = memo_run(&hits->runs, i),
				 *soon = memo_run(&hits->runs, i + AHEAD / 2);

		__builtin_prefetch(memo_run(&hits->runs, i + AHEAD));
		__builtin_prefetch(memo_run(&hits->runs, i + AHEAD)->sites);
		for (unsigned int each = 0; each < soon->length; each++)
			__builtin_prefetch(soon->sites[each]);
		hits_add_sites(hits, run, run->kept, memo_get(&hits->runs, run->number));
	}
	for (uint32_t i = 0; i < hits->sites.used_count; i++) {
		const struct site *site = memo_site(&hits->sites, i);

		__builtin_prefetch(memo_site(&hits->sites, i + 2 * AHEAD));
		__builtin_prefetch(&memo_site(&hits->sites, i + 2 * AHEAD)->traced.facts);
		__builtin_prefetch(memo_site(&hits->sites, i + AHEAD)->names);
		hits->take(hits, hits->runs.table, site, memo_get(&hits->sites, site->number));
	}
	memo_clear(&hits->runs);
	memo_clear(&hits->sites);
}

void hits_release(struct hits *hits)
{
	memo_release(&hits->sites);
	memo_release(&hits->runs);
}
