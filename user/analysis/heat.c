// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/heat.h"

#include <stdlib.h>
#include <string.h>

#include "stream/field.h"

#define FINEST_SHIFT 7 /* a cache line */
#define MAX_ROWS 96
/* Of the page, over all maps */
#define MAX_MAPS 512
#define MAX_CELLS 300000
#define PENDING_BITS 11
#define RUNS_AHEAD 4
#define NO_MAP SIZE_MAX

/* A count of the waiting column that is in no map yet. A map is too large for the caches. */
struct heat_pending {
	uint64_t address; /* any in its row */
	const char *name;
	const char *place;
	uint64_t map; /* its index */
	uint64_t count;
};

static void map_release(void *data)
{
	struct heat_map *map = data;

	counts_release(&map->rows);
	counts_release(&map->cells);
}

static void map_empty(struct heat_map *map)
{
	counts_init(&map->rows, 1, 0);
	counts_init(&map->cells, HEAT_KEY_WORDS, 1);
}

HTMTAP_INLINE void map_add(struct heat_map *map, const uint64_t *key, uint64_t count)
{
	uint64_t *cell = counts_at(&map->cells, key, HEAT_KEY_WORDS);

	if (!*cell)
		counts_find(&map->rows, &key[HEAT_ROW], 1);
	*cell += count;
}

/* Makes rows and columns larger by these powers of 2. */
static void map_merge(struct heat_map *map, unsigned int row_shift, unsigned int column_shift)
{
	struct heat_map old = *map;

	map_empty(map);
	map->shift += row_shift;
	for (size_t i = 0; i < old.cells.count; i++) {
		const uint64_t *key = counts_key(&old.cells, i);
		uint64_t merged[] = { key[HEAT_ROW] >> row_shift, key[HEAT_COLUMN] >> column_shift,
				      key[HEAT_NAME], key[HEAT_PLACE] };

		map_add(map, merged, *counts_values(&old.cells, i));
	}
	map_release(&old);
}

static void map_limit_rows(struct heat_map *map, size_t limit)
{
	while (map->rows.count > limit)
		map_merge(map, 1, 0);
}

static struct heat_map *heat_map_at(const struct heat *heat, size_t index)
{
	return &g_array_index(heat->maps, struct heat_map, index);
}

static size_t heat_map_find(struct heat *heat, uint32_t lp, bool code)
{
	uint64_t key = (uint64_t)lp << 1 | code;
	size_t index = counts_find(&heat->index, &key, 1);

	if (htmtap_unlikely(index == heat->maps->len)) {
		struct heat_map map = { lp, code, FINEST_SHIFT };

		map_empty(&map);
		g_array_append_val(heat->maps, map);
	}
	return index;
}

static struct heat_notes notes_join(struct heat_notes first, struct heat_notes second)
{
	return (struct heat_notes){ first.gap || second.gap, first.marks + second.marks,
				    first.marks ? first.payload : second.payload };
}

static G_GNUC_NO_INLINE void heat_settle(struct heat *heat, struct heat_pending *pending)
{
	struct heat_map *map = heat_map_at(heat, pending->map);

	map->total += pending->count;
	map_add(map,
		(uint64_t[]){ pending->address >> map->shift, heat->waiting_column,
			      (uintptr_t)pending->name, (uintptr_t)pending->place },
		pending->count);
	map_limit_rows(map, MAX_ROWS);
	pending->count = 0;
}

