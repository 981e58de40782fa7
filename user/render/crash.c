// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/crash.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "base/message.h"
#include "render/source.h"
#include "symbols/demangle.h"

/* Those that dump core, with Linux's numbers on POWER */
static const char *const signal_names[] = {
	[3] = "SIGQUIT", [4] = "SIGILL",   [5] = "SIGTRAP",  [6] = "SIGABRT",  [7] = "SIGBUS",
	[8] = "SIGFPE",	 [11] = "SIGSEGV", [24] = "SIGXCPU", [25] = "SIGXFSZ", [31] = "SIGSYS",
};

struct crash_view {
	struct view view;
	struct crashes crashes;
	struct listing *listing;
	unsigned int signal; /* that killed the traced command, or 0 */
};

static struct crash_view *crash_view_of(struct view *view)
{
	return container_of(view, struct crash_view, view);
}

static void crash_event(struct view *view, const struct event *event)
{
	listing_event(crash_view_of(view)->listing, event);
	if (event->kind == EVENT_COMMAND && WIFSIGNALED(event->command.wait_status))
		crash_view_of(view)->signal = WTERMSIG(event->command.wait_status);
}

/* Only the command's wait status has a signal, and the command ends last. NULL if unknown. */
static const char *crash_signal(const struct crash_view *view, unsigned int index)
{
	const struct crash *crash = view->crashes.all->pdata[index];

	return index + 1 == view->crashes.all->len && crash->handler.end != HANDLER_EXIT &&
			       view->signal < G_N_ELEMENTS(signal_names)
		       ? signal_names[view->signal]
		       : NULL;
}

static const char *no_crash_words(const struct crash_view *view)
{
	if (!view->crashes.kernel_named)
		return "cannot tell: that takes the kernel's instructions and names, so give --kallsyms, and no filter that removes them";
	return view->signal ? "none in this trace, though a signal killed the command"
			    : "none in this trace";
}

static char *place_words(const struct code_names *names, uint64_t ip)
{
	g_autofree char *name = names->sym ? printable(names->name) : NULL;

	return name ? g_strdup_printf("%s+0x%" PRIx64, name, names->symoff)
		    : g_strdup_printf("0x%" PRIx64, ip);
}

static char *printable_or_null(const char *text)
{
	return text ? printable(text) : NULL;
}

static struct grid *add_grid(struct document *document, char *title, const char *const *headings)
{
	struct grid *grid = document_add_grid(document, title);

	for (; *headings; headings++)
		grid_add_heading(grid,
				 (struct text_heading){ *headings, CELL_TEXT, .optional = true });
	return grid;
}

static void grid_add_instruction(struct grid *grid, const char *role, const struct listed *listed,
				 uint64_t ip, struct listing *listing)
{
	grid_add_cell(grid, g_strdup(role));
	grid_add_cell(grid, g_strdup_printf("0x%" PRIx64, ip));
	grid_add_cell(grid, listed->names.sym ? place_words(&listed->names, ip) : NULL);
	grid_add_cell(grid, printable_or_null(listed->spelling));
	grid_add_cell(grid, printable_or_null(listed->names.srcline));
	grid_add_cell(grid, printable_or_null(source_to_string(listing, &listed->names)));
}

static char *crash_title(const struct crash *crash, const char *signal)
{
	g_autoptr(GString) title = g_string_new(signal ?: "A signal");
	const char *verb = crash->handler.end == HANDLER_EXIT ? "ended" : "killed";

	if (crash->task)
		g_string_append_printf(title, " %s %s (pid %u, tid %u)", verb,
				       crash->task->comm ?: "a task", crash->task->pid,
				       crash->task->tid);
	else
		g_string_append_printf(title, " %s a thread", verb);
	if (crash->cause)
		g_string_append_printf(title, ", after %s", crash->cause);
	return printable(title->str);
}

static void crash_show_instruction(const struct crash *crash, const char *signal,
				   struct listing *listing, struct document *document)
{
	static const char *const headings[] = { "instruction", "ip",	 "place", "asm",
						"srcline",     "source", NULL };
	struct grid *grid = add_grid(document, crash_title(crash, signal), headings);
	GString *footnote = g_string_new(NULL);
	struct source_doubts doubts = {};
	struct listed listed;

	if (crash->has_last)
		grid_add_instruction(grid, "last completed", &crash->last.listed, crash->last.ip,
				     listing);
	if (!crash_instruction(crash, listing, &listed))
		listed = (struct listed){};
	if (crash->is_fault && crash->ip)
		grid_add_instruction(grid, "faulted", &listed, crash->ip, listing);
	else if (crash->is_fault)
		g_string_append(footnote, "the trace does not show where that branch led");
	else if (!crash->cause)
		g_string_append(footnote, "the trace lacks where the thread left user code");
	source_doubts_add(&doubts, listing, &crash->last.listed.names);
	source_doubts_add(&doubts, listing, &listed.names);
	source_doubts_tell(&doubts, footnote);
	grid->footnote = g_string_free(footnote, !footnote->len);
}

