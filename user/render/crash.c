// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/crash.h"

#include <inttypes.h>
#include <sys/wait.h>

#include "analysis/crashes.h"
#include "render/listed.h"
#include "render/source.h"
#include "render/stack.h"
#include "render/way.h"
#include "symbols/demangle.h"

#define STEPS_SHOWN 8

/* Those that dump core, with Linux's numbers on POWER */
static const char *const signal_names[] = {
	[3] = "SIGQUIT", [4] = "SIGILL",   [5] = "SIGTRAP",  [6] = "SIGABRT",  [7] = "SIGBUS",
	[8] = "SIGFPE",	 [11] = "SIGSEGV", [24] = "SIGXCPU", [25] = "SIGXFSZ", [31] = "SIGSYS",
};

struct crash_view {
	struct view view;
	struct consumer consumer;
	struct crashes crashes;
	struct history history;
	GArray *ways; /* one for each crash */
	struct listing *listing;
	unsigned int signal; /* that killed the traced command, or 0 */
	bool lacks_beginning;
};

static struct crash_view *crash_view_of(struct view *view)
{
	return container_of(view, struct crash_view, view);
}

static struct crash_view *crash_view_of_consumer(struct consumer *consumer)
{
	return container_of(consumer, struct crash_view, consumer);
}

static int crash_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct consumer *crashes = &crash_view_of_consumer(consumer)->crashes.consumer;

	return crashes->batch(crashes, state, batch);
}

static void crash_cut(struct consumer *consumer)
{
	struct consumer *crashes = &crash_view_of_consumer(consumer)->crashes.consumer;

	crashes->cut(crashes);
}

static void crash_event(struct view *view, const struct event *event)
{
	listing_event(crash_view_of(view)->listing, event);
	if (event->kind == EVENT_COMMAND && WIFSIGNALED(event->command.wait_status))
		crash_view_of(view)->signal = WTERMSIG(event->command.wait_status);
	if (event->kind == EVENT_END && window_lacks_beginning(&event->span))
		crash_view_of(view)->lacks_beginning = true;
	crashes_event(&crash_view_of(view)->crashes, event);
}

/*
 * Returns the signal's name, or NULL. Only the command's wait status says which signal it was, and
 * the command ends last, so only the last crash has one.
 */
static const char *crash_signal(const struct crash_view *view, const struct crash *crash)
{
	const GPtrArray *all = view->crashes.all;

	return crash == all->pdata[all->len - 1] && crash->handler.end != HANDLER_EXIT &&
			       view->signal < G_N_ELEMENTS(signal_names)
		       ? signal_names[view->signal]
		       : NULL;
}

static const char *no_crash_reason(const struct crash_view *view)
{
	if (!view->crashes.kernel_named)
		return "cannot tell: that takes the kernel's instructions and names, so give --kallsyms, and no filter that removes them";
	return view->signal ? "none in this trace, though a signal killed the command"
			    : "none in this trace";
}

static char *place_to_string(const struct listed *listed, uint64_t ip)
{
	const struct code_names *names = &listed->names;

	return names->sym ? g_strdup_printf("%s+0x%" PRIx64, names->name, listed_symoff(listed))
			  : g_strdup_printf("0x%" PRIx64, ip);
}

static void describe_site(struct cells *row, const struct listed *listed, uint64_t ip)
{
	cell_add(row, "ip", CELL_ADDRESS, ip, CELL_ONLY_JSON | known_if(ip));
	describe_place(row, listed);
	cell_field(row, NULL, FIELD_SYMOFF, listed_symoff(listed),
		   CELL_ONLY_JSON | known_if(listed->names.sym));
}