/* Counts @at in the waiting column. */
HTMTAP_INLINE void heat_add(struct heat *heat, const struct htmtap_address *at, bool code,
			    const char *name, const char *place, uint64_t count)
{
	bool translated = at->known & HTMTAP_HAS_LOGICAL;
	uint64_t address = translated ? at->logical : at->phys, hash;
	uint32_t lp = translated ? at->lp : HTMTAP_NO_LP;
	struct heat_pending *pending;
	size_t map = heat->last_maps[code];
	unsigned int shift;

	if (!translated && !(at->known & HTMTAP_HAS_PHYS))
		return;
	if (htmtap_unlikely(map == NO_MAP || heat_map_at(heat, map)->lp != lp))
		map = heat->last_maps[code] = heat_map_find(heat, lp, code);
	shift = heat_map_at(heat, map)->shift;
	hash = htmtap_hash(0, ((address >> shift) + map) << 24 ^ (uintptr_t)name ^
				      (uintptr_t)place << 1);
	pending = &heat->pending[hash >> (64 - PENDING_BITS)];
	if (htmtap_unlikely((pending->address ^ address) >> shift | (pending->map ^ map) |
			    ((uintptr_t)pending->name ^ (uintptr_t)name) |
			    ((uintptr_t)pending->place ^ (uintptr_t)place))) {
		if (pending->count)
			heat_settle(heat, pending);
		*pending = (struct heat_pending){ address, name, place, map };
	}
	pending->count += count;
}

/* The sites of @mask ran so many @times. Those of one cache line are in one row. */
static void heat_add_code(struct heat *heat, const struct run *run, uint32_t mask, uint64_t times)
{
	for (uint32_t left = mask; left;) {
		struct record rec = site_record(run->sites[__builtin_ctz(left)]);
		uint32_t later = run->new_lines & ~(left ^ (left - 1));
		uint32_t line = left & ((later & -later) - 1);

		if (rec.site->type != HTMTAP_MARK)
			heat_add(heat, &rec.site->ip, true, rec.names->name, rec.names->dso,
				 times * __builtin_popcount(line));
		left &= ~line;
	}
}

static void heat_flush(struct heat *heat)
{
	for (uint32_t i = 0; i < heat->waiting.used_count; i++) {
		const struct run *run = memo_run(&heat->waiting, i);

		__builtin_prefetch(memo_run(&heat->waiting, i + 3 * RUNS_AHEAD)->sites);
		__builtin_prefetch(
			&memo_run(&heat->waiting, i + 2 * RUNS_AHEAD)->sites[0]->traced.ip);
		__builtin_prefetch(memo_run(&heat->waiting, i + 2 * RUNS_AHEAD)->sites[0]);
		__builtin_prefetch(memo_run(&heat->waiting, i + RUNS_AHEAD)->sites[0]->names);
		heat_add_code(heat, run, run->kept, memo_get(&heat->waiting, run->number));
	}
	memo_clear(&heat->waiting);
	for (size_t i = 0; i < 1 << PENDING_BITS; i++)
		if (heat->pending[i].count)
			heat_settle(heat, &heat->pending[i]);
}

/* Widens the columns until @position has one. */
static void heat_reach(struct heat *heat, uint64_t position)
{
	struct heat_notes *notes = heat->notes;

	while (position >> heat->time_shift >= HEAT_COLUMNS) {
		heat->time_shift++;
		heat->waiting_column /= 2;
		for (size_t i = 0; i < heat->maps->len; i++)
			map_merge(heat_map_at(heat, i), 0, 1);
		for (size_t i = 0; i < HEAT_COLUMNS / 2; i++)
			notes[i] = notes_join(notes[2 * i], notes[2 * i + 1]);
		memset(notes + HEAT_COLUMNS / 2, 0, HEAT_COLUMNS / 2 * sizeof(*notes));
	}
}

/* The selected records of @shared are all in @column. */
static void heat_add_batch(struct heat *heat, const struct batch *shared, uint64_t column)
{
	unsigned int count = batch_list(shared, WALK_WITH_DATA, heat->accesses);
	const struct batch batch = *shared;

	if (column != heat->waiting_column || batch.table != heat->waiting.table)
		heat_flush(heat);
	heat->waiting_column = column;
	memo_enter(&heat->waiting, shared);
	batch_for_each_visit(visit, &batch) {
		if (htmtap_likely(visit->mask == visit->run->kept))
			memo_add(&heat->waiting, &visit->run->number, 1);
		else
			heat_add_code(heat, visit->run, visit->mask, 1);
	}
	for (unsigned int i = 0; i < count; i++) {
		struct record rec = batch_access(&batch, heat->accesses[i]);

		if (htmtap_likely(rec.addr->known))
			heat_add(heat, rec.addr, false, rec.data->sym, rec.data->owner, 1);
		else if (rec.site->type == HTMTAP_MARK)
			heat->notes[column] = notes_join(
				heat->notes[column],
				(struct heat_notes){ .marks = 1, .payload = record_payload(&rec) });
	}
}

