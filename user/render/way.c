// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/way.h"

#include "render/listed.h"
#include "render/source.h"
#include "render/stack.h"
#include "symbols/demangle.h"

#define CALLERS_SHOWN 2
#define OTHERS_SHOWN 3

static const char *const step_names[] = { "use",      "load",	 "store", "compute",
					  "constant", "outside", "before" };

struct way_context {
	struct listing *listing;
	struct position_form form;
	bool has_threads; /* more than one */
};

static char *position_copy(struct position position, struct position_form form)
{
	char text[POSITION_SIZE];

	return g_strdup(position_to_string(position, form, text));
}

static char *known_to_string(struct known known)
{
	if (!known.certainty)
		return NULL;
	return g_strdup_printf("0x%" PRIx64 "%s", known.number, known.certainty == SURE ? "" : "?");
}

static char *step_function(const struct step *step)
{
	const struct code_names *names = &step->listed.names;

	if (names->name || !step->path)
		return g_strdup(names->name);
	return function_words(step->path->function, true);
}

/* The variable or the block that the step's address lies in */
static char *step_object(const struct step *step)
{
	const struct heap_event *block = step->block.block;
	g_autofree char *freer = block ? callers_to_string(block->freed, 1) : NULL;
	GString *text;

	if (!block || !block->site)
		return g_strdup(demangle(step->addr_sym));
	text = g_string_new(NULL);
	if (block->kind == HEAP_OVERFLOW)
		g_string_append(text, "outside a ");
	g_string_append_printf(text, "block of %s", block->site);
	if (step->block.offset_plus_one)
		g_string_append_printf(text, " +%u", step->block.offset_plus_one - 1);
	if (block->freed)
		g_string_append_printf(text, ", freed by %s", freer ?: "unknown code");
	return g_string_free(text, false);
}

/* For people, in place of the instruction where there is none */
static char *step_action(const struct step *step)
{
	const char *code = step->listed.spelling;

	if (!step->has_instruction)
		return g_strconcat(step->reg ?: "", step->reg ? ": " : "", step->reason, NULL);
	return step->reason ? g_strdup_printf("%s (%s)", code ?: "", step->reason) : g_strdup(code);
}

static void describe_for_people(struct cells *row, const struct step *step,
				const struct way_context *context)
{
	const unsigned int flags = CELL_NO_JSON | CELL_OPTIONAL | CELL_BLANK;
	const struct code_names *names = &step->listed.names;

	cell_made(row, "at", step->has_instruction ? position_copy(step->at, context->form) : NULL,
		  flags)
		->kind = CELL_FIGURE;
	cell_add(row, "times", CELL_COUNT, step->count, flags | known_if(step->count > 1));
	cell_add(row, "tid", CELL_NUMBER, step->task ? step->task->tid : 0,
		 flags | known_if(step->task && context->has_threads));
	cell_made(row, "function", step_function(step), flags | CELL_FUNCTION);
	cell_text(row, "srcline", names->srcline, flags);
	cell_made(row, "asm", step_action(step), flags);
	cell_text(row, "other", step->other, flags);
	cell_made(row, "value", known_to_string(step->value), flags);
	cell_made(row, "addr", known_to_string(step->addr), flags);
	cell_made(row, "in", step_object(step), flags);
	cell_text(row, "source", source_to_string(context->listing, &step->listed), flags);
	cell_made(row, "called by", callers_to_string(step->path, CALLERS_SHOWN), flags);
}

static void describe_block(struct cells *row, const struct access_value *value)
{
	const struct heap_event *block = value->block;

	cell_text(row, "alloc_site", block ? block->site : NULL, CELL_ONLY_JSON);
	cell_field(row, NULL, FIELD_ALLOC_OFFSET, value->offset_plus_one - 1,
		   CELL_ONLY_JSON | known_if(value->offset_plus_one));
	cell_details(row, "freed", CELL_ROWS,
		     call_path_grid(NULL, block ? block->freed : NULL, 0, NULL), CELL_ONLY_JSON);
}

