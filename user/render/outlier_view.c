// SPDX-License-Identifier: GPL-2.0-or-later
/* report --outlier */
#include "analysis/outlier.h"
#include "base/printable.h"
#include "render/calls_view.h"

#define TEXT_ROWS 20

struct outlier_view {
	struct view view;
	struct outlier outlier;
	struct divergence divergence;
	struct position_form form;
};

static struct outlier_view *outlier_view_of(struct view *view)
{
	return container_of(view, struct outlier_view, view);
}

static void describe_divergence(struct cells *cells, const void *item, const struct grid *grid)
{
	const struct outlier_view *view = grid->context;
	const struct divergence *divergence = item;

	describe_position(cells, "at", divergence->at, view->form, 0);
	describe_position(cells, "typical_at", divergence->typical_at, view->form, 0);
	describe_function(cells, divergence->function, 0, 0);
	cell_text(cells, "srcline", divergence->srcline, CELL_OPTIONAL);
}

static void describe_row(struct cells *cells, const void *item, const struct grid *grid)
{
	const struct outlier_row *row = item;

	cell_count(cells, "typical", row->typical, 0);
	cell_count(cells, "outlier", row->outlier, 0);
	cell_add(cells, "delta", CELL_DELTA, row->outlier - row->typical, 0);
	describe_function(cells, row->function, 0, 0);
}

static char *call_to_string(const struct traced_call *call, const char *which,
			    struct position_form form)
{
	g_autofree char *cost = count_noun(call->total, "instruction");
	uint64_t off_ns = call->off_cpu.slept_ns + call->off_cpu.preempted_ns;
	g_autoptr(GString) text = g_string_new(NULL);
	char at[POSITION_SIZE];

	g_string_printf(text, "%s: %s at %s", which, cost, position_to_string(call->at, form, at));
	if (off_ns)
		g_string_append_printf(text, ", and %.3f ms off the CPU", (double)off_ns / 1e6);
	return printable(text->str);
}

static void outlier_show_path(struct outlier_view *view, struct document *document,
			      const struct traced_call *typical)
{
	struct grid *grid;

	if (!outlier_diverges(&view->outlier, typical, &view->divergence)) {
		document_add_note(
			document, "Path", MESSAGE_INFO, "--outlier: ",
			g_strdup("no selected branch went another way, interrupts aside"));
		return;
	}
	grid = grid_new(g_strdup("The first branch that went another way"), describe_divergence,
			&view->divergence, sizeof(view->divergence), 1);
	grid->type = "divergence";
	grid->context = view;
	document_add(document, grid);
}

static void outlier_show_costs(struct outlier_view *view, struct document *document,
			       const struct traced_call *typical, size_t limit)
{
	g_autoptr(GArray) rows = outlier_rows(&view->outlier, typical);
	struct grid *grid =
		grid_of_array(g_strdup("Each function's own instructions in the two calls"),
			      describe_row, rows, limit);

	for (size_t i = grid->rows; i < rows->len; i++)
		grid->rest_count += g_array_index(rows, struct outlier_row, i).outlier;
	grid->footnote = rest_to_string(grid, "more function", "; see --rows");
	document_add(document, grid);
}

static void outlier_show(struct view *base, struct document *document, struct extent extent)
{
	struct outlier_view *view = outlier_view_of(base);
	const struct outlier *outlier = &view->outlier;
	g_autofree char *whole = count_noun(outlier->whole, "whole call");
	g_autofree char *partial = count_noun(outlier->partial, "partial call");
	g_autofree char *costliest = g_strconcat("the costliest of ", whole, NULL);
	const struct traced_call *typical;

	call_scope_tell(&outlier->scope);
	if (outlier->partial)
		document_add_note(document, "Left out", MESSAGE_INFO, "--outlier: left out ",
				  g_steal_pointer(&partial));
	if (outlier->whole < 2) {
		document_add_note(
			document, "Outlier", MESSAGE_WARNING, "--outlier: ",
			g_strconcat("it takes two whole calls to compare, and the trace has ",
				    whole, NULL));
		return;
	}
	view->form = extent.form;
	typical = outlier_median(outlier);
	document_add_note(document, "Outlier", MESSAGE_INFO, "--outlier: ",
			  call_to_string(outlier->costliest, costliest, extent.form));
	document_add_note(document, "Typical", MESSAGE_INFO,
			  "--outlier: ", call_to_string(typical, "the median", extent.form));
	outlier_show_path(view, document, typical);
	outlier_show_costs(view, document, typical, extent_rows(extent, TEXT_ROWS));
}

static void outlier_free(struct view *view)
{
	outlier_release(&outlier_view_of(view)->outlier);
	g_free(outlier_view_of(view));
}

struct view *outlier_view_new(const char *function)
{
	struct outlier_view *view = g_new0(struct outlier_view, 1);

	outlier_init(&view->outlier, function);
	view->view = (struct view){ &view->outlier.consumer, .show = outlier_show,
				    .free = outlier_free };
	return &view->view;
}
