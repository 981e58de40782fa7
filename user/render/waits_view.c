// SPDX-License-Identifier: GPL-2.0-or-later
/* report --waits */
#include "analysis/waits.h"
#include "base/printable.h"
#include "render/calls_view.h"

#define TEXT_ROWS 10

struct waits_view {
	struct view view;
	struct waits waits;
	bool has_times;
};

static struct waits_view *waits_view_of(struct view *view)
{
	return container_of(view, struct waits_view, view);
}

static void waits_event(struct view *view, const struct event *event)
{
	waits_view_of(view)->has_times |= event->kind == EVENT_SWITCH && event->task_switch.time_ns;
}

static void describe_frame(struct cells *cells, const void *item, const struct grid *grid)
{
	const struct wait_frame *frame = item;

	cell_sym(cells, frame->function->sym);
	cell_made(cells, "name", function_words(frame->function, true), CELL_FUNCTION);
	cell_text(cells, "srcline", frame->srcline, CELL_OPTIONAL);
	cell_text(cells, "dso", frame->function->dso, CELL_ONLY_JSON);
	cell_add(cells, "ip", CELL_ADDRESS, frame->ip, CELL_ONLY_JSON | known_if(frame->ip));
}

static size_t stack_depth(GBytes *stack)
{
	return stack ? g_bytes_get_size(stack) / sizeof(struct wait_frame) : 0;
}

/* NULL if @stack is. It takes over @title. */
static struct grid *stack_grid(GBytes *stack, char *title)
{
	g_autofree char *owned = title;
	struct grid *grid;

	if (!stack)
		return NULL;
	grid = grid_new(printable(owned), describe_frame, g_bytes_get_data(stack, NULL),
			sizeof(struct wait_frame), MIN(stack_depth(stack), WAIT_DEPTH));
	if (stack_depth(stack) > WAIT_DEPTH)
		grid->footnote = g_strdup("and more callers");
	return grid;
}

static void describe_wait(struct cells *cells, const void *item, const struct grid *grid)
{
	const struct wait_row *row = item;
	size_t number = row - (const struct wait_row *)grid->items + 1;
	char *where = g_strdup_printf("%zu: where %s (tid %" PRIu64 ") %s, innermost first", number,
				      row->comm ?: "a task", row->tid,
				      row->preempted ? "was preempted" : "slept");
	char *whence = g_strdup_printf("%zu: where %s (tid %" PRIu64 ") woke it", number,
				       row->waker_comm ?: "a task", row->waker_tid);

	cell_add(cells, "#", CELL_NUMBER, number, CELL_NO_JSON);
	cell_count(cells, "count", row->count, 0);
	describe_off_cpu(cells, row->time, 0);
	cell_add(cells, "preempted", CELL_BOOL, true, CELL_ONLY_JSON | known_if(row->preempted));
	cell_field(cells, NULL, FIELD_TID, row->tid, 0);
	cell_text(cells, "comm", row->comm, 0);
	cell_field(cells, "waker_tid", FIELD_TID, row->waker_tid,
		   CELL_OPTIONAL | known_if(row->has_waker));
	cell_text(cells, "waker_comm", row->waker_comm, CELL_OPTIONAL);
	cell_details(cells, "stack", CELL_ROWS, stack_grid(row->stack, where), 0);
	cell_details(cells, "waker_stack", CELL_ROWS, stack_grid(row->waker_stack, whence), 0);
	cell_add(cells, "stack_cut", CELL_BOOL, true,
		 CELL_ONLY_JSON | known_if(MAX(stack_depth(row->stack),
					       stack_depth(row->waker_stack)) > WAIT_DEPTH));
}

static void waits_show(struct view *base, struct document *document, struct extent extent)
{
	struct waits_view *view = waits_view_of(base);
	g_autoptr(GArray) rows = waits_rank(&view->waits);
	g_autofree char *unexplained = count_noun(view->waits.unexplained, "sleep");
	struct grid *grid;

	if (!view->has_times) {
		document_add_note(
			document, "Waits", MESSAGE_WARNING, "--waits: ",
			g_strdup(
				"cannot tell: that takes context marks with times, which only a capture by htmtap has"));
		return;
	}
	if (view->waits.unexplained)
		document_add_note(
			document, "Waits", MESSAGE_WARNING, "--waits: ",
			g_strconcat(
				unexplained,
				" may have been preemption: it takes the kernel's instructions and names to tell",
				NULL));
	grid = grid_of_array(g_strdup("Waits, by thread, stack and waker"), describe_wait, rows,
			     extent_rows(extent, TEXT_ROWS));
	for (size_t i = grid->rows; i < rows->len; i++)
		grid->rest_count += g_array_index(rows, struct wait_row, i).count;
	grid->footnote = rest_to_string(grid, "more row", "; see --rows");
	document_add(document, grid);
}

static void waits_free(struct view *view)
{
	waits_release(&waits_view_of(view)->waits);
	g_free(waits_view_of(view));
}

struct view *waits_view_new(const struct selection *selection)
{
	struct waits_view *view = g_new0(struct waits_view, 1);

	waits_init(&view->waits, selection);
	view->view = (struct view){ &view->waits.consumer, .event = waits_event, .show = waits_show,
				    .free = waits_free };
	return &view->view;
}
