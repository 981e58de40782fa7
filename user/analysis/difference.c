// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/difference.h"

#include <stdlib.h>

struct join {
	const struct difference *difference;
	struct counterparts counterparts;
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
			difference->functions[side] =
				counter_add(counter, counterparts_table_new(name));
	}
}

void difference_release(struct difference *difference)
{
	for (enum side side = 0; side < SIDES; side++)
		counter_release(&difference->counters[side]);
}

/* 0 if it is unknown */
static uint64_t row_field(const struct table *table, const struct row *row, enum field field)
{
	for (unsigned int i = 0; i < table->width; i++)
		if (table->columns[i].field == field && row_knows(table, row, i))
			return row_value(table, row, i);
	return 0;
}

/* NULL unless the row is of one function */
static const struct counterpart *join_function(struct join *join, enum side side,
					       const struct row *row)
{
	const struct table *table = join->difference->tables[side];
	const struct table *functions = join->difference->functions[side];
	uint64_t name = functions ? row_field(table, row, functions->columns[0].field) : 0;

	return name ? counterparts_find(&join->counterparts, side, field_string(name),
					row_field(table, row, FIELD_FUNCTION))
		    : NULL;
}

static void join_row(struct join *join, enum side side, const struct row *row)
{
	const struct counterpart *function = join_function(join, side, row);
	const struct table *table = join->difference->tables[side];
	uint64_t key[1 + FIELD_COUNT] = {}; /* a bit for each column that is known, then those */
	struct change *change;
	size_t number;

	for (unsigned int i = 0; i < table->width; i++) {
		key[0] |= (uint64_t)row_knows(table, row, i) << i;
		if (table->columns[i].field == FIELD_FUNCTION)
			key[1 + i] = function ? function->pair : 0;
		else if (row_knows(table, row, i))
			key[1 + i] = row_value(table, row, i);
	}
	number = counts_find(&join->numbers, key, 1 + table->width);
	if (number == join->changes->len)
		g_array_append_vals(join->changes, &(struct change){ table, *row }, 1);
	change = &g_array_index(join->changes, struct change, number);
	change->counts[side] += row->count;
	if (function && function->namesake) {
		change->dso = function->dso ?: change->dso;
		change->srcfile = function->srcfile ?: change->srcfile;
	}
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

	if (difference->functions[BEFORE])
		counterparts_init(&join.counterparts, difference->functions);
	counts_init(&join.numbers, 1 + difference->tables[BEFORE]->width, 0);
	for (enum side side = 0; side < SIDES; side++) {
		g_autoptr(GArray) rows = table_rank(difference->tables[side], SIZE_MAX).rows;

		for (unsigned int i = 0; i < rows->len; i++)
			join_row(&join, side, &g_array_index(rows, struct row, i));
	}
	counts_release(&join.numbers);
	if (difference->functions[BEFORE])
		counterparts_release(&join.counterparts);
	/* The sort is stable, so equal changes keep the order of the rankings. */
	g_array_sort(join.changes, change_compare);
	return join.changes;
}