static void describe_executed(struct cells *row, const void *item, const struct grid *grid)
{
	const struct executed *executed = item;
	const struct code_names *names = &executed->listed.names;
	uint64_t target = executed->target;

	cell_field(row, NULL, FIELD_SEQ, executed->seq, 0);
	cell_count(row, "times", executed->count, 0)->key = "count";
	cell_made(row, "from", place_to_string(&executed->listed, executed->ip),
		  CELL_NO_JSON | CELL_FUNCTION);
	cell_text(row, "asm", executed->listed.spelling, CELL_OPTIONAL);
	cell_made(row, "to",
		  names->target_sym ? g_strdup(demangle(names->target_sym))
		  : target	    ? value_words(FIELD_TARGET, target)
				    : NULL,
		  CELL_OPTIONAL | CELL_NO_JSON | CELL_FUNCTION);
	cell_text(row, "srcline", names->srcline, CELL_OPTIONAL);
	describe_site(row, &executed->listed, executed->ip);
	cell_field(row, NULL, FIELD_TARGET, target, CELL_ONLY_JSON | known_if(target));
	cell_text(row, "target_sym", names->target_sym, CELL_ONLY_JSON);
}

/* @crash may be NULL. */
static void describe_stack(struct cells *row, const struct crash *crash, const char *title,
			   struct listing *listing)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct crash_frame));
	bool is_cut = crash && crash->stack_is_cut;
	struct grid *grid = NULL;

	for (unsigned int i = 0; crash && i < crash->stack->len; i++) {
		struct crash_frame frame = crash_frame_at(crash, i, listing);

		g_array_append_val(frames, frame);
	}
	if (crash)
		grid = frames_grid(title, frames, is_cut);
	cell_details(row, "stack", CELL_ROWS, grid, CELL_OPTIONAL);
	cell_add(row, "stack_cut", CELL_BOOL, true, CELL_ONLY_JSON | known_if(is_cut));
}

static const struct {
	const char *key;
	const char *words;
} handler_ends[] = {
	[HANDLER_SIGNAL] = { "signal", "sent the fatal signal" },
	[HANDLER_EXIT] = { "exit", "exited" },
	[HANDLER_RETURN] = { "return", "returned to the instruction, which faulted again" },
	[HANDLER_FAULT] = { "fault", "faulted itself" },
	[HANDLER_UNTRACED] = { "untraced", "was still running when the trace had to stop" },
};

static void describe_handler(struct cells *row, const void *item, const struct grid *grid)
{
	const struct handler *handler = item;

	cell_sym(row, handler->function.sym);
	cell_text(row, "name", handler->function.words, CELL_ONLY_JSON);
	cell_text(row, "dso", handler->function.dso, CELL_ONLY_JSON);
	cell_text(row, "end", handler_ends[handler->end].key, CELL_ONLY_JSON);
	describe_stack(row, handler->at, "Its stack then, innermost first", grid->context);
}

/* NULL if no handler ran */
static struct grid *handler_grid(const struct handler *handler, struct listing *listing)
{
	g_autofree char *title = NULL;
	struct grid *grid;

	if (!handler->function.words)
		return NULL;
	title = g_strdup_printf("Then the signal handler %s ran, and %s", handler->function.words,
				handler_ends[handler->end].words);
	grid = grid_new(printable(title), describe_handler, handler, sizeof(*handler), 1);
	grid->context = listing;
	return grid;
}

/* The last instruction that completed, or the one that faulted */
struct culprit {
	const char *role;
	uint64_t ip;
	struct listed listed;
	struct position at; /* one that faulted has that of the interrupt */
	bool has_position;
	struct position_form form;
};

static void describe_culprit(struct cells *row, const void *item, const struct grid *grid)
{
	const struct culprit *culprit = item;
	const struct code_names *names = &culprit->listed.names;
	char at[POSITION_SIZE];

	cell_text(row, "instruction", culprit->role, 0);
	cell_made(row, "at",
		  culprit->has_position
			  ? g_strdup(position_to_string(culprit->at, culprit->form, at))
			  : NULL,
		  CELL_OPTIONAL);
	cell_made(row, "ip", value_words(FIELD_IP, culprit->ip), 0);
	cell_made(row, "place", names->sym ? place_to_string(&culprit->listed, 0) : NULL,
		  CELL_OPTIONAL | CELL_FUNCTION);
	cell_text(row, "asm", culprit->listed.spelling, CELL_OPTIONAL);
	cell_text(row, "srcline", names->srcline, CELL_OPTIONAL);
	cell_text(row, "source", source_to_string(grid->context, &culprit->listed), CELL_OPTIONAL);
}