/* @part has visits. It is halved until each piece lies in one column. */
static void heat_add_part(struct heat *heat, struct batch part)
{
	struct timeline *timeline = &heat->timeline;
	struct visit *first = part.visits, *last = first + part.count - 1, one = *first;
	uint64_t start, end, last_seq;

	while (first < last && !first->mask)
		first++;
	while (first < last && !last->mask)
		last--;
	if (!first->mask)
		return;
	last_seq = visit_seq(&part, last) + 31 - __builtin_clz(last->mask);
	start = timeline_peek(timeline, &part, first,
			      visit_seq(&part, first) + __builtin_ctz(first->mask));
	end = timeline_peek(timeline, &part, last, last_seq);
	heat_reach(heat, end);
	if (start >> heat->time_shift == end >> heat->time_shift) {
		heat_add_batch(heat, &part, end >> heat->time_shift);
		timeline_place(timeline, &part, last, last_seq);
	} else if (part.count > 1) {
		heat_add_part(heat, batch_split(&part, part.count / 2));
		heat_add_part(heat, part);
	} else {
		part.visits = &one;
		for (uint32_t left = first->mask; left; left &= left - 1) {
			one.mask = left & -left;
			heat_add_part(heat, part);
		}
	}
}

static int heat_count(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct heat *heat = container_of(consumer, struct heat, consumer);

	timeline_begin_batch(&heat->timeline, batch);
	heat_add_part(heat, *batch);
	return 0;
}

void heat_init(struct heat *heat, enum axis axis)
{
	*heat = (struct heat){ { NEED_SYM | NEED_ADDR_SYM | NEED_OWNER | axis_needs(axis),
				 .ordered = true, .batch = heat_count } };
	timeline_init(&heat->timeline, axis);
	heat->last_maps[0] = heat->last_maps[1] = NO_MAP;
	heat->pending = g_new0(struct heat_pending, 1 << PENDING_BITS);
	counts_init(&heat->index, 1, 0);
	heat->accesses = g_new(struct record_ref, BATCH_ADDRESSES + LIST_SLACK);
	heat->maps = g_array_new(false, false, sizeof(struct heat_map));
	g_array_set_clear_func(heat->maps, map_release);
}

void heat_release(struct heat *heat)
{
	timeline_release(&heat->timeline);
	counts_release(&heat->index);
	memo_release(&heat->waiting);
	g_free(heat->accesses);
	g_free(heat->pending);
	g_array_unref(heat->maps);
}

void heat_event(struct heat *heat, const struct event *event)
{
	struct timeline *timeline = &heat->timeline;
	uint64_t position;

	timeline_event(timeline, event);
	if (event->kind != EVENT_GAP && event->kind != EVENT_DAMAGE)
		return;
	position = event->kind == EVENT_GAP && event->gap.cause == GAP_BETWEEN_WINDOWS
			   ? timeline->end
			   : timeline->now;
	heat_reach(heat, position);
	heat->notes[position >> heat->time_shift].gap = true;
}

static int map_compare(const void *first, const void *second)
{
	const struct heat_map *a = first, *b = second;

	return COMPARE(b->total, a->total) ?: COMPARE(b->code, a->code) ?: COMPARE(a->lp, b->lp);
}

/* The counts of @map by row and name, in column 0 */
static struct counts map_join_columns(const struct heat_map *map)
{
	struct counts joined;

