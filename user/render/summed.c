// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/summed.h"

#define TEXT_ROWS 30

struct table *summed_table_new(const struct field_list *keys)
{
	static const struct column function[] = {
		{ FIELD_SYM, .json_only = true },
		{ FIELD_NAME },
		{ FIELD_FUNCTION },
	};

	if (keys->count)
		return table_for_keys(keys);
	return table_new(function, G_N_ELEMENTS(function), 0, SCOPE_ALL);
}

void summed_show(const struct sums *sums, const char *title, struct document *document,
		 struct extent extent)
{
	struct ranking ranking = table_rank(sums->table, extent_rows(extent, TEXT_ROWS));
	struct grid *grid = ranking_grid(&ranking, sums->table, g_strdup(title));

	grid->footnote = rest_to_string(grid, "more row", "; see --rows");
	document_add(document, grid);
	g_array_unref(ranking.rows);
}