static char *crash_title(const struct crash *crash, const char *signal)
{
	g_autoptr(GString) title = g_string_new(signal ?: "A signal");
	enum handler_end end = crash->handler.end;
	const char *verb =
		end == HANDLER_EXIT || (end == HANDLER_UNTRACED && !signal) ? "ended" : "killed";

	if (crash->is_oops) {
		g_string_assign(title, "An oops of the kernel");
		verb = "hit";
	}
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

/* What the trace does not show, or NULL */
static const char *crash_lack(const struct crash_view *view, const struct crash *crash)
{
	if (crash->is_oops && !crash->cause)
		return "the trace lacks the interrupt that led to it";
	if (crash->is_fault)
		return crash->ip ? NULL : "the trace does not show where that branch led";
	if (!crash->cause)
		return "the trace lacks where the thread left user code";
	if (view->lacks_beginning && !crash->handler.function.words)
		return "if a handler sent this signal, its fault is older than the trace";
	return NULL;
}

/* @crash must have a last instruction. One that faulted comes right after that. */
static struct position crash_position(const struct crash *crash)
{
	return (struct position){ crash->source, crash->window, crash->last.seq + crash->is_fault };
}

static struct grid *culprits_grid(const struct crash_view *view, const struct crash *crash,
				  const struct listed *faulted)
{
	g_autoptr(GArray) culprits = g_array_new(false, false, sizeof(struct culprit));
	struct culprit last = {
		"last completed",   crash->last.ip,
		crash->last.listed, { crash->source, crash->window, crash->last.seq },
		crash->has_last,    view->history.form
	};
	struct culprit fault = { "faulted",	  crash->ip,
				 *faulted,	  crash_position(crash),
				 crash->has_last, view->history.form };
	GString *footnote = g_string_new(crash_lack(view, crash));
	struct source_doubts doubts = {};
	struct grid *grid;

	if (crash->has_last)
		g_array_append_val(culprits, last);
	if (crash->is_fault && crash->ip)
		g_array_append_val(culprits, fault);
	grid = grid_of_array(crash_title(crash, crash_signal(view, crash)), describe_culprit,
			     culprits, SIZE_MAX);
	grid->context = view->listing;
	source_doubts_add(&doubts, view->listing, &last.listed);
	source_doubts_add(&doubts, view->listing, faulted);
	source_doubts_tell(&doubts, footnote);
	grid->footnote = g_string_free(footnote, !footnote->len);
	return grid;
}

static void describe_way(struct cells *row, const struct crash_view *view, const struct way *way)
{
	struct known addr =
		way->steps->len ? g_array_index(way->steps, struct step, 0).addr : (struct known){};
	char *title = g_strdup_printf("Where its address came from, newest first%s",
				      way->is_cut ? "; 'htmtap why --crash' has the rest" : "");

	cell_field(row, NULL, FIELD_ADDR, addr.number, known_if(addr.certainty));
	cell_field(row, NULL, FIELD_ASSUMED, true, known_if(addr.certainty == ASSUMED));
	cell_details(row, "why", CELL_ROWS, way_grid(title, way, view->listing, view->history.form),
		     CELL_OPTIONAL | known_if(way->steps->len));
}

/* Its grid has no title, so people get only the details. */
static void describe_crash(struct cells *row, const void *item, const struct grid *grid)
{
	const struct crash_view *view = grid->context;
	const struct crash *crash = *(const struct crash *const *)item;
	const struct task *task = crash->task ?: &(struct task){};
	char at[POSITION_SIZE];
	struct listed listed;

	if (!crash_instruction(crash, view->listing, &listed))
		listed = (struct listed){};
	cell_text(row, "source", crash->source, 0);
	cell_field(row, NULL, FIELD_WINDOW, crash->window, 0);
	cell_made(row, "at",
		  crash->has_last ? g_strdup(position_to_string(crash_position(crash),
								(struct position_form){}, at))
				  : NULL,
		  0);
	cell_field(row, NULL, FIELD_PID, task->pid, known_if(crash->task));
	cell_field(row, NULL, FIELD_TID, task->tid, known_if(crash->task));
	cell_text(row, "comm", task->comm, 0);
	cell_add(row, "signal", CELL_NUMBER, view->signal, known_if(crash_signal(view, crash)));
	cell_text(row, "cause", crash->cause, 0);
	cell_add(row, "fault", CELL_BOOL, crash->is_fault, 0);
	cell_add(row, "oops", CELL_BOOL, true, known_if(crash->is_oops));
	describe_site(row, &listed, crash->ip);
	cell_text(row, "asm", listed.spelling, 0);
	cell_text(row, "srcline", listed.names.srcline, 0);
	cell_details(row, "culprits", CELL_ROWS, culprits_grid(view, crash, &listed), CELL_NO_JSON);
	cell_details(row, "last", CELL_OBJECT,
		     grid_new(NULL, describe_executed, &crash->last, sizeof(crash->last), 1),
		     known_if(crash->has_last));
	describe_stack(row, crash, "Stack, innermost first", view->listing);
	cell_details(row, "branches", CELL_ROWS,
		     grid_of_array(g_strdup("Last branches, oldest first"), describe_executed,
				   crash->branches, SIZE_MAX),
		     CELL_OPTIONAL);
	cell_details(row, "handler", CELL_OBJECT, handler_grid(&crash->handler, view->listing), 0);
	describe_way(row, view,
		     &g_array_index(view->ways, struct way,
				    (const void *const *)item - (const void *const *)grid->items));
}

/* A crash that has no way, such as an abort, gets one without steps. */
static void crash_find_ways(struct crash_view *view, struct document *document)
{
	const GPtrArray *all = view->crashes.all;

	g_array_set_size(g_array_set_size(view->ways, 0), all->len);
	/*
	 * Go backwards, since the history that is loaded for the last crash may serve the others.
	 */
	for (unsigned int i = all->len; i--;) {
		struct way *way = &g_array_index(view->ways, struct way, i);

		way_init(way, STEPS_SHOWN, false);
		g_free(way_from_crash(way, &view->history, all->pdata[i], view->listing));
		if (view->history.ledger.status < 0)
			way_clear(way);
	}
	for (unsigned int i = 0; i < all->len; i++)
		way_add_notes(document, &g_array_index(view->ways, struct way, i),
			      view->history.form);
}

static void crash_show(struct view *base, struct document *document, struct extent extent)
{
	struct crash_view *view = crash_view_of(base);
	const GPtrArray *all = view->crashes.all;
	g_autofree char *faults = count_noun(view->crashes.handled, "fault");

	if (!all->len)
		document_add_note(document, "Crash", MESSAGE_WARNING,
				  "--crash: ", g_strdup(no_crash_reason(view)));
	if (view->crashes.handled)
		document_add_note(
			document, "Handled", MESSAGE_INFO, "--crash: ",
			g_strconcat(
				faults,
				" went to a signal handler that was not seen to end the program",
				NULL));
	if (extent.is_page)
		listing_restrict(view->listing);
	view->history.form = extent.form;
	history_open(&view->history, view->consumer.catalog);
	crash_find_ways(view, document);
	document_add(document, grid_new(NULL, describe_crash, all->pdata, sizeof(void *), all->len))
		->context = view;
}

static void crash_view_free(struct view *base)
{
	struct crash_view *view = crash_view_of(base);

	g_array_unref(view->ways);
	history_release(&view->history);
	crashes_release(&view->crashes);
	listing_free(view->listing);
	g_free(view);
}

struct view *crash_view_new(const struct symbol_options *symbols)
{
	struct crash_view *view = g_new0(struct crash_view, 1);

	crashes_init(&view->crashes);
	history_init(&view->history);
	view->ways = g_array_new(false, false, sizeof(struct way));
	g_array_set_clear_func(view->ways, (GDestroyNotify)way_release);
	view->listing = crash_listing_new(symbols);
	view->consumer = (struct consumer){ .needs = WAY_NEEDS | NEED_FRAMES,
					    .ordered = true,
					    .batch = crash_batch,
					    .cut = crash_cut };
	view->view = (struct view){
		.consumer = &view->consumer,
		.event = crash_event,
		.show = crash_show,
		.free = crash_view_free,
	};
	return &view->view;
}
