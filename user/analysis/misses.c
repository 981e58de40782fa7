// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/misses.h"

#define RECENT_BITS 14
#define GROUP 64 /* lines or pages that have their bits in one word */

/* What `lines` and `pages` are known to have */
struct touch {
	uint64_t row; /* plus 1 */
	uint64_t group;
	uint64_t lines; /* of that */
	uint64_t page;
};

static const struct sum_layout misses_layout = {
	{ "count", "lines", "pages", "l1_miss", "l2_miss", "l3_miss", "tlb_miss", "l1i_miss" },
	MISSES_SUMS,
	MISSES_LEVEL + LEVEL_L1,
};

static struct misses *misses_of(struct consumer *consumer)
{
	return container_of(consumer, struct misses, sums.consumer);
}

/* A mark shares the seq of its last load. */
static void misses_count_unseen(struct misses *misses, const struct batch *batch)
{
	uint64_t next = misses->warm ? misses->next_seq : visit_seq(batch, batch->visits);

	batch_for_each_visit(visit, batch) {
		uint64_t seq = visit_seq(batch, visit);

		if (htmtap_unlikely(seq > next))
			misses->unseen += seq - next;
		next = seq + visit->run->length;
	}
	misses->next_seq = next;
}

static bool misses_observe(struct model *model, const struct batch *batch)
{
	struct misses *misses = container_of(model, struct misses, observer);

	misses_count_unseen(misses, batch);
	misses->cold_starts += !misses->warm;
	misses->warm = true;
	cache_model_run(&misses->model, batch);
	return false;
}

/* Nothing is known of what ran meanwhile, and the next window may be another core's. */
static void misses_cut(struct model *model)
{
	struct misses *misses = container_of(model, struct misses, observer);

	if (misses->warm)
		cache_model_empty(&misses->model);
	misses->warm = false;
}

/* Adds 1 to *@sum if @row had not touched @number yet. Returns the bits of its group. */
static uint64_t touched_add(struct counts *touched, uint64_t row, uint64_t number, uint64_t *sum)
{
	uint64_t *bits = counts_at(touched, (uint64_t[]){ row, number / GROUP }, 2);

	*sum += !(*bits >> number % GROUP & 1);
	return *bits |= 1ULL << number % GROUP;
}

static G_GNUC_NO_INLINE void misses_touch(struct misses *misses, struct touch *recent, size_t row,
					  uint64_t line, uint64_t page)
{
	uint64_t *sums = sums_of_row(&misses->sums, row);

	if (recent->row != row + 1 || recent->page != page)
		touched_add(&misses->pages, row, page, &sums[MISSES_PAGES]);
	*recent =
		(struct touch){ row + 1, line / GROUP,
				touched_add(&misses->lines, row, line, &sums[MISSES_LINES]), page };
}

HTMTAP_INLINE void misses_add_part(struct misses *misses, size_t row, uint64_t line, uint64_t page)
{
	struct touch *recent =
		&misses->recent[htmtap_hash(0, row << 40 ^ line / GROUP) >> (64 - RECENT_BITS)];

	if (htmtap_unlikely((recent->row ^ (row + 1)) | (recent->group ^ line / GROUP) |
			    (recent->page ^ page) | (~recent->lines >> line % GROUP & 1)))
		misses_touch(misses, recent, row, line, page);
}

HTMTAP_INLINE void misses_add_verdict(uint64_t *sums, uint16_t verdict)
{
	for (enum cache_level level = 0; htmtap_unlikely(verdict) && level < LEVELS; level++)
		sums[MISSES_LEVEL + level] += verdict_misses(verdict, level);
}

/* Any record */
static void misses_add(struct misses *misses, void *state, const struct batch *batch,
		       struct record rec)
{
	struct page_finder *finder = &misses->finder;
	struct access_part parts[ACCESS_LINES];
	unsigned int count = access_split(&rec, parts);
	uint16_t verdict = *record_verdict(batch, &rec);
	size_t row;