static void describe_step(struct cells *row, const void *item, const struct grid *grid)
{
	const unsigned int json = CELL_ONLY_JSON;
	const struct step *step = item;
	const struct task *task = step->task ?: &(struct task){};
	bool is_assumed = step->value.certainty == ASSUMED || step->addr.certainty == ASSUMED;

	cell_text(row, "step", step_names[step->kind], 0);
	describe_for_people(row, step, grid->context);
	cell_made(row, "at",
		  step->has_instruction ? position_copy(step->at, (struct position_form){}) : NULL,
		  json);
	cell_field(row, NULL, FIELD_PID, task->pid, json | known_if(step->task));
	cell_field(row, NULL, FIELD_TID, task->tid, json | known_if(step->task));
	cell_add(row, "ip", CELL_ADDRESS, step->ip, json | known_if(step->ip));
	describe_place(row, &step->listed);
	cell_text(row, "srcline", step->listed.names.srcline, json);
	cell_text(row, "asm", step->listed.spelling, json);
	cell_text(row, "reg", step->reg, json);
	cell_text(row, "other_reg", step->other, json);
	cell_add(row, "addr", CELL_ADDRESS, step->addr.number,
		 json | known_if(step->addr.certainty));
	cell_text(row, "addr_sym", step->addr_sym, json);
	cell_add(row, "value", CELL_ADDRESS, step->value.number,
		 json | known_if(step->value.certainty));
	cell_add(row, "assumed", CELL_BOOL, true, json | known_if(is_assumed));
	cell_add(row, "order_proven", CELL_BOOL, false, json | known_if(step->is_unproven));
	cell_add(row, "partial", CELL_BOOL, true, json | known_if(step->is_partial));
	cell_text(row, "reason", step->reason, json);
	cell_count(row, "count", step->count, json | known_if(step->count > 1));
	describe_block(row, &step->block);
	cell_details(row, "stack", CELL_ROWS,
		     call_path_grid(NULL, step->path, step->ip, step->listed.names.srcline), json);
}

static const struct step *way_step(const struct way *way, unsigned int index)
{
	return &g_array_index(way->steps, struct step, index);
}

static void footnote_add(GString *footnote, char *sentence)
{
	g_string_append_printf(footnote, "%s%s", footnote->len ? "\n" : "", sentence);
	g_free(sentence);
}

static char *way_footnote(const struct way *way, const struct way_context *context)
{
	GString *footnote = g_string_new(NULL);
	struct source_doubts doubts = {};
	char at[POSITION_SIZE];
	unsigned int others = 0;
	bool assumes = false, is_partial = false;

	for (unsigned int i = 0; i < way->steps->len; i++)
		source_doubts_add(&doubts, context->listing, &way_step(way, i)->listed);
	source_doubts_tell(&doubts, footnote);
	for (unsigned int i = 0; i < way->steps->len; i++) {
		const struct step *step = way_step(way, i);

		assumes |= step->value.certainty == ASSUMED || step->addr.certainty == ASSUMED;
		is_partial |= step->is_partial;
		if (step->other && others++ < OTHERS_SHOWN)
			footnote_add(
				footnote,
				g_strdup_printf("For the other input: htmtap why --at %s --reg %s",
						position_to_string(step->at, context->form, at),
						step->other));
	}
	if (assumes)
		footnote_add(
			footnote,
			g_strdup(
				"?: unless something untraced has written the memory that this came through"));
	if (is_partial)
		footnote_add(
			footnote,
			g_strdup(
				"Only the records near each step were read; 'htmtap why --whole' adds older callers, heap blocks and values"));
	return g_string_free(footnote, !footnote->len);
}

struct grid *way_grid(char *title, const struct way *way, struct listing *listing,
		      struct position_form form)
{
	struct grid *grid = grid_of_array(title, describe_step, way->steps, SIZE_MAX);
	struct way_context context = { listing, form };

	for (unsigned int i = 1; i < way->steps->len; i++) {
		const struct task *first = way_step(way, 0)->task, *task = way_step(way, i)->task;

		context.has_threads |= first && task && first->tid != task->tid;
	}
	grid->context = g_memdup2(&context, sizeof(context));
	grid->free_context = g_free;
	grid->footnote = way_footnote(way, &context);
	return grid;
}

static void add_doubt(struct document *document, enum message_level level, char *text)
{
	document_add_note(document, "Doubt", level, "", text);
}

void way_add_notes(struct document *document, const struct way *way, struct position_form form)
{
	char at[POSITION_SIZE], rival[POSITION_SIZE];

	for (unsigned int i = 0; i < way->steps->len; i++) {
		const struct step *step = way_step(way, i);

		position_to_string(step->at, form, at);
		position_to_string(step->rival, form, rival);
		if (step->has_rival)
			add_doubt(
				document, MESSAGE_WARNING,
				g_strdup_printf(
					"the order between the cores is not proven, so the value may come from the store at %s instead",
					rival));
		else if (step->is_unproven)
			add_doubt(
				document, MESSAGE_WARNING,
				g_strdup_printf(
					"the order between the cores is not proven, so the store at %s may have come after the load",
					at));
		if (step->spans_hole)
			add_doubt(
				document, MESSAGE_WARNING,
				g_strdup_printf(
					"records are missing after the store at %s, and one of them may have written there too",
					at));
	}
	if (way->may_be_shared)
		add_doubt(
			document, MESSAGE_INFO,
			g_strdup(
				"the way leads through memory that may be shared; a store by a CPU that is not traced would not show"));
}
