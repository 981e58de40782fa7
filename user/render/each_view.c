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

/* From @first up to @end, with commas between. NULL if none is known. */
static char *passed_to_string(const struct passed *passed, unsigned int first, unsigned int end,
			      const char *if_assumed)
{
	GString *text = g_string_new(NULL);
	bool is_known = false;

	for (unsigned int i = first; i < end; i++) {
		g_string_append(text, i > first ? "," : "");
		if (passed->certainties[i])
			g_string_append_printf(text, "0x%" PRIx64 "%s", passed->numbers[i],
					       passed->certainties[i] == ASSUMED ? if_assumed : "");
		else
			g_string_append_c(text, '-');
		is_known |= passed->certainties[i];
	}
	return g_string_free(text, !is_known);
}

static void describe_passed(struct cells *cells, const struct passed *passed)
{
	const unsigned int result = CALL_ARGUMENTS, for_people = CELL_OPTIONAL | CELL_NO_JSON;

	cell_made(cells, "args", passed_to_string(passed, 0, passed->count, "?"), for_people);
	cell_made(cells, "result", passed_to_string(passed, result, result + 1, "?"), for_people);
	cell_made(cells, "args", passed_to_string(passed, 0, passed->count, ""), CELL_ONLY_JSON)
		->kind = CELL_WORDS;
	cell_made(cells, "result", passed_to_string(passed, result, result + 1, ""),
		  CELL_ONLY_JSON);
	cell_add(cells, "assumed", CELL_BOOL, true,
		 CELL_ONLY_JSON | known_if(memchr(passed->certainties, ASSUMED,
						  sizeof(passed->certainties))));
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
	describe_passed(cells, call->passed ?: &(struct passed){});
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
