// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/annotate.h"

#include <inttypes.h>

#include "base/message.h"
#include "render/json_lines.h"
#include "render/listed.h"
#include "render/memory.h"
#include "render/source.h"
#include "symbols/match.h"

#define HOTTEST_FUNCTIONS 8
#define HOTTEST_INSTRUCTIONS 500

static const struct text_heading headings[] = {
	{ "count", CELL_NUMBER },
	{ "taken", CELL_NUMBER },
	{ "symoff", CELL_ADDRESS },
	{ "code", CELL_TEXT },
};

/* One function on its way into a grid */
struct lister {
	struct listing *listing;
	struct grid *grid;
	unsigned int levels; /* whose misses lead each row */
	struct code_names last;
	uint64_t next_offset;
	uint64_t undecided;
	struct source_doubts doubts;
};

static const char *miss_name(const struct annotate *annotate, enum cache_level level)
{
	return annotate->misses->sums.table->layout->names[MISSES_LEVEL + level];
}

static unsigned int annotate_levels(const struct annotate *annotate)
{
	return annotate->misses ? LEVELS : 0;
}

static void lister_add_text(struct lister *lister, const char *text)
{
	for (size_t i = 1; i < lister->levels + G_N_ELEMENTS(headings); i++)
		grid_add_cell(lister->grid, g_strdup(""));
	grid_add_cell(lister->grid, printable(text));
}

static void lister_add_source(struct lister *lister, const struct code_names *names)
{
	const char *source = source_to_string(lister->listing, names);
	g_autoptr(GString) text = g_string_new(names->srcline);

	source_doubts_add(&lister->doubts, lister->listing, names);
	if (names->inlined)
		g_string_append_printf(text, " (inlined %s)", names->inlined);
	if (source)
		g_string_append_printf(text, "  %s", source);
	lister_add_text(lister, text->str);
}

static int lister_add(void *offset, void *value, void *data)
{
	const struct annotated *annotated = value;
	const struct listed *listed = &annotated->listed;
	const struct code_names *names = &listed->names;
	struct lister *lister = data;

	if (names->symoff != lister->next_offset)
		lister_add_text(lister, "    ...");
	if (names->srcline &&
	    (names->srcline != lister->last.srcline || names->inlined != lister->last.inlined))
		lister_add_source(lister, names);
	for (unsigned int level = 0; level < lister->levels; level++)
		grid_add_cell(lister->grid, annotated->misses[level]
						    ? count_words(annotated->misses[level])
						    : g_strdup(""));
	grid_add_cell(lister->grid, count_words(annotated->count));
	grid_add_cell(lister->grid,
		      listed->is_branch ? count_words(annotated->taken) : g_strdup(""));
	grid_add_cell(lister->grid, g_strdup_printf("0x%" PRIx64, names->symoff));
	grid_add_cell(lister->grid, g_strconcat("    ", listed->spelling ?: "-", NULL));
	lister->last = *names;
	lister->next_offset = names->symoff + listed->size;
	lister->undecided += annotated->undecided;
	return false;
}

static char *function_footnote(const struct annotated_function *function, struct lister *lister)
{
	uint64_t undecided = lister->undecided;
	GString *list = g_string_new(NULL);
	g_autofree char *runs = count_noun(undecided, "run");
	g_autofree char *rarer = count_noun(function->omitted, "rarer instruction");

	if (!function->complete)
		list_append(list, g_strdup("only instructions that ran are listed"));
	if (function->omitted)
		list_append(list, g_strconcat("htmtap annotate has ", rarer, NULL));
	if (undecided)
		list_append(list, g_strdup_printf("the way of %s of a branch is unknown", runs));
	source_doubts_tell(&lister->doubts, list);
	return g_string_free(list, !list->len);
}

static void function_show(const struct annotated_function *function,
			  const struct annotate *annotate, struct document *document)
{
	g_autofree char *count = count_noun(function->count, "instruction");
	g_autofree char *title = g_strdup_printf("%s in %s: %s", function->names.name,
						 function->names.dso ?: "an unknown file", count);
	struct lister lister = { annotate->listing, document_add_grid(document, printable(title)),
				 annotate_levels(annotate) };

	lister.grid->listed = function;
	for (unsigned int level = 0; level < lister.levels; level++)
		grid_add_heading(lister.grid,
				 (struct text_heading){ miss_name(annotate, level), CELL_NUMBER });
	for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
		grid_add_heading(lister.grid, headings[i]);
	g_tree_foreach(function->instructions, lister_add, &lister);
	lister.grid->footnote = function_footnote(function, &lister);
}

