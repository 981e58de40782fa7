// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/document_json.h"

#include "analysis/annotation.h"
#include "base/printable.h"
#include "symbols/demangle.h"

#define MAX_CELL_CHARACTERS 300
#define MAX_CXX_CHARACTERS 100
#define MAX_FACT_CHARACTERS 2000

/* A name may be a megabyte long, so it is cut. */
static void json_cut(struct json *json, const char *key, const char *text, long characters)
{
	g_autofree char *start = NULL, *cut = NULL;

	if (text && g_utf8_strlen(text, -1) > characters) {
		start = g_utf8_substring(text, 0, characters);
		cut = g_strconcat(start, "...", NULL);
	}
	json_string(json, key, cut ?: text);
}

static void json_text(struct json *json, const char *key, const char *text)
{
	json_cut(json, key, text, MAX_CELL_CHARACTERS);
}

/* Only a C++ name has parts that can be left out. A tree's indentation stays. */
static void json_short(struct json *json, const char *key, const char *text)
{
	int indent = text ? (int)strspn(text, " ") : 0;
	g_autofree char *name =
		text && strchr(text, '(') ? name_shorten(text + indent, MAX_CXX_CHARACTERS) : NULL;
	g_autofree char *indented = name ? g_strdup_printf("%*s%s", indent, "", name) : NULL;

	json_text(json, key, indented ?: text);
}

void json_function(struct json *json, const char *key, const char *name)
{
	g_autofree char *safe = name ? printable(name) : NULL;

	json_short(json, key, safe);
}

void json_name(struct json *json, const char *key, const char *name)
{
	g_autofree char *safe = name ? printable(name) : NULL;

	json_text(json, key, safe);
}

void json_sentence(struct json *json, const char *key, const char *text)
{
	json_cut(json, key, text, MAX_FACT_CHARACTERS);
}

static void json_column(struct json *json, const struct grid *grid, const struct heading *heading)
{
	static const char *const kinds[CELL_OBJECT] = {
		[CELL_TEXT] = "text",
		[CELL_BOOL] = "text",
		[CELL_SHARE] = "share",
		[CELL_ADDRESS] = "address",
	};
	auto_out struct out *buffer = out_new_memory();
	struct cells row;

	json_open(json, NULL, '{');
	json_text(json, "name", heading->name);
	json_string(json, "kind", kinds[heading->kind] ?: "number");
	json_open(json, "cells", '[');
	for (size_t i = 0; i < grid->rows; i++) {
		grid_row(grid, i, &row);
		(heading->flags & CELL_FUNCTION ? json_short : json_text)(
			json, NULL, cell_to_string(&row.at[heading->cell], buffer));
		cells_release(&row);
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void json_listed_function(struct json *json, const struct annotated_function *function)
{
	json_function(json, "name", function->names.name);
	json_name(json, "dso", function->names.dso);
	json_number(json, "total", function->count);
	json_bool(json, "lines", function->has_lines);
}

static void json_grid(const struct grid *grid, size_t details_of, void *data)
{
	struct heading headings[MAX_CELLS];
	unsigned int count = grid_headings(grid, headings);
	struct json *json = data;

	json_open(json, NULL, '{');
	json_text(json, "title", grid->title);
	json_sentence(json, "footnote", grid->footnote);
	json_nonzero(json, "detailsOf", details_of);
	if (grid->listed)
		json_listed_function(json, grid->listed);
	json_open(json, "columns", '[');
	for (unsigned int i = 0; i < count; i++)
		json_column(json, grid, &headings[i]);
	json_close(json, ']');
	json_close(json, '}');
}

void json_grids(struct json *json, const char *key, const struct document *document)
{
	json_open(json, key, '[');
	for (unsigned int i = 0; i < document->grids->len; i++)
		grid_visit(document->grids->pdata[i], json_grid, json);
	json_close(json, ']');
}

void json_facts(struct json *json, const struct document *document)
{
	for (unsigned int i = 0; i < document->facts->len; i++) {
		const struct fact *fact = &g_array_index(document->facts, struct fact, i);

		json_open(json, NULL, '[');
		json_text(json, NULL, fact->name);
		json_sentence(json, NULL, fact->text);
		json_close(json, ']');
	}
}
