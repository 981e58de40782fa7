// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/annotate.h"

#include <htmtap/branch.h>

#include "base/message.h"
#include "render/listed.h"
#include "render/memory.h"
#include "render/source.h"
#include "symbols/demangle.h"
#include "symbols/match.h"

#define HOTTEST_FUNCTIONS 8
#define HOTTEST_INSTRUCTIONS 500

/* A row of a listing: an instruction, or a line for people between instructions */
struct listing_row {
	const struct annotated *annotated;
	char *caption;
	uint64_t of_line; /* with the caption of a source line */
};

/* One function on its way into rows */
struct lister {
	struct listing *listing; /* NULL if no captions are wanted */
	GArray *rows;
	struct code_names last;
	uint64_t next_offset;
	uint64_t undecided;
	const struct annotated *hottest; /* an instruction of the line that ran most */
	struct source_doubts doubts;
};

/* A direct branch says where it leads: to a row, by its symoff, or else to a function. */
static char *instruction_to_string(const struct listed *listed,
				   const struct annotated_function *function)
{
	const char *spelling = listed->spelling ?: "-", *target = listed->names.target_sym;
	uint64_t offset = htmtap_direct_target(listed->insn, listed_symoff(listed));
	bool is_direct = listed->is_branch && (listed->insn >> 26 | 2) == 18 && !(listed->insn & 2);
	g_autofree char *name = NULL;

	if (is_direct && g_tree_lookup(function->instructions, GSIZE_TO_POINTER(offset)))
		return g_strdup_printf("    %s  => 0x%" PRIx64, spelling, offset);
	if (!is_direct || !target || target == function->names.sym)
		return g_strconcat("    ", spelling, NULL);
	name = name_shorten(demangle(target), NAME_IN_TEXT);
	return g_strdup_printf("    %s  => %s", spelling, name);
}

static void describe_row(struct cells *row, const void *item, const struct grid *grid)
{
	const struct listing_row *listing_row = item;
	const struct annotated *annotated = listing_row->annotated ?: &(struct annotated){};
	const struct listed *listed = &annotated->listed;
	const struct misses *misses = grid->context;
	unsigned int flags = CELL_BLANK | known_if(listing_row->annotated);

	for (enum cache_level level = 0; misses && level < LEVELS; level++)
		cell_count(row, misses->sums.table->layout->names[MISSES_LEVEL + level],
			   annotated->misses[level], flags | CELL_QUIET_ZERO);
	cell_count(row, "line", listing_row->of_line,
		   CELL_NO_JSON | CELL_OPTIONAL | CELL_BLANK | CELL_QUIET_ZERO);
	cell_count(row, "count", annotated->count, flags);
	cell_count(row, "taken", annotated->taken, flags | known_if(listed->is_branch))->key =
		"taken_count";
	cell_count(row, "undecided_count", annotated->undecided,
		   CELL_ONLY_JSON | known_if(annotated->undecided));
	describe_place(row, listed);
	cell_field(row, NULL, FIELD_SYMOFF, listed_symoff(listed), flags);
	cell_text(row, "asm", listed->spelling, CELL_ONLY_JSON);
	cell_text(row, "srcline", listed->names.srcline, CELL_ONLY_JSON);
	cell_made(row, "code",
		  g_strdup(listing_row->caption) ?: instruction_to_string(listed, grid->listed),
		  CELL_NO_JSON);
}

static void row_clear(void *row)
{
	g_free(((struct listing_row *)row)->caption);
}

static void lister_add_row(struct lister *lister, struct listing_row row)
{
	g_array_append_val(lister->rows, row);
}

static void lister_add_captions(struct lister *lister, const struct annotated *annotated)
{
	const struct code_names *names = &annotated->listed.names;
	const char *source;
	GString *text;

	if (listed_symoff(&annotated->listed) != lister->next_offset)
		lister_add_row(lister, (struct listing_row){ .caption = g_strdup("    ...") });
	if (!names->srcline ||
	    (names->srcline == lister->last.srcline && names->inlined == lister->last.inlined))
		return;
	source = source_to_string(lister->listing, &annotated->listed);
	source_doubts_add(&lister->doubts, lister->listing, &annotated->listed);
	text = g_string_new(names->srcline);
	if (names->inlined) {
		g_autofree char *name = name_shorten(names->inlined, NAME_IN_TEXT);

		g_string_append_printf(text, " (inlined %s)", name);
	}
	if (source)
		g_string_append_printf(text, "  %s", source);
	lister_add_row(lister, (struct listing_row){ NULL, g_string_free(text, false),
						     annotated->of_line });
	if (annotated->of_line > (lister->hottest ? lister->hottest->of_line : 0))
		lister->hottest = annotated;
}

static int lister_add(void *offset, void *value, void *data)
{
	const struct annotated *annotated = value;
	const struct code_names *names = &annotated->listed.names;
	struct lister *lister = data;

	if (lister->listing)
		lister_add_captions(lister, annotated);
	lister_add_row(lister, (struct listing_row){ annotated });
	lister->last = *names;
	lister->next_offset = listed_symoff(&annotated->listed) + annotated->listed.size;
	lister->undecided += annotated->undecided;
	return false;
}

static char *function_footnote(const struct annotated_function *function, struct lister *lister)
{
	uint64_t undecided = lister->undecided;
	GString *list = g_string_new(NULL);
	g_autofree char *runs = count_noun(undecided, "run");
	g_autofree char *rarer = count_noun(function->omitted, "rarer instruction");

	if (lister->hottest) {
		g_autofree char *line = printable(lister->hottest->listed.names.srcline);
		g_autofree char *share = share_words(lister->hottest->of_line, function->count);

		list_append(list, g_strdup_printf("the hottest line is %s (%s)", line, share));
	}
	if (!function->complete)
		list_append(list, g_strdup("only instructions that ran are listed"));
	if (function->omitted)
		list_append(list, g_strconcat("htmtap annotate has ", rarer, NULL));
	if (undecided)
		list_append(list, g_strdup_printf("the way of %s of a branch is unknown", runs));
	source_doubts_tell(&lister->doubts, list);
	return g_string_free(list, !list->len);
}

static struct grid *function_grid(const struct annotated_function *function,
				  const struct annotate *annotate, struct extent extent)
{
	g_autofree char *count = count_noun(function->count, "instruction");
	g_autofree char *name = name_shorten(function->names.name, NAME_IN_TEXT);
	g_autofree char *title = g_strdup_printf("%s in %s: %s", name,
						 function->names.dso ?: "an unknown file", count);
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct listing_row));
	struct lister lister = { extent.whole ? NULL : annotate->listing, rows };
	struct grid *grid;

	g_array_set_clear_func(rows, row_clear);
	g_tree_foreach(function->instructions, lister_add, &lister);
	grid = grid_of_array(printable(title), describe_row, rows, SIZE_MAX);
	grid->context = annotate->misses;
	grid->listed = function;
	grid->footnote = function_footnote(function, &lister);
	return grid;
}

static void annotate_show(struct view *view, struct document *document, struct extent extent)
{
	struct annotate *annotate = container_of(view, struct annotate, view);
	const GPtrArray *functions = annotate->annotation.functions;

	if (annotate->misses)
		misses_describe(annotate->misses, document);
	for (unsigned int i = 0; i < functions->len; i++)
		document_add(document, function_grid(functions->pdata[i], annotate, extent));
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
					.show = annotate_show };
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
