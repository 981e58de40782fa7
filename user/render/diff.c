// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/diff.h"

#include "render/json_lines.h"
#include "render/notes.h"
#include "render/text.h"
#include "render/view.h"

static char *percent_to_string(const struct change *change)
{
	if (!change->counts[BEFORE])
		return g_strdup("new");
	if (!change->counts[AFTER])
		return g_strdup("gone");
	return g_strdup_printf("%+.1f%%", 100.0 * change_delta(change) / change->counts[BEFORE]);
}

static void describe_change(struct cells *row, const void *item, const struct grid *grid)
{
	const struct field_list *keys = grid->context;
	const struct change *change = item;
	const struct table *table = change->table;

	cell_count(row, "before", change->counts[BEFORE], 0);
	cell_count(row, "after", change->counts[AFTER], 0);
	cell_add(row, "delta", CELL_DELTA, change_delta(change), 0);
	cell_made(row, "change", percent_to_string(change), CELL_NO_JSON)->kind = CELL_FIGURE;
	for (unsigned int i = 0; i < table->width; i++)
		if (table->columns[i].field != FIELD_FUNCTION && !table->columns[i].of_line)
			cell_column(row, table, &change->row, i,
				    table->columns[i].optional ? CELL_OPTIONAL : 0);
	/* These tell functions, or lines, of one name apart. */
	if (!field_list_has(keys, FIELD_SRCFILE))
		cell_text(row, "srcfile", change->srcfile, CELL_OPTIONAL);
	if (!field_list_has(keys, FIELD_DSO))
		cell_text(row, "dso", change->dso, CELL_OPTIONAL);
}

static char *diff_footnote(size_t changed, size_t unchanged)
{
	g_autofree char *more = count_noun(changed, "smaller change");
	g_autofree char *same = count_noun(unchanged, "unchanged row");

	if (changed)
		return g_strdup_printf("and %s, and %s", more, same);
	return unchanged ? g_strconcat("and ", same, NULL) : NULL;
}

/* Rows that have not changed come last, and are left out unless @whole is set. */
static struct grid *diff_grid(struct diff *diff, bool whole)
{
	g_autoptr(GArray) changes = difference_changes(&diff->difference);
	const struct change *all = (const struct change *)changes->data;
	struct grid *grid;
	size_t changed = 0;

	while (changed < changes->len && change_delta(&all[changed]))
		changed++;
	grid = grid_of_array(g_strdup("Records that changed"), describe_change, changes,
			     whole ? diff->rows : MIN(diff->rows, changed));
	for (size_t i = grid->rows; i < changes->len; i++)
		grid->rest_count += all[i].counts[BEFORE] + all[i].counts[AFTER];
	grid->context = &diff->keys;
	grid->footnote = diff_footnote(changed - MIN(changed, grid->rows), changes->len - changed);
	return grid;
}

static char *side_to_string(const struct diff *diff, enum side side)
{
	const struct summary *summary = &diff->summaries[side];
	g_autofree char *records = count_noun(summary->delivered, "record");
	g_autofree char *name = printable(diff->names[side]);

	return g_strdup_printf("%s: %s%s", name, records,
			       summary_complete(summary) ? "" : ", of a trace that lacks parts");
}

void out_diff(struct out *out, struct diff *diff, bool json)
{
	struct document *document = document_new();

	document_add_fact(document, "Before", side_to_string(diff, BEFORE));
	document_add_fact(document, "After", side_to_string(diff, AFTER));
	document_add(document, diff_grid(diff, json));
	if (json)
		out_document_json(out, document);
	else
		out_document(out, document, 0, false);
	for (enum side side = 0; json && side < SIDES; side++)
		out_json_summary(out, &diff->summaries[side]);
	document_free(document);
}
