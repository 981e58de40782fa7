// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/check.h"

static struct self_check *check_of(struct view *view)
{
	return &container_of(view, struct check_view, view)->check;
}

static char *result_position(const struct check_result *result, struct position_form form)
{
	char text[POSITION_SIZE];

	return result->failed ? g_strdup(position_to_string(result->first, form, text)) : NULL;
}

static void describe_result(struct cells *row, const void *item, const struct grid *grid)
{
	const struct check_view *view = grid->context;
	const struct check_result *result = item;

	cell_text(row, "check", result->name, 0);
	cell_count(row, "tested", result->tested, 0);
	cell_count(row, "failed", result->failed, 0);
	cell_made(row, "first at", result_position(result, view->form),
		  CELL_NO_JSON | CELL_OPTIONAL);
	cell_made(row, "first_at", result_position(result, (struct position_form){}),
		  CELL_ONLY_JSON);
	cell_text(row, "claim", result->claim, CELL_NO_JSON);
}

static void check_show(struct view *view, struct document *document, struct extent extent)
{
	struct self_check *check = check_of(view);
	struct grid *grid = grid_new(g_strdup("Checks"), describe_result, check->results,
				     sizeof(*check->results), CHECKS);

	if (!check->results[CHECK_FLOW].tested)
		document_add_note(
			document, "Untested", MESSAGE_WARNING, "",
			g_strdup(
				"the trace has no POWER instruction that comes right after another"));
	if (self_check_failures(check))
		grid->footnote = g_strdup(
			"The trace contradicts itself; 'htmtap tail --at POS --context 20' shows a place.");
	container_of(view, struct check_view, view)->form = extent.form;
	document_add(document, grid)->context = container_of(view, struct check_view, view);
}

static void check_event(struct view *view, const struct event *event)
{
	self_check_event(check_of(view), event);
}

void check_view_init(struct check_view *view)
{
	self_check_init(&view->check);
	view->view =
		(struct view){ &view->check.consumer, .event = check_event, .show = check_show };
}
