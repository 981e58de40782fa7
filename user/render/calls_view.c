// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/calls_view.h"

#include <inttypes.h>

#include "base/printable.h"

#define MAX_INDENT 40 /* levels; a deeper row shows its depth as a number */

enum amount {
	AMOUNT_CALLS,
	AMOUNT_PARTIAL,
	AMOUNT_SELF,
	AMOUNT_TOTAL,
	AMOUNT_MIN,
	AMOUNT_MEDIAN,
	AMOUNT_MAX,
	AMOUNT_MAX_SEQ,
	AMOUNTS,
};

static const char *const amount_names[AMOUNTS] = { "calls", "partial", "self", "total",
						   "min",   "median",  "max",  "max_seq" };

struct calls_view {
	struct view view;
	struct calls calls;
};

static struct calls *calls_of(struct view *view)
{
	return &container_of(view, struct calls_view, view)->calls;
}

/* False where the row has no such amount. */
static bool row_amount(const struct calls *calls, const struct call_row *row, enum amount amount,
		       uint64_t *value)
{
	const struct spread *spread = &row->spread;
	const uint64_t values[AMOUNTS] = { row->cost.calls, row->cost.partial, row->cost.self,
					   row->cost.total, spread->min,       spread->median,
					   spread->max,	    spread->max_seq };

	*value = values[amount];
	if (amount == AMOUNT_SELF)
		return calls->query.question != CALLS_CALLERS;
	return amount >= AMOUNT_MIN ? spread->whole : amount != AMOUNT_PARTIAL || *value;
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
	g_autofree char *safe = printable(name);

	if (row->depth > MAX_INDENT)
		return g_strdup_printf("%*s(%u) %s", 2 * MAX_INDENT, "", row->depth, safe);
	return g_strdup_printf("%*s%s", 2 * row->depth, "", safe);
}

static void grid_add_row(struct grid *grid, const struct calls *calls, const struct call_row *row)
{
	const char *dso = row->function ? row->function->dso : NULL;
	g_autofree char *file = dso ? g_path_get_basename(dso) : NULL;
	uint64_t value;

	for (enum amount amount = 0; amount < AMOUNTS; amount++) {
		if (!row_amount(calls, row, amount, &value))
			grid_add_cell(grid, NULL);
		else if (amount == AMOUNT_MAX_SEQ) /* as --seq takes it */
			grid_add_cell(grid, g_strdup_printf("%" PRIu64, value));
		else
			grid_add_cell(grid, count_words(value));
	}
	grid_add_cell(grid, row_name(row));
	grid_add_cell(grid, file ? printable(file) : NULL);
}

static void calls_show(struct view *view, struct document *document, struct extent extent)
{
	struct calls *calls = calls_of(view);
	g_autoptr(GArray) rows = calls_rows(calls);
	struct grid *grid = document_add_grid(document, calls_title(&calls->query));
	size_t shown = MIN(extent.rows ?: SIZE_MAX, rows->len);
	g_autofree char *rest = count_noun(rows->len - shown, "more row");

	for (enum amount amount = 0; amount < AMOUNTS; amount++)
		grid_add_heading(grid,
				 (struct text_heading){ amount_names[amount], CELL_NUMBER, true });
	grid_add_heading(grid, (struct text_heading){ "name", CELL_TEXT });
	grid_add_heading(grid, (struct text_heading){ "dso", CELL_TEXT, true });
	for (size_t i = 0; i < shown; i++)
		grid_add_row(grid, calls, &g_array_index(rows, struct call_row, i));
	if (shown < rows->len)
		grid->footnote = g_strconcat("and ", rest, NULL);
}

static void json_function(struct json *json, const struct function *function)
{
	json_string(json, "sym", function->sym);
	json_string(json, "name", function->name);
	json_string(json, "dso", function->dso);
	if (!function->sym)
		json_hex(json, function->dso ? "dso_ip" : "ip", function->address);
}

static void out_json_row(struct out *out, const struct calls *calls, const struct call_row *row)
{
	struct json json = json_line(out, "row");
	uint64_t value;

	if (calls->query.question == CALLS_TREE)
		json_number(&json, "depth", row->depth);
	if (row->function)
		json_function(&json, row->function);
	for (enum amount amount = 0; amount < AMOUNTS; amount++)
		if (row_amount(calls, row, amount, &value))
			json_number(&json, amount_names[amount], value);
	if (row->spread.whole) {
		json_string(&json, "max_source", row->spread.max_source);
		json_number(&json, "max_window", row->spread.max_window);
	}
	json_end_line(&json);
}

static void calls_json(struct view *view, struct out *out, size_t limit)
{
	struct calls *calls = calls_of(view);
	g_autoptr(GArray) rows = calls_rows(calls);
	size_t shown = MIN(limit ?: SIZE_MAX, rows->len);
	uint64_t rest = 0, self;

	for (size_t i = 0; i < rows->len && !out->status; i++) {
		const struct call_row *row = &g_array_index(rows, struct call_row, i);

		if (i < shown)
			out_json_row(out, calls, row);
		else
			rest += row_amount(calls, row, AMOUNT_SELF, &self) ? self : row->cost.total;
	}
	out_json_rest(out, NULL, rows->len - shown, rest);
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
		.json = calls_json,
		.free = calls_free,
	};
	return &view->view;
}