static void crash_show_stack(const struct crash *crash, char *title, struct listing *listing,
			     struct document *document)
{
	static const char *const headings[] = { "name", "srcline", "dso", NULL };
	struct grid *grid = add_grid(document, title, headings);

	for (unsigned int i = 0; i < crash->stack->len; i++) {
		struct crash_frame frame = crash_frame_at(crash, i, listing);

		grid_add_cell(grid, printable(frame.words));
		grid_add_cell(grid, printable_or_null(frame.srcline));
		grid_add_cell(grid, printable_or_null(frame.dso));
	}
	if (crash->stack_is_cut)
		grid->footnote = g_strdup("and more callers");
}

static void crash_show_branches(const struct crash *crash, struct document *document)
{
	static const char *const headings[] = {
		"seq", "times", "from", "asm", "to", "srcline", NULL
	};
	struct grid *grid = add_grid(document, g_strdup("Last branches, oldest first"), headings);

	for (unsigned int i = 0; i < crash->branches->len; i++) {
		const struct executed *branch = &g_array_index(crash->branches, struct executed, i);
		const struct code_names *names = &branch->listed.names;

		grid_add_cell(grid, value_words(FIELD_SEQ, branch->seq));
		grid_add_cell(grid, count_words(branch->count));
		grid_add_cell(grid, place_words(names, branch->ip));
		grid_add_cell(grid, printable_or_null(branch->listed.spelling));
		grid_add_cell(grid, names->target_sym ? printable(demangle(names->target_sym))
				    : branch->target  ? value_words(FIELD_TARGET, branch->target)
						      : NULL);
		grid_add_cell(grid, printable_or_null(names->srcline));
	}
}

static char *handler_words(const struct handler *handler)
{
	static const char *const ends[] = {
		[HANDLER_SIGNAL] = "sent the fatal signal",
		[HANDLER_EXIT] = "exited",
		[HANDLER_RETURN] = "returned, and the instruction faulted again",
		[HANDLER_FAULT] = "faulted itself",
	};
	g_autofree char *name = printable(handler->function.words);

	return g_strdup_printf("Then the signal handler %s ran, and %s", name, ends[handler->end]);
}

static char *handled_words(const struct crashes *crashes)
{
	g_autofree char *faults = count_noun(crashes->handled, "fault");

	return g_strconcat(faults, " went to a signal handler that was not seen to end the program",
			   NULL);
}

static void crash_show(struct view *base, struct document *document, struct extent extent)
{
	struct crash_view *view = crash_view_of(base);

	if (!view->crashes.all->len)
		document_add_fact(document, "Crash", g_strdup(no_crash_words(view)));
	if (view->crashes.handled)
		document_add_fact(document, "Handled", handled_words(&view->crashes));
	for (unsigned int i = 0; i < view->crashes.all->len; i++) {
		const struct crash *crash = view->crashes.all->pdata[i];

		crash_show_instruction(crash, crash_signal(view, i), view->listing, document);
		if (crash->stack->len)
			crash_show_stack(crash, g_strdup("Stack, innermost first"), view->listing,
					 document);
		if (crash->branches->len)
			crash_show_branches(crash, document);
		if (crash->handler.function.words)
			crash_show_stack(crash->handler.at ?: crash, handler_words(&crash->handler),
					 view->listing, document);
	}
}

static void crash_json(struct view *base, struct out *out, size_t rows)
{
	struct crash_view *view = crash_view_of(base);
	g_autofree char *handled = handled_words(&view->crashes);

	if (!view->crashes.all->len)
		note("--crash: %s", no_crash_words(view));
	if (view->crashes.handled)
		inform("--crash: %s", handled);
	for (unsigned int i = 0; i < view->crashes.all->len; i++)
		out_crash_json(out, view->crashes.all->pdata[i],
			       crash_signal(view, i) ? view->signal : 0, view->listing);
}

static void crash_view_free(struct view *base)
{
	struct crash_view *view = crash_view_of(base);

	crashes_release(&view->crashes);
	listing_free(view->listing);
	g_free(view);
}

struct view *crash_view_new(const char *symfs)
{
	struct crash_view *view = g_new0(struct crash_view, 1);

	crashes_init(&view->crashes);
	view->listing = listing_new(symfs);
	view->view = (struct view){
		.consumer = &view->crashes.consumer,
		.event = crash_event,
		.show = crash_show,
		.json = crash_json,
		.free = crash_view_free,
	};
	return &view->view;
}
