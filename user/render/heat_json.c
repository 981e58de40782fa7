// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/heat_json.h"

#include "render/document_json.h"

#define MAX_NAMES 20000

/* Rows and cells refer to their names by number. */
struct heat_writer {
	struct json *json;
	struct counts names; /* by name and place */
};

/* Writes two elements: its count, and its number. */
static void json_heat_name(struct heat_writer *writer, const struct heat_name *name)
{
	uint64_t key[] = { (uintptr_t)name->name, (uintptr_t)name->place };

	json_number(writer->json, NULL, name->count);
	json_number(writer->json, NULL, name->count ? counts_find(&writer->names, key, 2) : 0);
}

static void json_sum(struct heat_writer *writer, const struct heat_sum *sum)
{
	json_number(writer->json, NULL, sum->count);
	json_heat_name(writer, &sum->commonest);
}

/*
 * Each of "rows" is its address, its sum and the program's own name. "cells" is flat: a row's
 * index, a column, a sum.
 */
static void json_heat_map(struct heat_writer *writer, const struct heat_map *map)
{
	struct counts rows = heat_sum(map, 1), cells = heat_sum(map, 2);
	struct json *json = writer->json;

	json_open(json, NULL, '{');
	json_number(json, "code", map->code);
	json_number(json, "shift", map->shift);
	json_number(json, "total", map->total);
	if (map->lp != HTMTAP_NO_LP)
		json_number(json, "lp", map->lp);
	json_open(json, "rows", '[');
	for (size_t i = 0; i < rows.count; i++) {
		json_open(json, NULL, '[');
		json_hex(json, NULL, *counts_key(&rows, i) << map->shift);
		json_sum(writer, heat_sum_at(&rows, i));
		json_heat_name(writer, &heat_sum_at(&rows, i)->of_program);
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "cells", '[');
	for (size_t i = 0; i < cells.count; i++) {
		const uint64_t *key = counts_key(&cells, i);

		json_number(json, NULL, counts_find(&rows, &key[HEAT_ROW], 1));
		json_number(json, NULL, key[HEAT_COLUMN]);
		json_sum(writer, heat_sum_at(&cells, i));
	}
	json_close(json, ']');
	json_close(json, '}');
	counts_release(&rows);
	counts_release(&cells);
}

/* Writes at most MAX_NAMES. The page's script tells the user if it needs one beyond those. */
static void json_names(struct json *json, const struct counts *names)
{
	json_open(json, "names", '[');
	for (size_t i = 0; i < MIN(names->count, MAX_NAMES); i++) {
		json_open(json, NULL, '[');
		json_function(json, NULL, field_string(counts_key(names, i)[0]));
		json_name(json, NULL, field_string(counts_key(names, i)[1]));
		json_close(json, ']');
	}
	json_close(json, ']');
}

/* "gaps" has columns, and "marks" has [column, count, the first of them]. */
static void json_notes(struct json *json, const struct heat_notes *notes)
{
	json_open(json, "gaps", '[');
	for (unsigned int i = 0; i < HEAT_COLUMNS; i++)
		if (notes[i].gap)
			json_number(json, NULL, i);
	json_close(json, ']');
	json_open(json, "marks", '[');
	for (unsigned int i = 0; i < HEAT_COLUMNS; i++) {
		g_autofree char *first = mark_words(notes[i].payload);

		if (!notes[i].marks)
			continue;
		json_open(json, NULL, '[');
		json_number(json, NULL, i);
		json_number(json, NULL, notes[i].marks);
		json_string(json, NULL, first);
		json_close(json, ']');
	}
	json_close(json, ']');
}

void json_heat(struct json *json, const char *key, struct heat *heat)
{
	struct heat_writer writer = { json };

	counts_init(&writer.names, 2, 0);
	json_open(json, key, '{');
	json_string(json, "axis", timeline_label(&heat->timeline));
	json_string(json, "unit", axis_names[heat->timeline.axis]);
	json_number(json, "unstamped", heat->timeline.unstamped);
	json_number(json, "end", heat->timeline.end);
	json_number(json, "step", 1ULL << heat->time_shift);
	json_number(json, "omitted", heat->index.count - heat->maps->len);
	json_notes(json, heat->notes);
	json_open(json, "maps", '[');
	for (size_t i = 0; i < heat->maps->len; i++)
		json_heat_map(&writer, &g_array_index(heat->maps, struct heat_map, i));
	json_close(json, ']');
	json_names(json, &writer.names);
	json_close(json, '}');
	counts_release(&writer.names);
}