static void annotate_show(struct view *view, struct document *document, struct extent extent)
{
	struct annotate *annotate = container_of(view, struct annotate, view);
	const GPtrArray *functions = annotate->annotation.functions;

	if (annotate->misses)
		misses_describe(annotate->misses, document);
	for (unsigned int i = 0; i < functions->len; i++)
		function_show(functions->pdata[i], annotate, document);
}

static int out_annotated(void *offset, void *value, void *data)
{
	const struct annotated *annotated = value;
	const struct annotate *annotate = data;
	struct json json = json_line(annotate->report.out, "row");

	json_listed(&json, &annotated->listed);
	json_number(&json, "count", annotated->count);
	if (annotated->listed.is_branch)
		json_number(&json, "taken_count", annotated->taken);
	json_nonzero(&json, "undecided_count", annotated->undecided);
	for (unsigned int level = 0; level < annotate_levels(annotate); level++)
		json_number(&json, miss_name(annotate, level), annotated->misses[level]);
	json_end_line(&json);
	return false;
}

static void annotate_json(struct view *view, struct out *out, size_t rows)
{
	struct annotate *annotate = container_of(view, struct annotate, view);
	const GPtrArray *functions = annotate->annotation.functions;
	struct document *notes = document_new();

	if (annotate->misses)
		misses_describe(annotate->misses, notes);
	out_document_json(out, notes);
	document_free(notes);
	for (unsigned int i = 0; i < functions->len; i++)
		g_tree_foreach(((struct annotated_function *)functions->pdata[i])->instructions,
			       out_annotated, annotate);
}

static void annotate_event(struct view *view, const struct event *event)
{
	listing_event(container_of(view, struct annotate, view)->listing, event);
}

static int annotate_finish(struct sink *sink, const struct summary *summary)
{
	struct annotate *annotate = container_of(sink, struct annotate, report.sink);
	struct annotation *annotation = &annotate->annotation;
	g_autofree char *words = NULL;

	if (!annotation->functions->len) {
		words = no_match_words(annotation->pattern, "function", annotation->others,
				       summary->filtered ? "what is selected" : "this trace");
		return fail("%s", words);
	}
	annotation_rank(annotation);
	annotation_complete(annotation, annotate->listing);
	if (annotate->misses)
		annotation_add_misses(annotation, annotate->misses->sums.table);
	return annotate->json ? report_finish_json(sink, summary)
			      : report_finish_text(sink, summary);
}

void annotate_init(struct annotate *annotate, const char *pattern, const char *symfs,
		   struct out *out, bool json)
{
	annotation_init(&annotate->annotation, pattern);
	annotate->listing = listing_new(symfs);
	annotate->misses = NULL;
	annotate->json = json;
	annotate->view = (struct view){ .consumer = &annotate->annotation.consumer,
					.event = annotate_event,
					.show = annotate_show,
					.json = annotate_json };
	report_init(&annotate->report, &annotate->view, out, 0);
	annotate->report.sink.reports = true;
	annotate->report.sink.finish = annotate_finish;
}

void annotate_add_cache(struct annotate *annotate, const struct cache_config *config)
{
	annotate->misses = g_new(struct misses, 1);
	misses_init(annotate->misses, annotation_table_new(), config);
	sink_add(&annotate->report.sink, &annotate->misses->sums.consumer);
}

void annotate_show_hottest(struct annotate *annotate, struct document *document)
{
	listing_restrict(annotate->listing);
	annotation_rank(&annotate->annotation);
	annotation_keep(&annotate->annotation, HOTTEST_FUNCTIONS);
	annotation_complete(&annotate->annotation, annotate->listing);
	annotation_cut(&annotate->annotation, HOTTEST_INSTRUCTIONS);
	annotate_show(&annotate->view, document, (struct extent){});
}

void annotate_release(struct annotate *annotate)
{
	if (annotate->misses)
		misses_release(annotate->misses);
	g_free(annotate->misses);
	listing_free(annotate->listing);
	annotation_release(&annotate->annotation);
}
