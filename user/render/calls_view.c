// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/calls_view.h"

#include "base/printable.h"

#define MAX_INDENT 40 /* levels; a deeper row shows its depth as a number */

struct calls_view {
	struct view view;
	struct calls calls;
};

static struct calls *calls_of(struct view *view)
{
	return &container_of(view, struct calls_view, view)->calls;
}

static char *calls_title(const struct calls_query *query)
{
	g_autofree char *function = printable(query->function ?: "");

	switch (query->question) {
	case CALLS_CALLERS:
		return g_strconcat("Callers of ", function, ", and what those calls cost", NULL);
	case CALLS_TREE:
		return g_strconcat("Call tree", *function ? " of " : "", function, NULL);
	case CALLS_ENTRIES:
		return g_strdup("System calls, faults and interrupts, in instructions");
	default:
		return g_strdup("Calls, in instructions");
	}
}

static char *row_name(const struct call_row *row)
{
	g_autofree char *name =
		row->function ? function_words(row->function, true) : g_strdup("(unknown)");

	if (row->depth > MAX_INDENT)
		return g_strdup_printf("%*s(%u) %s", 2 * MAX_INDENT, "", row->depth, name);
	return g_strdup_printf("%*s%s", 2 * row->depth, "", name);
}

static void describe_function(struct cells *cells, const struct call_row *row)
{
	const struct function *function = row->function ?: &(struct function){};
	const char *dso = function->dso;

	cell_made(cells, "name", row_name(row), CELL_NO_JSON);
	cell_made(cells, "dso", dso ? g_path_get_basename(dso) : NULL,
		  CELL_NO_JSON | CELL_OPTIONAL);
	cell_text(cells, "sym", function->sym, CELL_ONLY_JSON);
	cell_text(cells, "name", function->name, CELL_ONLY_JSON);
	cell_text(cells, "dso", dso, CELL_ONLY_JSON);
	cell_add(cells, dso ? "dso_ip" : "ip", CELL_ADDRESS, function->address,
		 CELL_ONLY_JSON | known_if(row->function && !function->sym));
}

static void describe_call(struct cells *cells, const void *item, const struct grid *grid)
{
	enum calls_question question = ((const struct calls_query *)grid->context)->question;
	const struct call_row *row = item;
	const struct spread *spread = &row->spread;
	unsigned int of_whole = CELL_OPTIONAL | known_if(spread->whole);

	cell_add(cells, "depth", CELL_NUMBER, row->depth,
		 CELL_ONLY_JSON | known_if(question == CALLS_TREE));
	cell_count(cells, "calls", row->cost.calls, 0);
	cell_count(cells, "partial", row->cost.partial,
		   CELL_OPTIONAL | known_if(row->cost.partial));
	cell_count(cells, "self", row->cost.self,
		   CELL_OPTIONAL | known_if(question != CALLS_CALLERS));
	cell_count(cells, "total", row->cost.total, 0);
	cell_count(cells, "min", spread->min, of_whole);
	cell_count(cells, "median", spread->median, of_whole);
	cell_count(cells, "max", spread->max, of_whole);
	cell_add(cells, "max_seq", CELL_NUMBER, spread->max_seq, of_whole);
	cell_text(cells, "max_source", spread->max_source, of_whole | CELL_ONLY_JSON);
	cell_add(cells, "max_window", CELL_NUMBER, spread->max_window, of_whole | CELL_ONLY_JSON);
	describe_function(cells, row);
}

static void calls_show(struct view *view, struct document *document, struct extent extent)
{
	struct calls *calls = calls_of(view);
	g_autoptr(GArray) rows = calls_rows(calls);
	struct grid *grid = grid_of_array(calls_title(&calls->query), describe_call, rows,
					  extent_rows(extent, SIZE_MAX));

	for (size_t i = grid->rows; i < rows->len; i++) {
		struct call_cost cost = g_array_index(rows, struct call_row, i).cost;

		grid->rest_count += calls->query.question == CALLS_CALLERS ? cost.total : cost.self;
	}
	grid->context = &calls->query;
	grid->footnote = rest_to_string(grid, "more row", "");
	document_add(document, grid);
}

static void calls_free(struct view *view)
{
	calls_release(calls_of(view));
	g_free(container_of(view, struct calls_view, view));
}

GArray *calls_view_nodes(struct view *view)
{
	return calls_of(view)->tree.nodes;
}

struct view *calls_view_new(struct calls_query query)
{
	struct calls_view *view = g_new(struct calls_view, 1);

	calls_init(&view->calls, query);
	view->view = (struct view){
		.consumer = &view->calls.consumer,
		.show = calls_show,
		.free = calls_free,
	};
	return &view->view;
}
