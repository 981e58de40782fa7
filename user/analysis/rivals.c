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

/* A core's own stores are in order with its store and its load. */
static struct rivals *history_rivals(struct history *history, uint32_t store, uint32_t load)
{
	const struct chapter *first = store == NO_CHAPTER ? NULL : history_chapter(history, store);
	const struct chapter *last = load == NO_CHAPTER ? NULL : history_chapter(history, load);
	unsigned int origin = catalog_section(history->catalog, (first ?: last)->section)->origin;
	uint64_t first_ns = first ? first->span->first_ns : 0;
	uint64_t end_ns = last ? last->span->end_ns : UINT64_MAX;
	const char *source = last && (first ?: last)->first.source == last->first.source
				     ? last->first.source
				     : NULL;
	struct rivals *rivals = &history->rivals;

	if (rivals->first_ns == first_ns && rivals->end_ns == end_ns && rivals->source == source &&
	    rivals->origin == origin)
		return rivals;
	*rivals = (struct rivals){
		first_ns,      end_ns, source, origin, g_array_set_size(rivals->sections, 0),
		rivals->ranges
	};
	counts_empty(&rivals->ranges);
	for (unsigned int i = history->sections; i-- > origin;) {
		const struct section *section = catalog_section(history->catalog, i);

		if (section->end_ns > first_ns && section->first_ns < end_ns)
			g_array_append_val(rivals->sections, i);
	}
	return rivals;
}

static bool section_has_rival(struct history *history, unsigned int section,
			      const struct memory_range *range)
{
	const struct outline *outline = history_outline(history, section);

	return outline && outline_may_write(outline, range, history->rivals.source);
}

bool search_has_rivals(struct history *history, uint32_t store, uint32_t load,
		       const struct memory_range *range)
{
	uint64_t key[] = { range->key, range->ea << 4 | range->size }, *answer;
	struct rivals *rivals = history_rivals(history, store, load);

	answer = counts_at(&rivals->ranges, key, G_N_ELEMENTS(key));
	for (unsigned int i = 0; !*answer && i < rivals->sections->len; i++)
		if (section_has_rival(history, g_array_index(rivals->sections, unsigned int, i),
				      range))
			*answer = 2;
	*answer = MAX(*answer, 1);
	return *answer == 2;
}

static struct moment history_find_rival(struct history *history, uint32_t store, uint32_t load,
					const struct memory_range *range)
{
	const GArray *sections = history_rivals(history, store, load)->sections;

	for (unsigned int i = 0; i < sections->len; i++) {
		unsigned int section = g_array_index(sections, unsigned int, i);

		if (!history->volume_of[section] && section_has_rival(history, section, range))
			history_volume(history, section);
	}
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

/* A thorough history has most of the sections, and so needs no outlines of them. */
bool search_is_proven(struct history *history, uint32_t store, uint32_t load,
		      const struct memory_range *range, struct moment *rival)
{
	*rival = (struct moment){ NO_CHAPTER };
	if (!catalog_has_cores(history->catalog))
		return true;
	if (history->is_thorough || search_has_rivals(history, store, load, range)) {
		history_want_values(history);
		if (!history->lacks_values)
			*rival = history_find_rival(history, store, load, range);
	}
	return rival->chapter == NO_CHAPTER && (store == NO_CHAPTER || load == NO_CHAPTER ||
						history_proves_before(history, store, load));
}
