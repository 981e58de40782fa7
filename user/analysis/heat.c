// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/heat.h"

#include <string.h>

#include "stream/field.h"

#define FINEST_SHIFT 7 /* a cache line */
#define MAX_ROWS 96
/* Of the page, over all maps */
#define MAX_MAPS 512
#define MAX_CELLS 300000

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

static struct heat_map *heat_map_find(struct heat *heat, uint32_t lp, bool code)
{
	uint64_t key = (uint64_t)lp << 1 | code;
	size_t index = counts_find(&heat->index, &key, 1);

	if (htmtap_unlikely(index == heat->maps->len)) {
		struct heat_map map = { lp, code, FINEST_SHIFT };

		map_empty(&map);
		g_array_append_val(heat->maps, map);
	}
	return heat_map_at(heat, index);
}

static struct heat_notes notes_join(struct heat_notes first, struct heat_notes second)
{
	return (struct heat_notes){ first.gap || second.gap, first.marks + second.marks,
				    first.marks ? first.payload : second.payload };
}

/* Widens the columns until @position has one. */
static void heat_reach(struct heat *heat, uint64_t position)
{
	struct heat_notes *notes = heat->notes;

	while (position >> heat->time_shift >= HEAT_COLUMNS) {
		heat->time_shift++;
		for (size_t i = 0; i < heat->maps->len; i++)
			map_merge(heat_map_at(heat, i), 0, 1);
		for (size_t i = 0; i < HEAT_COLUMNS / 2; i++)
			notes[i] = notes_join(notes[2 * i], notes[2 * i + 1]);
		memset(notes + HEAT_COLUMNS / 2, 0, HEAT_COLUMNS / 2 * sizeof(*notes));
	}
}

static void heat_add(struct heat *heat, const struct htmtap_address *at, bool code, uint64_t column,
		     const char *name, const char *place, uint64_t count)
{
	bool translated = at->known & HTMTAP_HAS_LOGICAL;
	struct heat_map *map;
	uint64_t row;

	if (!translated && !(at->known & HTMTAP_HAS_PHYS))
		return;
	map = heat_map_find(heat, translated ? at->lp : HTMTAP_NO_LP, code);
	map->total += count;
	row = (translated ? at->logical : at->phys) >> map->shift;
	map_add(map, (uint64_t[]){ row, column, (uintptr_t)name, (uintptr_t)place }, count);
	map_limit_rows(map, MAX_ROWS);
}

/* The records of @mask are all in @column. Those of one cache line are in one row. */
static void heat_add_records(struct heat *heat, const struct batch *batch,
			     const struct visit *visit, uint32_t mask, uint64_t column)
{
	const struct run *run = visit->run;

	for (uint32_t left = mask; left;) {
		struct record rec = visit_record(batch, visit, __builtin_ctz(left));
		uint32_t later = run->new_lines & ~(left ^ (left - 1)),
			 line = left & ((later & -later) - 1);

		if (rec.site->type == HTMTAP_MARK) {
			struct heat_notes mark = { .marks = 1, .payload = record_payload(&rec) };

			heat->notes[column] = notes_join(heat->notes[column], mark);
			return;
		}
		heat_add(heat, &rec.site->ip, true, column, rec.names->name, rec.names->dso,
			 line == visit->mask ? visit_selected(visit)
					     : (unsigned int)__builtin_popcount(line));
		left &= ~line;
	}
	for (uint32_t left = mask & run->with_data; left; left &= left - 1) {
		struct record rec = visit_record(batch, visit, __builtin_ctz(left));

		heat_add(heat, rec.addr, false, column, rec.data->sym, rec.data->owner, 1);
	}
}

static void heat_add_visit(struct heat *heat, const struct batch *batch, const struct visit *visit)
{
	struct timeline *timeline = &heat->timeline;
	uint64_t seq = visit_seq(batch, visit), last = seq + 31 - __builtin_clz(visit->mask);
	uint64_t end = timeline_peek(timeline, batch, visit, last);

	heat_reach(heat, end);
	for (uint32_t left = visit->mask, part; left; left &= ~part) {
		uint64_t column =
			timeline_peek(timeline, batch, visit, seq + __builtin_ctz(left)) >>
			heat->time_shift;

		part = column == end >> heat->time_shift ? left : left & -left;
		heat_add_records(heat, batch, visit, part, column);
	}
	timeline_place(timeline, batch, visit, last);
}

static int heat_count(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct heat *heat = container_of(consumer, struct heat, consumer);

	timeline_begin_batch(&heat->timeline, batch);
	batch_for_each_visit(visit, batch)
		if (visit->mask)
			heat_add_visit(heat, batch, visit);
	return 0;
}

void heat_init(struct heat *heat, enum axis axis)
{
	*heat = (struct heat){ { NEED_SYM | NEED_ADDR_SYM | NEED_OWNER | axis_needs(axis),
				 .ordered = true, .batch = heat_count } };
	timeline_init(&heat->timeline, axis);
	counts_init(&heat->index, 1, 0);
	heat->maps = g_array_new(false, false, sizeof(struct heat_map));
	g_array_set_clear_func(heat->maps, map_release);
}

void heat_release(struct heat *heat)
{
	timeline_release(&heat->timeline);
	counts_release(&heat->index);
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

	return COMPARE(b->total, a->total);
}

/* The counts of @map, with its columns joined unless @key_words has them */
static struct counts map_by_name(const struct heat_map *map, unsigned int key_words)
{
	struct counts named;

	counts_init(&named, HEAT_KEY_WORDS, 1);
	for (size_t i = 0; i < map->cells.count; i++) {
		const uint64_t *key = counts_key(&map->cells, i);
		uint64_t joined[] = { key[HEAT_ROW], key_words > HEAT_COLUMN ? key[HEAT_COLUMN] : 0,
				      key[HEAT_NAME], key[HEAT_PLACE] };

		*counts_at(&named, joined, HEAT_KEY_WORDS) += *counts_values(&map->cells, i);
	}
	return named;
}

struct counts heat_sum(const struct heat_map *map, unsigned int key_words)
{
	struct counts named = map_by_name(map, key_words), sums;

	counts_init(&sums, key_words, sizeof(struct heat_sum) / sizeof(uint64_t));
	for (size_t i = 0; i < named.count; i++) {
		const uint64_t *key = counts_key(&named, i), count = *counts_values(&named, i);
		struct heat_sum *sum = (struct heat_sum *)counts_at(&sums, key, key_words);

		sum->count += count;
		if (count > sum->named && (key[HEAT_NAME] || key[HEAT_PLACE]))
			*sum = (struct heat_sum){ sum->count, count, field_string(key[HEAT_NAME]),
						  field_string(key[HEAT_PLACE]) };
	}
	counts_release(&named);
	return sums;
}

static size_t heat_cells(const struct heat *heat)
{
	size_t cells = 0;

	for (size_t i = 0; i < heat->maps->len; i++) {
		struct counts sums = heat_sum(heat_map_at(heat, i), 2);

		cells += sums.count;
		counts_release(&sums);
	}
	return cells;
}

void heat_shrink(struct heat *heat)
{
	G_STATIC_ASSERT(MAX_MAPS * 2 * HEAT_COLUMNS <= MAX_CELLS);
	g_array_sort(heat->maps, map_compare);
	g_array_set_size(heat->maps, MIN(heat->maps->len, MAX_MAPS));
	for (size_t rows = MAX_ROWS / 2; heat_cells(heat) > MAX_CELLS; rows = MAX(rows / 2, 2))
		for (size_t i = 0; i < heat->maps->len; i++)
			map_limit_rows(heat_map_at(heat, i), rows);
}
