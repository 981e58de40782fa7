// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts the stream into sections, and says which of them has what. */
#include "pipeline/catalog_state.h"

#define SECTION_RECORDS (1U << 16)
/* A file may claim any number, but the recorder puts no more into a chunk. */
#define MOST_IN_EXCERPT (1U << 24)

/* Where a section is full */
struct point {
	uint64_t seq;
	uint64_t time_ns;
};

struct cutter {
	struct catalog *catalog;
	GArray *points; /* of the window */
	uint64_t room;	/* in the section */
	const struct outlook *outlook;
	uint64_t in_excerpt; /* records of that */
	unsigned int origin;
};

static struct section *section_at(const struct catalog *catalog, unsigned int index)
{
	return &g_array_index(catalog->sections, struct section, index);
}

static void cutter_add_section(struct cutter *cutter)
{
	struct section section = { cutter->origin, UINT64_MAX, 0 };

	g_array_append_val(cutter->catalog->sections, section);
}

static void cutter_count(struct cutter *cutter, const struct catalog_entry *entry)
{
	const struct htmtap_span *seqs = &entry->segment.seqs;
	uint64_t records, done = 0;

	if (!entry->outlook || entry->outlook != cutter->outlook)
		cutter->in_excerpt = 0;
	cutter->outlook = entry->outlook;
	records = MIN(entry->segment.records, MOST_IN_EXCERPT - cutter->in_excerpt);
	cutter->in_excerpt += records;
	for (; records - done > cutter->room; cutter->room = SECTION_RECORDS) {
		struct point point;

		done += cutter->room;
		point.seq = seqs->first +
			    (unsigned __int128)(seqs->last - seqs->first + 1) * done / records;
		point.time_ns = span_time(entry->span, point.seq);
		g_array_append_val(cutter->points, point);
	}
	cutter->room -= records - done;
}

static void dump_add_cut(struct catalog_dump *dump, uint64_t seq)
{
	if (dump->cuts->len)
		seq = MAX(seq, dump_cut(dump, dump->cuts->len - 1));
	g_array_append_val(dump->cuts, seq);
}

static int point_compare(const void *one, const void *other)
{
	return COMPARE(((const struct point *)one)->time_ns,
		       ((const struct point *)other)->time_ns);
}

/* Cuts @dump after the time of each of @points, as the merge estimates it. */
static void dump_cut_by_time(const struct catalog *catalog, struct catalog_dump *dump,
			     const GArray *points)
{
	unsigned int at = dump->first;

	for (unsigned int i = 0; i < points->len; i++) {
		uint64_t time_ns = g_array_index(points, struct point, i).time_ns;
		uint64_t seq = UINT64_MAX;

		for (; at < dump->end; at++) {
			const struct catalog_entry *entry = catalog_entry(catalog, at);

			seq = entry->span ? span_seq_after(entry->span, time_ns) : UINT64_MAX;
			if (entry->span && seq <= entry->segment.seqs.last)
				break;
		}
		dump_add_cut(dump,
			     at < dump->end
				     ? MAX(seq, catalog_entry(catalog, at)->segment.seqs.first)
				     : UINT64_MAX);
	}
}

static void dump_time_sections(const struct catalog *catalog, const struct catalog_dump *dump)
{
	for (unsigned int at = dump->first; at < dump->end; at++) {
		const struct catalog_entry *entry = catalog_entry(catalog, at);
		unsigned int last = dump_cuts_before(dump, entry->segment.seqs.last);

		for (unsigned int i = dump_cuts_before(dump, entry->segment.seqs.first);
		     entry->span && i <= last; i++) {
			struct section *section = section_at(catalog, dump->first_section + i);

			section->first_ns = MIN(section->first_ns, entry->span->first_ns);
			section->end_ns = MAX(section->end_ns, entry->span->end_ns);
		}
	}
}

/* The dumps from @first up to @end are merged. */
static void cutter_cut_window(struct cutter *cutter, unsigned int first, unsigned int end)
{
	struct catalog *catalog = cutter->catalog;
	struct catalog_dump *dump = catalog_dump(catalog, first);
	unsigned int section = catalog->sections->len - 1;
	GArray *points = g_array_set_size(cutter->points, 0);

	if (first && !dump->is_frozen && dump->window != dump[-1].window)
		cutter->origin = section;
	for (unsigned int at = dump->first; at < catalog_dump(catalog, end - 1)->end; at++)
		if (catalog_entry(catalog, at)->span)
			cutter_count(cutter, catalog_entry(catalog, at));
	for (unsigned int i = 0; i < points->len; i++)
		cutter_add_section(cutter);
	for (unsigned int i = 0; i < end - first; i++) {
		dump[i].origin = cutter->origin;
		dump[i].first_section = section;
	}
	if (end - first == 1) {
		for (unsigned int i = 0; i < points->len; i++)
			dump_add_cut(dump, g_array_index(points, struct point, i).seq);
		return;
	}
	catalog->has_cores = true;
	g_array_sort(points, point_compare);
	for (unsigned int i = 0; i < end - first; i++) {
		dump_cut_by_time(catalog, &dump[i], points);
		dump_time_sections(catalog, &dump[i]);
	}
}

