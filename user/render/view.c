// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/view.h"

#define COLUMN_HIDDEN (CELL_ONLY_JSON | CELL_NO_JSON)
#define ROWS_AHEAD 6L

size_t extent_room(struct extent extent, const struct document *document, unsigned int taken)
{
	taken += document->facts->len;
	return extent.lines > taken ? extent.lines - taken : 1;
}

struct ranking_context {
	const struct table *table;
	uint64_t total;
	unsigned int flags[FIELD_COUNT]; /* by the table's columns */
	bool *ambiguous;		 /* by class: whether its rows show their file; or NULL */
};

static void context_free(void *data)
{
	g_free(((struct ranking_context *)data)->ambiguous);
	g_free(data);
}

static bool column_varies(const struct ranking *ranking, const struct table *table,
			  unsigned int column)
{
	const struct row *rows = (const struct row *)ranking->rows->data;

	for (size_t i = 1; i < ranking->rows->len; i++)
		if (row_knows(table, &rows[i], column) != row_knows(table, rows, column) ||
		    row_value(table, &rows[i], column) != row_value(table, rows, column))
			return true;
	return false;
}

static bool column_is_known(const struct table *table, unsigned int column)
{
	for (uint64_t class = 0; class < table->classes.count; class ++)
		if (row_knows(table, &(struct row){ .key = &class }, column))
			return true;
	return false;
}

/* The classes tell which optional columns are empty, which spares a look at every row. */
static unsigned int column_flags(const struct ranking *ranking,
				 const struct ranking_context *context, unsigned int index)
{
	const struct table *table = context->table;
	const struct column *column = &table->columns[index];

	if (column->field == FIELD_FUNCTION ||
	    (column->optional && !column_is_known(table, index)) ||
	    (column->of_line && !context->ambiguous))
		return COLUMN_HIDDEN;
	if (column->json_only || (column->if_varied && !column_varies(ranking, table, index)))
		return CELL_ONLY_JSON;
	return column->optional || column->of_line ? CELL_OPTIONAL : 0;
}

/* In their order, rows lie all over a large table, and so do their classes and names. */
HTMTAP_INLINE void ranking_prefetch(const struct table *table, const struct row *row)
{
	const uint64_t *class = row_class(table, row + ROWS_AHEAD);

	__builtin_prefetch(row[4 * ROWS_AHEAD].key);
	__builtin_prefetch(row[4 * ROWS_AHEAD].key + table->key_words - 1);
	__builtin_prefetch(row_class(table, row + 2 * ROWS_AHEAD));
	__builtin_prefetch(row_class(table, row + 2 * ROWS_AHEAD) + table->width);
	for (unsigned int i = 0; i < table->width; i++)
		if (field_info[table->columns[i].field].kind == KIND_STRING)
			__builtin_prefetch(field_string(class[1 + i]));
}

static void describe_ranked(struct cells *cells, const void *item, const struct grid *grid)
{
	const struct ranking_context *context = grid->context;
	const struct table *table = context->table;
	const struct sum_layout *layout = table->layout;
	const struct row *row = item;
	uint64_t total = row_total(table, row);

	if ((const struct row *)grid->items + grid->rows - row > 4 * ROWS_AHEAD)
		ranking_prefetch(table, row);
	if (!layout)
		cell_add(cells, "share", CELL_SHARE, row->count, CELL_NO_JSON)->whole =
			context->total;
	cell_count(cells,
		   layout	   ? layout->names[0]
		   : table->totals ? "self"
				   : "count",
		   row->count, 0)
		->key = "count";
	if (table->totals)
		cell_count(cells, "total", total, CELL_OPTIONAL | known_if(total));
	for (unsigned int sum = 1; layout && sum < layout->count; sum++)
		cell_count(cells, layout->names[sum], row_sum(table, row, sum), 0);
	for (unsigned int i = 0; i < table->width; i++)
		if (context->flags[i] != COLUMN_HIDDEN)
			cell_column(cells, table, row, i,
				    context->flags[i] | known_if(!table->columns[i].of_line ||
								 context->ambiguous[row->key[0]]));
}

void cell_column(struct cells *cells, const struct table *table, const struct row *row,
		 unsigned int column, unsigned int flags)
{
	enum field field = table->columns[column].field;
	bool known = row_knows(table, row, column);
	uint64_t value = known ? row_value(table, row, column) : 0;

	/* JSON has a stripped function's stand-in only as "name", so do not write it twice. */
	if (field == FIELD_SYM && row_field(table, row, FIELD_NAME) &&
	    sym_is_stand_in(field_string(value)))
		flags |= CELL_NO_JSON;
	cell_field(cells, table->columns[column].name, field, value, flags | known_if(known));
}

struct grid *ranking_grid(const struct ranking *ranking, const struct table *table, char *title)
{
	struct grid *grid = grid_of_array(title, describe_ranked, ranking->rows, SIZE_MAX);
	struct ranking_context *context = g_new(struct ranking_context, 1);

	*context = (struct ranking_context){ table, ranking->total };
	for (unsigned int i = 0; i < table->width; i++) {
		if (table->columns[i].of_line)
			context->ambiguous = table_ambiguous_lines(table);
		context->flags[i] = column_flags(ranking, context, i);
	}
	grid->context = context;
	grid->free_context = context_free;
	grid->rest_rows = ranking->rest_rows;
	grid->rest_count = ranking->rest_count;
	return grid;
}

char *rest_to_string(const struct grid *grid, const char *noun, const char *advice)
{
	g_autofree char *rest = count_noun(grid->rest_rows, noun);

	return grid->rest_rows ? g_strconcat("and ", rest, advice, NULL) : NULL;
}
