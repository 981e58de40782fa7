// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/hits.h"

#define AHEAD 24 /* runs and sites are in no cache */
#define SITES_AT_ONCE 4096

/* Hits by site. Once some have been taken, no more are added. */
struct site_sums {
	struct memo sites;
	uint32_t taken;
};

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
	/* With repeats a run comes only once, so its word is in no cache. */
	for (unsigned int i = 0; batch->repeats && i < batch->count; i++)
		memo_prefetch(&hits->runs, visit[i].run->number);
	for (; (visit = batch->repeats ? visit : hits_add_known(hits, visit, end)) < end; visit++) {
		if (visit->mask == visit->run->kept)
			memo_add(&hits->runs, &visit->run->number, visit_repeats(batch, visit));
		else
			hits_add_sites(hits, visit->run, visit->mask, visit_repeats(batch, visit));
	}
}

static void hits_spread(struct hits *hits)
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
	memo_clear(&hits->runs);
}

/* NULL if there are none yet that can take the hits of @table */
static struct site_sums *pool_find(struct hits_pool *pool, const struct run_table *table)
{
	for (const GList *link = pool->sums.head; link; link = link->next) {
		struct site_sums *sums = link->data;

		if (!sums->taken && run_tables_are_siblings(sums->sites.table, table))
			return sums;
	}
	return NULL;
}

void hits_gather(struct hits *hits)
{
	struct memo *own = &hits->sites;
	struct site_sums *sums;

	hits_spread(hits);
	if (!own->used_count)
		return;
	g_mutex_lock(&hits->pool->lock);
	sums = pool_find(hits->pool, hits->runs.table);
	if (sums) {
		memo_add_all(&sums->sites, own);
		memo_clear(own);
	} else {
		own->table = run_table_ref(hits->runs.table);
		g_queue_push_tail(&hits->pool->sums,
				  g_atomic_rc_box_dup(sizeof(*sums), &(struct site_sums){ *own }));
		*own = (struct memo){};
	}
	g_mutex_unlock(&hits->pool->lock);
}

static void sums_release(void *sums)
{
	memo_release(&((struct site_sums *)sums)->sites);
}

static void sums_unref(void *sums)
{
	g_atomic_rc_box_release_full(sums, sums_release);
}

/* A reference to the sums whose sites from *@first on are the caller's to take, or NULL */
static struct site_sums *pool_deal(struct hits_pool *pool, uint32_t *first)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pool->lock);
	struct site_sums *sums = g_queue_peek_head(&pool->sums);

	if (!sums)
		return NULL;
	*first = sums->taken;
	sums->taken += SITES_AT_ONCE;
	return sums->taken < sums->sites.used_count ? g_atomic_rc_box_acquire(sums)
						    : g_queue_pop_head(&pool->sums);
}

void hits_flush(struct hits *hits)
{
	struct site_sums *sums;
	uint32_t first;

	hits_gather(hits);
	for (; (sums = pool_deal(hits->pool, &first)); sums_unref(sums)) {
		const struct memo *sites = &sums->sites;

		for (uint32_t i = first; i < MIN(first + SITES_AT_ONCE, sites->used_count); i++) {
			const struct site *site = memo_site(sites, i);

			__builtin_prefetch(memo_site(sites, i + 2 * AHEAD));
			__builtin_prefetch(&memo_site(sites, i + 2 * AHEAD)->traced.facts);
			__builtin_prefetch(memo_site(sites, i + AHEAD)->names);
			hits->take(hits, sites->table, site, memo_get(sites, site->number));
		}
	}
}

void hits_pool_release(struct hits_pool *pool)
{
	g_queue_clear_full(&pool->sums, sums_unref);
	g_mutex_clear(&pool->lock);
}

void hits_release(struct hits *hits)
{
	memo_release(&hits->sites);
	memo_release(&hits->runs);
}