	if (rec.site->type != HTMTAP_INSN) {
		misses->unmodelled += rec.site->type != HTMTAP_MARK;
		return;
	}
	if (!count && !verdict)
		return;
	row = sums_find(&misses->sums, state, batch, &rec);
	sums_of_row(&misses->sums, row)[MISSES_ACCESSES] += count != 0;
	for (const struct access_part *part = parts; part < parts + count; part++)
		misses_add_part(misses, row, part->phys / CACHE_LINE,
				page_find(finder, site_space(rec.site), part->at->ea));
	misses_add_verdict(sums_of_row(&misses->sums, row), verdict);
}

/* Notes the rows. A record without an access counts only if its fetch has missed. */
static void misses_add_visits(struct misses *misses, void *state, const struct batch *batch)
{
	for (unsigned int i = 0, count = batch->count; i < count; i++) {
		const struct visit *visit = &batch->visits[i];
		const struct run *run = visit->run;

		misses->rows[i] = sums_peek(state, batch, run);
		if (htmtap_unlikely(run->footprint->lines[0] == NO_LINE) && visit->mask &&
		    run->sites[0]->traced.type != HTMTAP_INSN) {
			misses_add(misses, state, batch, visit_record(batch, visit, 0));
			continue;
		}
		for (uint32_t left = visit->mask & run->new_lines & ~run->with_data; left;
		     left &= left - 1)
			if (htmtap_unlikely(batch->verdicts[visit->seq + __builtin_ctz(left)]))
				misses_add(misses, state, batch,
					   visit_record(batch, visit, __builtin_ctz(left)));
	}
}

static int misses_batch(struct consumer *consumer, void *state, const struct batch *shared)
{
	struct misses *misses = misses_of(consumer);
	const struct access_columns *columns = &misses->accesses;
	struct page_finder finder = misses->finder = page_finder(&misses->model, shared);
	const struct batch batch = *shared;
	unsigned int data = batch.visits->data;

	access_columns_fill(&misses->accesses, shared, true);
	misses_add_visits(misses, state, shared);
	for (unsigned int end = data + batch_count_addresses(&batch); data < end; data++) {
		const struct htmtap_address *at = &batch.addresses[data];
		unsigned int visit = columns->visits[data];
		size_t row = misses->rows[visit];
		uint64_t *sums;

		if (htmtap_unlikely(!access_is_plain(at, columns->spans[data]))) {
			if (columns->spans[data] != SPAN_NONE)
				misses_add(misses, state, shared,
					   access_record(shared, columns, data));
			continue;
		}
		if (!row--) {
			struct record rec = access_record(&batch, columns, data);

			row = sums_find(&misses->sums, state, shared, &rec);
		}
		sums = sums_of_row(&misses->sums, row);
		sums[MISSES_ACCESSES]++;
		misses_add_verdict(
			sums, batch.verdicts[batch.visits[visit].seq + columns->indexes[data]]);
		misses_add_part(misses, row, at->phys / CACHE_LINE,
				page_find(&finder, columns->spaces[visit], at->ea));
	}
	return 0;
}

void misses_init(struct misses *misses, struct table *table, const struct cache_config *config)
{
	*misses = (struct misses){ .recent = g_new0(struct touch, 1 << RECENT_BITS) };
	sums_init(&misses->sums, table, &misses_layout, misses_batch);
	misses->observer = (struct model){ misses_observe, misses_cut };
	misses->sums.consumer.needs |= NEED_FOOTPRINTS;
	misses->sums.consumer.model = &misses->observer;
	cache_model_init(&misses->model, config);
	counts_init(&misses->lines, 2, 1);
	counts_init(&misses->pages, 2, 1);
}

void misses_release(struct misses *misses)
{
	g_free(misses->recent);
	counts_release(&misses->pages);
	counts_release(&misses->lines);
	cache_model_release(&misses->model);
	sums_release(&misses->sums);
}
