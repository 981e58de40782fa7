// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/difference.h"

#include <stdlib.h>

struct join {
	const struct difference *difference;
	struct counterparts counterparts[NAMED_KINDS];
	struct counts numbers; /* of the changes, by their keys */
	GArray *changes;
};

void difference_init(struct difference *difference, const struct field_list *keys)
{
	enum field name = field_list_has(keys, FIELD_SYM) ? FIELD_SYM : FIELD_NAME;

	*difference = (struct difference){};
	for (enum side side = 0; side < SIDES; side++) {
		struct counter *counter = &difference->counters[side];

		counter_init(counter);
		difference->tables[side] = counter_add(counter, table_for_keys(keys));
		if (field_list_has(keys, name))
			difference->named[NAMED_FUNCTION][side] =
				counter_add(counter, counterparts_table_new(name));
		if (field_list_has(keys, FIELD_SRCLINE) && !field_list_has(keys, FIELD_SRCFILE))
			difference->named[NAMED_LINE][side] =
				counter_add(counter, counterparts_table_new(FIELD_SRCLINE));
	}
}

void difference_release(struct difference *difference)
{
	for (enum side side = 0; side < SIDES; side++)
		counter_release(&difference->counters[side]);
}

/* The function or line that @row is of, or NULL */
static const struct counterpart *join_find(struct join *join, enum named kind, enum side side,
					   const struct row *row)
{
	const struct table *table = join->difference->tables[side];
	const struct table *named = join->difference->named[kind][side];
	uint64_t name = named ? row_field(table, row, named->columns[0].field) : 0;

	return name ? counterparts_find(&join->counterparts[kind], side, field_string(name),
					row_field(table, row, named->columns[1].field))
		    : NULL;
}

static void change_add_place(struct change *change, const struct counterpart *named)
{
	if (!named || !named->namesake)
		return;
	change->dso = named->dso ?: change->dso;
	change->srcfile = named->srcfile ?: change->srcfile;
}

static void join_row(struct join *join, enum side side, const struct row *row)
{
	const struct counterpart *function = join_find(join, NAMED_FUNCTION, side, row);
	const struct counterpart *line = join_find(join, NAMED_LINE, side, row);
	const struct table *table = join->difference->tables[side];
	uint64_t key[1 + FIELD_COUNT] = {}; /* a bit for each column that is known, then those */
	struct change *change;
	size_t number;

	for (unsigned int i = 0; i < table->width; i++) {
		if (table->columns[i].field == FIELD_FUNCTION) {
			key[1 + i] = function ? function->pair : 0;
		} else if (table->columns[i].of_line) {
			key[1 + i] = line ? line->pair : 0;
		} else if (row_knows(table, row, i)) {
			key[0] |= 1ULL << i;
			key[1 + i] = row_value(table, row, i);
		}
	}
	number = counts_find(&join->numbers, key, 1 + table->width);
	if (number == join->changes->len)
		g_array_append_vals(join->changes, &(struct change){ table, *row }, 1);
	change = &g_array_index(join->changes, struct change, number);
	change->counts[side] += row->count;
	change_add_place(change, function);
	change_add_place(change, line);
}

static int change_compare(const void *first, const void *second)
{
	int64_t a = llabs(change_delta(first)), b = llabs(change_delta(second));

	return (a < b) - (a > b);
}

GArray *difference_changes(const struct difference *difference)
{
	struct join join = { difference,
			     .changes = g_array_new(false, false, sizeof(struct change)) };

	for (enum named kind = 0; kind < NAMED_KINDS; kind++)
		if (difference->named[kind][BEFORE])
			counterparts_init(&join.counterparts[kind], difference->named[kind]);
	counts_init(&join.numbers, 1 + difference->tables[BEFORE]->width, 0);
	for (enum side side = 0; side < SIDES; side++) {
		g_autoptr(GArray) rows = table_rank(difference->tables[side], SIZE_MAX).rows;

		for (unsigned int i = 0; i < rows->len; i++)
			join_row(&join, side, &g_array_index(rows, struct row, i));
	}
	counts_release(&join.numbers);
	for (enum named kind = 0; kind < NAMED_KINDS; kind++)
		if (difference->named[kind][BEFORE])
			counterparts_release(&join.counterparts[kind]);
	/* The sort is stable, so equal changes keep the order of the rankings. */
	g_array_sort(join.changes, change_compare);
	return join.changes;
}
