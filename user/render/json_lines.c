// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/json_lines.h"

#include "render/grid_slices.h"

static void json_row(struct json *json, const struct grid *grid, size_t index);

static void json_object(struct json *json, const char *key, const struct grid *grid, size_t index)
{
	json_open(json, key, '{');
	json_row(json, grid, index);
	json_close(json, '}');
}

static void json_words(struct json *json, const char *key, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);

	json_open(json, key, '[');
	for (char **word = words; *word; word++)
		json_string(json, NULL, g_str_equal(*word, "-") ? NULL : *word);
	json_close(json, ']');
}

static void json_cell(struct json *json, const struct cell *cell)
{
	struct out *out = json->out;

	switch (cell->kind) {
	case CELL_TEXT:
	case CELL_FIGURE:
		json_string(json,
			    cell->flags & CELL_SYM && sym_is_stand_in(cell->text)
				    ? field_info[FIELD_NAME].name
				    : cell->key,
			    cell->text);
		break;
	case CELL_WORDS:
		json_words(json, cell->key, cell->text);
		break;
	case CELL_BOOL:
		json_bool(json, cell->key, cell->number);
		break;
	case CELL_ADDRESS:
		json_hex(json, cell->key, cell->number);
		break;
	case CELL_SIGNED:
	case CELL_DELTA:
		json_key(json, cell->key);
		out_commit(out, put_number(out_room(out), KIND_SIGNED, cell->number));
		break;
	case CELL_OBJECT:
		json_object(json, cell->key, cell->grid, 0);
		break;
	case CELL_ROWS:
		json_open(json, cell->key, '[');
		for (size_t i = 0; i < cell->grid->rows; i++)
			json_object(json, NULL, cell->grid, i);
		json_close(json, ']');
		break;
	default:
		json_number(json, cell->key, cell->number);
	}
}

static void json_cells(struct json *json, const struct cells *row, bool amounts)
{
	for (const struct cell *cell = row->at; cell < row->at + row->count; cell++)
		if (!(cell->flags & (CELL_UNKNOWN | CELL_NO_JSON)) &&
		    (cell->kind >= CELL_COUNT) == amounts)
			json_cell(json, cell);
}

static void json_row(struct json *json, const struct grid *grid, size_t index)
{
	struct cells row;

	grid_row(grid, index, &row);
	json_cells(json, &row, false);
	json_cells(json, &row, true);
	cells_release(&row);
}

static struct json json_grid_line(struct out *out, const char *type, const struct grid *grid)
{
	struct json json = json_line(out, type);

	json_string(&json, "table", grid->name);
	return json;
}

static void slice_write_json(const struct slice *slice, void *unused)
{
	for (size_t i = slice->first; i < slice->end; i++) {
		struct json json =
			json_grid_line(slice->out, slice->grid->type ?: "row", slice->grid);

		json_row(&json, slice->grid, i);
		json_end_line(&json);
	}
}

static void out_grid_json(struct out *out, const struct grid *grid)
{
	struct json json;

	grid_slices(grid, out, slice_write_json, NULL);
	if (!grid->rest_rows)
		return;
	json = json_grid_line(out, "rest", grid);
	json_number(&json, "rows", grid->rest_rows);
	json_number(&json, "count", grid->rest_count);
	json_end_line(&json);
}

void out_document_json(struct out *out, const struct document *document)
{
	for (unsigned int i = 0; i < document->facts->len; i++) {
		const struct fact *fact = &g_array_index(document->facts, struct fact, i);

		if (fact->prefix)
			message(fact->level, "%s%s", fact->prefix, fact->text);
	}
	for (unsigned int i = 0; i < document->grids->len; i++)
		out_grid_json(out, document->grids->pdata[i]);
}
