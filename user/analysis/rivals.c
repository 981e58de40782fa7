// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the stores that may lie between a store and its load, for all that the marks show. */
#include "analysis/search.h"

static bool history_proves_before(const struct history *history, uint32_t first, uint32_t second)
{
	const struct chapter *one, *other;

	if (first == NO_CHAPTER || second == NO_CHAPTER)
		return false;
	one = history_chapter(history, first);
	other = history_chapter(history, second);
	if (one->first.source == other->first.source)
		return one->volume == other->volume ? first <= second
						    : one->section < other->section;
	return one->span && other->span &&
	       record_is_surely_before((struct record_time){ one->span, one->first.seq },
				       (struct record_time){ other->span, other->first.seq });
}

/* Whether a gap, after which all memory is unknown, lies between @index and @later */
static bool history_parts(const struct history *history, uint32_t index, uint32_t later)
{
	const struct chapter *one = history_chapter(history, index);
	const struct chapter *other = history_chapter(history, later);
	uint32_t oldest = other->since[LOSS_ALL];

	if (one->volume == other->volume)
		return index < oldest;
	return one->section < other->section && chapter_follows_loss(history, oldest, LOSS_ALL);
}

/* Where a store that marks may not place before or after a store and its load can be */
struct doubt {
	struct sections sections;
	const char *source;		    /* not on this core, whose own are in order; or NULL */
	const struct chapter *store, *load; /* either may be NULL */
};

static struct sections history_during(struct history *history, unsigned int origin,
				      uint64_t first_ns, uint64_t end_ns)
{
	struct rivals *rivals = &history->rivals;

	if (rivals->first_ns == first_ns && rivals->end_ns == end_ns && rivals->origin == origin)
		return rivals->sections;
	*rivals = (struct rivals){ first_ns, end_ns, origin, .clear = rivals->clear };
	for (unsigned int i = history->sections; i-- > origin;) {
		const struct section *section = catalog_section(history->catalog, i);

		if (section->end_ns > first_ns && section->first_ns < end_ns)
			rivals->sections = (struct sections){ i, rivals->sections.end ?: i + 1 };
	}
	return rivals->sections;
}

static struct doubt history_doubt(struct history *history, uint32_t store, uint32_t load)
{
	const struct chapter *first = store == NO_CHAPTER ? NULL : history_chapter(history, store);
	const struct chapter *last = load == NO_CHAPTER ? NULL : history_chapter(history, load);
	const struct chapter *either = history_chapter(history, first ? store : load);

	return (struct doubt){
		history_during(history, catalog_section(history->catalog, either->section)->origin,
			       first ? first->span->first_ns : 0,
			       last ? last->span->end_ns : UINT64_MAX),
		last && either->first.source == last->first.source ? last->first.source : NULL,
		first, last
	};
}

/* The core whose stores in @section come before the store or after the load, or NULL */
static const char *doubt_cleared_core(const struct doubt *doubt, unsigned int section)
{
	if (doubt->store && section < doubt->store->section)
		return doubt->store->first.source;
	if (doubt->load && section > doubt->load->section)
		return doubt->load->first.source;
	return doubt->source;
}

static bool section_has_rival(struct history *history, unsigned int section,
			      const struct memory_range *range, const char *source)
{
	const struct outline *outline = history_outline(history, section);

	return outline && outline_may_write(outline, range, source);
}

/* A way goes backwards, so each question mostly adds one section to those known to be clear. */
bool search_has_rivals(struct history *history, uint32_t store, uint32_t load,
		       const struct memory_range *range)
{
	struct doubt doubt = history_doubt(history, store, load);
	uint64_t key[] = { range->key, range->ea << 4 | range->size, (uintptr_t)doubt.source };
	uint64_t *known = counts_at(&history->rivals.clear, key, G_N_ELEMENTS(key));
	struct sections clear = { *known, *known >> 32 };

	if (clear.first > doubt.sections.end || clear.end < doubt.sections.end)
		clear = (struct sections){ doubt.sections.end, doubt.sections.end };
	while (clear.first > doubt.sections.first &&
	       !section_has_rival(history, clear.first - 1, range, doubt.source))
		clear.first--;
	*known = (uint64_t)clear.end << 32 | clear.first;
	return clear.first > doubt.sections.first;
}

static struct moment history_find_rival(struct history *history, uint32_t store, uint32_t load,
					const struct memory_range *range)
{
	struct doubt doubt = history_doubt(history, store, load);

	for (unsigned int i = doubt.sections.end; i-- > doubt.sections.first;)
		if (!history->volume_of[i] &&
		    section_has_rival(history, i, range, doubt_cleared_core(&doubt, i)))
			history_volume(history, i);
	for (int64_t index = NO_CHAPTER;
	     (index = history_writer_before(history, index, range)) >= 0;) {
		struct moment other = moment_after(index);

		if (!history_parts(history, other.chapter, store != NO_CHAPTER ? store : load) &&
		    !history_proves_before(history, other.chapter, store) &&
		    !history_proves_before(history, load, other.chapter) &&
		    chapter_find_store(history, &other, range).size)
			return other;
	}
	return (struct moment){ NO_CHAPTER };
}

bool search_is_proven(struct history *history, uint32_t store, uint32_t load,
		      const struct memory_range *range, struct moment *rival)
{
	*rival = (struct moment){ NO_CHAPTER };
	if (!catalog_has_cores(history->catalog))
		return true;
	if (search_has_rivals(history, store, load, range)) {
		history_want_values(history);
		if (!history->lacks_values)
			*rival = history_find_rival(history, store, load, range);
	}
	return rival->chapter == NO_CHAPTER && (store == NO_CHAPTER || load == NO_CHAPTER ||
						history_proves_before(history, store, load));
}
