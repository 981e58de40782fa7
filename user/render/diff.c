// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/diff.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/printable.h"
#include "render/notes.h"
#include "render/text.h"
#include "render/view.h"

static bool change_knows(const struct change *change, unsigned int column)
{
	return change->table->columns[column].field != FIELD_FUNCTION &&
	       row_knows(change->table, &change->row, column);
}

static char *delta_words(int64_t delta)
{
	g_autofree char *size = count_words(llabs(delta));

	return g_strconcat(delta < 0 ? "-" : "+", size, NULL);
}

static char *percent_words(const struct change *change)
{
	if (!change->counts[BEFORE])
		return g_strdup("new");
	if (!change->counts[AFTER])
		return g_strdup("gone");
	return g_strdup_printf("%+.1f%%", 100.0 * change_delta(change) / change->counts[BEFORE]);
}

/* What tells functions of one name apart, unless that is a key anyway */
static const char *change_place(const struct diff *diff, const struct change *change,
				enum field field)
{
	if (field_list_has(&diff->keys, field))
		return NULL;
	return field == FIELD_DSO ? change->dso : change->srcfile;
}

static const enum field places[] = { FIELD_SRCFILE, FIELD_DSO };

static void grid_add_change(struct grid *grid, const struct diff *diff, const struct change *change)
{
	const struct table *table = change->table;

	grid_add_cell(grid, count_words(change->counts[BEFORE]));
	grid_add_cell(grid, count_words(change->counts[AFTER]));
	grid_add_cell(grid, delta_words(change_delta(change)));
	grid_add_cell(grid, percent_words(change));
	for (unsigned int i = 0; i < table->width; i++)
		grid_add_cell(grid, change_knows(change, i)
					    ? value_words(table->columns[i].field,
							  row_value(table, &change->row, i))
					    : NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		const char *place = change_place(diff, change, places[i]);

		grid_add_cell(grid, place ? printable(place) : NULL);
	}
}

static char *diff_footnote(size_t changed, size_t unchanged)
{
	g_autofree char *more = count_noun(changed, "smaller change");
	g_autofree char *same = count_noun(unchanged, "unchanged row");

	if (changed)
		return g_strdup_printf("and %s, and %s", more, same);
	return unchanged ? g_strconcat("and ", same, NULL) : NULL;
}

static void diff_show(const struct diff *diff, struct document *document)
{
	static const char *const numbers[] = { "before", "after", "delta", "change" };
	g_autoptr(GArray) changes = difference_changes(&diff->difference);
	struct grid *grid = document_add_grid(document, g_strdup("Records that changed"));
	const struct table *table = diff->difference.tables[BEFORE];
	size_t changed = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		grid_add_heading(grid, (struct text_heading){ numbers[i], CELL_NUMBER });
	for (const struct column *c = table->columns; c < table->columns + table->width; c++)
		grid_add_heading(
			grid, (struct text_heading){ column_name(c), cell_kind_of(c->field),
						     c->optional || c->field == FIELD_FUNCTION });
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		grid_add_heading(
			grid, (struct text_heading){ field_info[places[i]].name, CELL_TEXT, true });
	for (unsigned int i = 0; i < changes->len; i++) {
		const struct change *change = &g_array_index(changes, struct change, i);

		if (change_delta(change) && changed++ < diff->rows)
			grid_add_change(grid, diff, change);
	}
	grid->footnote = diff_footnote(changed - grid->rows, changes->len - changed);
}

static char *side_words(const struct diff *diff, enum side side)
{
	const struct summary *summary = &diff->summaries[side];
	g_autofree char *records = count_noun(summary->delivered, "record");
	g_autofree char *name = printable(diff->names[side]);

	return g_strdup_printf("%s: %s%s", name, records,
			       summary_complete(summary) ? "" : ", of a trace that lacks parts");
}

void out_diff_text(struct out *out, const struct diff *diff)
{
	struct document *document = document_new();

	document_add_fact(document, "Before", side_words(diff, BEFORE));
	document_add_fact(document, "After", side_words(diff, AFTER));
	diff_show(diff, document);
	out_document(out, document, 0, false);
	document_free(document);
}

static void out_change(struct out *out, const struct diff *diff, const struct change *change)
{
	const struct table *table = change->table;
	struct json json = json_line(out, "row");

	for (unsigned int i = 0; i < table->width; i++)
		if (change_knows(change, i))
			json_field(&json, table->columns[i].name, table->columns[i].field,
				   row_value(table, &change->row, i));
	for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
		json_string(&json, field_info[places[i]].name,
			    change_place(diff, change, places[i]));
	json_number(&json, "before", change->counts[BEFORE]);
	json_number(&json, "after", change->counts[AFTER]);
	out_printf(json_key(&json, "delta"), "%" PRId64, change_delta(change));
	json_end_line(&json);
}

void out_diff_json(struct out *out, const struct diff *diff)
{
	g_autoptr(GArray) changes = difference_changes(&diff->difference);
	uint64_t rest = 0;

	for (unsigned int i = 0; i < changes->len; i++) {
		const struct change *change = &g_array_index(changes, struct change, i);

		if (i < diff->rows)
			out_change(out, diff, change);
		else
			rest += change->counts[BEFORE] + change->counts[AFTER];
	}
	out_json_rest(out, NULL, changes->len - MIN(changes->len, diff->rows), rest);
	for (enum side side = 0; side < SIDES; side++)
		out_json_summary(out, &diff->summaries[side]);
}
