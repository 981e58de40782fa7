// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/grid.h"

#include "render/value.h"

struct grid *grid_new(char *title, describe_fn *describe, const void *items, size_t item_size,
		      size_t rows)
{
	struct grid *grid = g_new(struct grid, 1);

	*grid = (struct grid){ title, .describe = describe, .items = items, .item_size = item_size,
			       .rows = rows };
	return grid;
}

struct grid *grid_of_array(char *title, describe_fn *describe, GArray *array, size_t limit)
{
	struct grid *grid = grid_new(title, describe, array->data, g_array_get_element_size(array),
				     MIN(array->len, limit));

	grid->array = g_array_ref(array);
	grid->rest_rows = array->len - grid->rows;
	return grid;
}

void grid_free(struct grid *grid)
{
	if (grid->free_context)
		grid->free_context(grid->context);
	g_clear_pointer(&grid->array, g_array_unref);
	g_free(grid->title);
	g_free(grid->footnote);
	g_free(grid);
}

struct cell *cell_text(struct cells *row, const char *name, const char *text, unsigned int flags)
{
	struct cell *cell = cell_add(row, name, CELL_TEXT, 0, flags | known_if(text));

	cell->text = text;
	return cell;
}

void cell_sym(struct cells *row, const char *sym)
{
	cell_text(row, "sym", sym_if_true(sym), CELL_ONLY_JSON);
}

struct cell *cell_made(struct cells *row, const char *name, char *text, unsigned int flags)
{
	struct cell *cell = cell_text(row, name, text, flags);

	cell->owned = text;
	return cell;
}

struct cell *cell_details(struct cells *row, const char *name, enum cell_kind kind,
			  struct grid *grid, unsigned int flags)
{
	struct cell *cell = cell_add(row, name, kind, 0, flags | known_if(grid));

	cell->grid = grid;
	return cell;
}

static unsigned int field_flags(enum field field)
{
	switch (field) {
	case FIELD_SYM:
		return CELL_FUNCTION | CELL_MANGLED | CELL_SYM;
	case FIELD_TARGET_SYM:
	case FIELD_CALLER:
	case FIELD_ADDR_SYM:
		return CELL_FUNCTION | CELL_MANGLED;
	case FIELD_NAME:
	case FIELD_INLINED:
	case FIELD_ALLOC_SITE:
		return CELL_FUNCTION;
	default:
		return 0;
	}
}

struct cell *cell_field(struct cells *row, const char *name, enum field field, uint64_t value,
			unsigned int flags)
{
	static const enum cell_kind kinds[] = {
		[KIND_HEX] = CELL_ADDRESS,
		[KIND_UNSIGNED] = CELL_NUMBER,
		[KIND_SIGNED] = CELL_SIGNED,
		[KIND_BOOL] = CELL_BOOL,
	};
	enum field_kind kind = field_info[field].kind;
	char text[9] = "";

	name = name ?: field_info[field].name;
	if (kind == KIND_STRING)
		return cell_text(row, name, field_string(value), flags | field_flags(field));
	if (kind != KIND_TEXT)
		return cell_add(row, name, kinds[kind], value, flags);
	mark_text(value, text);
	return cell_made(row, name, g_strndup(text, sizeof(text) - 1), flags);
}

void grid_row(const struct grid *grid, size_t index, struct cells *row)
{
	row->count = 0;
	grid->describe(row, (const char *)grid->items + index * grid->item_size, grid);
}

static bool cell_has_details(const struct cell *cell)
{
	return cell->kind >= CELL_OBJECT && cell->grid;
}

void cells_release(struct cells *row)
{
	for (struct cell *cell = row->at; cell < row->at + row->count; cell++) {
		if (cell_has_details(cell))
			grid_free(cell->grid);
		if (cell->owned)
			g_free(cell->owned);
	}
}

unsigned int grid_headings(const struct grid *grid, struct heading headings[MAX_CELLS])
{
	struct heading all[MAX_CELLS] = {};
	unsigned int count = 0;
	bool undecided = true;
	struct cells row;

	for (size_t index = 0; index < grid->rows && undecided; index++) {
		grid_row(grid, index, &row);
		undecided = false;
		for (unsigned int i = 0; i < row.count; i++) {
			const struct cell *cell = &row.at[i];

			if (all[i].name || cell->flags & CELL_ONLY_JSON ||
			    cell->kind >= CELL_OBJECT)
				continue;
			if (cell->flags & CELL_OPTIONAL && !cell_is_known(cell))
				undecided = true;
			else
				all[i] = (struct heading){ cell->name, cell->kind, cell->flags, i };
		}
		cells_release(&row);
	}
	for (unsigned int i = 0; i < MAX_CELLS; i++)
		if (all[i].name)
			headings[count++] = all[i];
	return count;
}

char *put_cell(char *at, const struct cell *cell)
{
	bool negative = (int64_t)cell->number < 0;

	switch (cell->kind) {
	case CELL_BOOL:
		return put_number(at, KIND_BOOL, cell->number);
	case CELL_ADDRESS:
		return put_number(at, KIND_HEX, cell->number);
	case CELL_SIGNED:
		return put_number(at, KIND_SIGNED, cell->number);
	case CELL_COUNT:
		return put_count(at, cell->number);
	case CELL_DELTA:
		*at = negative ? '-' : '+';
		return put_count(at + 1, negative ? -cell->number : cell->number);
	case CELL_SHARE:
		return put_share(at, cell->number, cell->whole);
	default:
		return put_number(at, KIND_UNSIGNED, cell->number);
	}
}

const char *cell_to_string(const struct cell *cell, struct out *buffer)
{
	if (!cell_is_known(cell))
		return cell->flags & CELL_BLANK ? "" : NULL;
	out_discard(buffer);
	if (cell->kind <= CELL_FIGURE)
		out_string(buffer, cell_demangled(cell));
	else
		out_commit(buffer, put_cell(out_room(buffer), cell));
	return out_text(buffer);
}

static void grid_visit_as(const struct grid *grid, bool is_outermost, size_t details_of,
			  grid_visit_fn *visit, void *data)
{
	bool has_details = true;
	struct cells row;

	if (grid->title)
		visit(grid, details_of, data);
	for (size_t index = 0; index < grid->rows && has_details; index++) {
		size_t explained = grid->title && is_outermost ? index + 1 : 0;

		grid_row(grid, index, &row);
		has_details = false;
		for (const struct cell *cell = row.at; cell < row.at + row.count; cell++) {
			has_details |= cell->kind >= CELL_OBJECT;
			if (cell_has_details(cell) && !(cell->flags & CELL_ONLY_JSON) &&
			    (cell->grid->rows || !(cell->flags & CELL_OPTIONAL)))
				grid_visit_as(cell->grid, false, details_of ?: explained, visit,
					      data);
		}
		cells_release(&row);
	}
}

void grid_visit(const struct grid *grid, grid_visit_fn *visit, void *data)
{
	grid_visit_as(grid, true, 0, visit, data);
}
