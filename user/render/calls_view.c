// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/calls_view.h"

#include "base/printable.h"

#define MAX_INDENT 40 /* levels; a deeper row shows its depth as a number */

struct calls_view {
	struct view view;
	struct calls calls;
	struct position_form form;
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

static char *indented_name(const struct function *function, uint32_t depth)
{
	g_autofree char *name = function ? function_words(function, true) : g_strdup("(unknown)");

	if (depth > MAX_INDENT)
		return g_strdup_printf("%*s(%u) %s", 2 * MAX_INDENT, "", depth, name);
	return g_strdup_printf("%*s%s", 2 * depth, "", name);
}

void describe_function(struct cells *cells, const struct function *function, uint32_t depth,
		       unsigned int flags)
{
	const struct function *known = function ?: &(struct function){};
	const char *dso = known->dso;

	cell_made(cells, "name", indented_name(function, depth),
		  CELL_NO_JSON | CELL_FUNCTION | flags);
	cell_made(cells, "dso", dso ? g_path_get_basename(dso) : NULL,
		  CELL_NO_JSON | CELL_OPTIONAL | flags);
	cell_sym(cells, known->sym);
	cell_text(cells, "name", known->name, CELL_ONLY_JSON);
	cell_text(cells, "dso", dso, CELL_ONLY_JSON);
	cell_add(cells, dso ? "dso_ip" : "ip", CELL_ADDRESS, known->address,
		 CELL_ONLY_JSON | known_if(function && !sym_if_true(known->sym)));
}

void describe_off_cpu(struct cells *cells, struct off_cpu time, unsigned int flags)
{
	cell_count(cells, "slept_ns", time.slept_ns, CELL_OPTIONAL | CELL_QUIET_ZERO | flags);
	cell_count(cells, "preempted_ns", time.preempted_ns,
		   CELL_OPTIONAL | known_if(time.preempted_ns));
}

void describe_position(struct cells *cells, const char *name, struct position position,
		       struct position_form form, unsigned int flags)
{
	char text[POSITION_SIZE];

	cell_made(cells, name, g_strdup(position_to_string(position, form, text)), flags);
}

static void describe_call(struct cells *cells, const void *item, const struct grid *grid)
{
	const struct calls_view *view = grid->context;
	const struct calls_query *query = &view->calls.query;
	enum calls_question question = query->question;
	const struct call_row *row = item;
	const struct spread *spread = &row->spread;
	struct position max_at = { spread->max_source, spread->max_window, spread->max_seq };
	unsigned int of_whole = CELL_OPTIONAL | known_if(spread->whole);

	cell_add(cells, "depth", CELL_NUMBER, row->depth + (question == CALLS_CALLERS),
		 CELL_ONLY_JSON | known_if(question == CALLS_TREE || query->levels));
	cell_count(cells, "calls", row->cost.calls, 0);
	cell_count(cells, "partial", row->cost.partial,
		   CELL_OPTIONAL | known_if(row->cost.partial));
	cell_count(cells, "self", row->cost.self,
		   CELL_OPTIONAL | known_if(question != CALLS_CALLERS));
	cell_count(cells, "total", row->cost.total, 0);
	cell_count(cells, "min", spread->min, of_whole);
	cell_count(cells, "median", spread->median, of_whole);
	cell_count(cells, "max", spread->max, of_whole);
	describe_position(cells, "max_at", max_at, view->form, of_whole);
	cell_add(cells, "max_seq", CELL_NUMBER, spread->max_seq, of_whole | CELL_ONLY_JSON);
	cell_text(cells, "max_source", spread->max_source, of_whole | CELL_ONLY_JSON);
	cell_add(cells, "max_window", CELL_NUMBER, spread->max_window, of_whole | CELL_ONLY_JSON);
	describe_off_cpu(cells, row->off_cpu, known_if(row->off_cpu.slept_ns));
	describe_function(cells, row->function, row->depth, 0);
}

static void calls_show(struct view *view, struct document *document, struct extent extent)
{
	struct calls *calls = calls_of(view);
	g_autoptr(GArray) rows = calls_rows(calls);
	struct grid *grid = grid_of_array(calls_title(&calls->query), describe_call, rows,
					  extent_rows(extent, SIZE_MAX));

	for (size_t i = grid->rows; i < rows->len; i++) {
		const struct call_row *row = &g_array_index(rows, struct call_row, i);

		if (calls->query.question != CALLS_CALLERS)
			grid->rest_count += row->cost.self;
		else if (!row->depth)
			grid->rest_count += row->cost.total;
	}
	container_of(view, struct calls_view, view)->form = extent.form;
	grid->context = container_of(view, struct calls_view, view);
	grid->footnote = rest_to_string(grid, "more row", "");
	document_add(document, grid);
}

static void calls_free(struct view *view)
{
	calls_release(calls_of(view));
	g_free(container_of(view, struct calls_view, view));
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