	counts_init(&joined, HEAT_KEY_WORDS, 1);
	for (size_t i = 0; i < map->cells.count; i++) {
		const uint64_t *key = counts_key(&map->cells, i);

		*counts_at(&joined,
			   (uint64_t[]){ key[HEAT_ROW], 0, key[HEAT_NAME], key[HEAT_PLACE] },
			   HEAT_KEY_WORDS) += *counts_values(&map->cells, i);
	}
	return joined;
}

/* The order in which they were counted depends on the workers, so it must decide nothing. */
static bool name_beats(const struct heat_name *name, const struct heat_name *other)
{
	if (name->count != other->count)
		return name->count > other->count;
	return (g_strcmp0(name->name, other->name) ?: g_strcmp0(name->place, other->place)) < 0;
}

static int key_compare(const void *first, const void *second)
{
	const uint64_t *a = first, *b = second;

	return COMPARE(a[HEAT_ROW], b[HEAT_ROW]) ?: COMPARE(a[HEAT_COLUMN], b[HEAT_COLUMN]);
}

/* The rows and columns that @named has. Release it. */
static struct counts cells_of(const struct counts *named)
{
	struct counts keys;

	counts_init(&keys, HEAT_NAME, 0);
	for (size_t i = 0; i < named->count; i++)
		counts_find(&keys, counts_key(named, i), HEAT_NAME);
	return keys;
}

/* Empty sums for the first @key_words of the keys of @named, in their order */
static struct counts sums_for(const struct counts *named, unsigned int key_words)
{
	struct counts keys = cells_of(named), sums;

	qsort(keys.entries, keys.count, keys.words * sizeof(uint64_t), key_compare);
	counts_init(&sums, key_words, sizeof(struct heat_sum) / sizeof(uint64_t));
	for (size_t i = 0; i < keys.count; i++)
		counts_append(&sums, counts_key(&keys, i));
	counts_release(&keys);
	return sums;
}

/* A function of a program, or a variable of a process. Underscores begin the C library's names. */
static bool name_is_of_program(const struct heat_map *map, const char *name, const char *place)
{
	if (!name || !place || strstr(place, ".so") || (name[0] == '_' && name[1] != 'Z'))
		return false;
	return map->code ? *place == '/'
			 : g_str_equal(place, "anon") || g_str_has_prefix(place, "file:");
}

struct counts heat_sum(const struct heat_map *map, unsigned int key_words)
{
	bool by_row = key_words == 1;
	struct counts named = by_row ? map_join_columns(map) : map->cells;
	struct counts sums = sums_for(&named, key_words);

	for (size_t i = 0; i < named.count; i++) {
		const uint64_t *key = counts_key(&named, i), count = *counts_values(&named, i);
		struct heat_sum *sum = (struct heat_sum *)counts_at(&sums, key, key_words);
		struct heat_name name = { count, field_string(key[HEAT_NAME]),
					  field_string(key[HEAT_PLACE]) };

		sum->count += count;
		if ((name.name || name.place) && name_beats(&name, &sum->commonest))
			sum->commonest = name;
		if (name_beats(&name, &sum->of_program) &&
		    name_is_of_program(map, name.name, name.place))
			sum->of_program = name;
	}
	if (by_row)
		counts_release(&named);
	return sums;
}

static size_t heat_cells(const struct heat *heat)
{
	size_t cells = 0;

	for (size_t i = 0; i < heat->maps->len; i++) {
		struct counts keys = cells_of(&heat_map_at(heat, i)->cells);

		cells += keys.count;
		counts_release(&keys);
	}
	return cells;
}

void heat_shrink(struct heat *heat)
{
	G_STATIC_ASSERT(MAX_MAPS * 2 * HEAT_COLUMNS <= MAX_CELLS);
	heat_flush(heat);
	g_array_sort(heat->maps, map_compare);
	g_array_set_size(heat->maps, MIN(heat->maps->len, MAX_MAPS));
	for (size_t rows = MAX_ROWS / 2; heat_cells(heat) > MAX_CELLS; rows = MAX(rows / 2, 2))
		for (size_t i = 0; i < heat->maps->len; i++)
			map_limit_rows(heat_map_at(heat, i), rows);
}
