// SPDX-License-Identifier: GPL-2.0-or-later
/* report --each */
#include "analysis/each_call.h"
#include "base/printable.h"
#include "render/calls_view.h"

struct each_view {
	struct view view;
	struct each_call each;
	struct position_form form;
	bool one_function;
};

static struct each_view *each_view_of(struct view *view)
{
	return container_of(view, struct each_view, view);
}

static void describe_listed_call(struct cells *cells, const void *item, const struct grid *grid)
{
	const struct each_view *view = grid->context;
	const struct listed_call *call = item;

	describe_position(cells, "at", call->at, view->form, 0);
	cell_field(cells, NULL, FIELD_TID, call->task ? call->task->tid : 0,
		   CELL_OPTIONAL | known_if(call->task));
	cell_count(cells, "self", call->self, 0);
	cell_count(cells, "total", call->total, 0);
	describe_off_cpu(cells, call->off_cpu, known_if(call->task || call->off_cpu.slept_ns));
	cell_add(cells, "partial", CELL_BOOL, true, CELL_OPTIONAL | known_if(call->partial));
	describe_function(cells, call->function, 0, view->one_function ? CELL_ONLY_JSON : 0);
	cell_made(cells, "caller", call->caller ? function_words(call->caller, true) : NULL,
		  CELL_OPTIONAL | CELL_FUNCTION);
}

static void each_show(struct view *base, struct document *document, struct extent extent)
{
	struct each_view *view = each_view_of(base);
	g_autofree char *function = printable(view->each.scope.pattern);
	GArray *calls = view->each.calls;
	const struct listed_call *call = (const struct listed_call *)calls->data;
	struct grid *grid;

	each_call_finish(&view->each);
	grid = grid_of_array(g_strconcat("Calls of ", function, ", in instructions", NULL),
			     describe_listed_call, calls, extent_rows(extent, SIZE_MAX));
	view->form = extent.form;
	view->one_function = true;
	for (size_t i = 0; i < calls->len; i++) {
		view->one_function &= call[i].function == call->function;
		grid->rest_count += i < grid->rows ? 0 : call[i].self;
	}
	grid->context = view;
	grid->footnote = rest_to_string(grid, "more call", "");
	document_add(document, grid);
}

static void each_free(struct view *view)
{
	each_call_release(&each_view_of(view)->each);
	g_free(each_view_of(view));
}

struct view *each_view_new(const char *function)
{
	struct each_view *view = g_new0(struct each_view, 1);

	each_call_init(&view->each, function);
	view->view = (struct view){ &view->each.consumer, .show = each_show, .free = each_free };
	return &view->view;
}
