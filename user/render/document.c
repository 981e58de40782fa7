// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/document.h"

static void fact_clear(void *fact)
{
	g_free(((struct fact *)fact)->text);
}

struct document *document_new(void)
{
	struct document *document = g_new(struct document, 1);

	document->facts = g_array_new(false, false, sizeof(struct fact));
	g_array_set_clear_func(document->facts, fact_clear);
	document->grids = g_ptr_array_new_with_free_func((GDestroyNotify)grid_free);
	return document;
}

void document_free(struct document *document)
{
	g_array_unref(document->facts);
	g_ptr_array_unref(document->grids);
	g_free(document);
}

void document_add_note(struct document *document, const char *name, enum message_level level,
		       const char *prefix, char *text)
{
	struct fact fact = { name, text, prefix, level };

	g_array_append_val(document->facts, fact);
}

void document_add_fact(struct document *document, const char *name, char *text)
{
	document_add_note(document, name, MESSAGE_INFO, NULL, text);
}

struct grid *document_add(struct document *document, struct grid *grid)
{
	g_ptr_array_add(document->grids, grid);
	return grid;
}

static void text_row(struct cells *row, const void *item, const struct grid *grid)
{
	const struct text_heading *headings = (const void *)grid->headings->data;
	char *const *texts = item;

	for (unsigned int i = 0; i < grid->headings->len; i++)
		cell_made(row, headings[i].name, texts[i] ? g_strdup(texts[i]) : NULL,
			  (headings[i].optional ? CELL_OPTIONAL : 0) |
				  (headings[i].is_function ? CELL_FUNCTION : 0))
			->kind = headings[i].kind == CELL_TEXT ? CELL_TEXT : CELL_FIGURE;
}

struct grid *document_add_grid(struct document *document, char *title)
{
	struct grid *grid = grid_new(title, text_row, NULL, 0, 0);

	grid->headings = g_array_new(false, false, sizeof(struct text_heading));
	grid->array = grid->headings;
	grid->context = g_ptr_array_new_with_free_func(g_free);
	grid->free_context = (GDestroyNotify)g_ptr_array_unref;
	return document_add(document, grid);
}

void grid_add_heading(struct grid *grid, struct text_heading heading)
{
	g_array_append_val(grid->headings, heading);
}

void grid_add_cell(struct grid *grid, char *text)
{
	GPtrArray *cells = grid->context;

	g_ptr_array_add(cells, text);
	grid->items = cells->pdata;
	grid->item_size = grid->headings->len * sizeof(char *);
	grid->rows = cells->len / grid->headings->len;
}

enum cell_kind cell_kind_of(enum field field)
{
	enum field_kind kind = field_info[field].kind;

	return kind <= KIND_SIGNED ? CELL_FIGURE : CELL_TEXT;
}