void catalog_cut(struct catalog *catalog)
{
	g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));
	struct cutter cutter = { catalog, points, SECTION_RECORDS };

	cutter_add_section(&cutter);
	for (unsigned int first = 0, end; first < catalog->dumps->len; first = end) {
		for (end = first + 1; end < MIN(catalog->dumps->len, first + HTMTAP_MAX_TARGETS) &&
				      catalog_dump(catalog, end)->is_merged;)
			end++;
		cutter_cut_window(&cutter, first, end);
	}
}

unsigned int dump_cuts_before(const struct catalog_dump *dump, uint64_t seq)
{
	unsigned int low = 0, high = dump->cuts->len;

	while (low < high) {
		unsigned int middle = low + (high - low) / 2;

		if (dump_cut(dump, middle) <= seq)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

unsigned int catalog_count(const struct catalog *catalog)
{
	return catalog->sections->len;
}

const struct section *catalog_section(const struct catalog *catalog, unsigned int index)
{
	return section_at(catalog, index);
}

bool catalog_has_cores(const struct catalog *catalog)
{
	return catalog->has_cores;
}

static bool dump_may_have(const struct catalog *catalog, const struct catalog_dump *dump,
			  struct position position)
{
	if (!position_is_in(&position, dump->source, dump->window))
		return false;
	for (unsigned int at = dump->first; at < dump->end; at++) {
		const struct catalog_entry *entry = catalog_entry(catalog, at);

		if (entry->span && entry->segment.seqs.first <= position.seq &&
		    position.seq <= entry->segment.seqs.last)
			return true;
	}
	return false;
}

unsigned int catalog_resolve(const struct catalog *catalog, struct position position,
			     struct position found[2])
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < catalog->dumps->len && count < 2; i++) {
		const struct catalog_dump *dump = catalog_dump(catalog, i);

		if (dump_may_have(catalog, dump, position) &&
		    !(count && position_is_in(found, dump->source, dump->window)))
			found[count++] =
				(struct position){ dump->source, dump->window, position.seq };
	}
	return count;
}

unsigned int catalog_locate(const struct catalog *catalog, struct position position)
{
	for (unsigned int i = catalog->dumps->len; i--;) {
		const struct catalog_dump *dump = catalog_dump(catalog, i);

		if (dump->source == position.source && dump->window == position.window)
			return dump->first_section + dump_cuts_before(dump, position.seq);
	}
	return 0;
}

/* The clock has counted the dumps, from 1. */
static const struct catalog_dump *catalog_dump_of(const struct catalog *catalog,
						  const struct batch *batch)
{
	return catalog_dump(catalog, batch->span->dump - 1);
}

unsigned int catalog_section_of(const struct catalog *catalog, const struct batch *batch)
{
	const struct catalog_dump *dump = catalog_dump_of(catalog, batch);

	return dump->first_section + dump_cuts_before(dump, visit_seq(batch, batch->visits));
}

unsigned int catalog_origin_of(const struct catalog *catalog, const struct batch *batch)
{
	return catalog_dump_of(catalog, batch)->origin;
}

static bool code_may_match(struct symbols *symbols, const struct digest_code *code,
			   const char *const *patterns)
{
	const struct code_names *names = &code->names;

	for (; *patterns; patterns++)
		if (names->sym ? g_pattern_match_simple(*patterns, names->sym)
			       : symbols_may_name(symbols, *patterns, code->mode, names->dso,
						  code->build_id))
			return true;
	return false;
}

/* @seen is the set of the digests' code that does not match. */
static bool excerpt_may_run(struct excerpt *excerpt, struct symbols *symbols,
			    const char *const *patterns, GHashTable *seen)
{
	const struct digest *digest = excerpt->digest(excerpt, DIGEST_CODE);

	if (!digest || !digest->named)
		return true;
	for (unsigned int i = 0; i < digest->code->len; i++)
		if (g_hash_table_add(seen, digest->code->pdata[i]) &&
		    code_may_match(symbols, digest->code->pdata[i], patterns))
			return true;
	return false;
}

/* The digests must be read in their order, which is by dump and not by time. */
unsigned int catalog_find_code(struct catalog *catalog, const char *const *patterns)
{
	struct symbols *symbols = catalog->pipeline->stream.symbols;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	const struct outlook *last = NULL;

	for (unsigned int i = 0; i < catalog->dumps->len; i++) {
		const struct catalog_dump *dump = catalog_dump(catalog, i);

		for (unsigned int at = dump->first; at < dump->end; at++) {
			const struct catalog_entry *entry = catalog_entry(catalog, at);

			if (!entry->span || (entry->outlook && entry->outlook == last))
				continue;
			last = entry->outlook;
			if (last && !excerpt_may_run(last->excerpt, symbols, patterns, seen))
				continue;
			return dump->first_section +
			       (dump->awaits_more
					? 0
					: dump_cuts_before(dump, entry->segment.seqs.first));
		}
	}
	return catalog_count(catalog);
}
