// SPDX-License-Identifier: GPL-2.0-or-later
/* --locks: the cache lines under larx and stcx. */
#include "analysis/locks.h"

#include "render/memory.h"

#define TEXT_LINES 10
#define TEXT_USERS 8

struct locks_view {
	struct view view;
	struct locks locks;
};

static const char *const count_names[LOCK_COUNTS] = { "attempts", "failed", "spins", "unknown" };

static struct locks *view_locks(struct view *view)
{
	return &container_of(view, struct locks_view, view)->locks;
}

static void describe_counts(struct cells *row, const uint64_t *counts)
{
	for (enum lock_count each = 0; each < LOCK_COUNTS; each++)
		cell_count(row, count_names[each], counts[each],
			   each == LOCK_UNKNOWN ? CELL_OPTIONAL | CELL_QUIET_ZERO : 0);
}

static void describe_data(struct cells *row, const struct lock_user *user, unsigned int of_owner)
{
	cell_field(row, NULL, FIELD_ADDR_SYM, (uintptr_t)user->addr_sym, CELL_OPTIONAL);
	cell_text(row, "addr_type", user->addr_type, CELL_OPTIONAL);
	cell_text(row, "addr_owner", user->addr_owner, of_owner);
	cell_text(row, "alloc_site", user->alloc_site, CELL_OPTIONAL | CELL_FUNCTION);
	cell_field(row, NULL, FIELD_ALLOC_OFFSET, user->alloc_offset_plus_one - 1,
		   CELL_OPTIONAL | known_if(user->alloc_offset_plus_one));
}

static void describe_user(struct cells *row, const void *item, const struct grid *grid)
{
	const struct lock_user *user = item;

	describe_counts(row, user->counts);
	cell_sym(row, user->sym);
	cell_text(row, "name", user->name, CELL_FUNCTION);
	cell_text(row, "caller", user->caller, CELL_FUNCTION);
	describe_data(row, user, CELL_ONLY_JSON);
}

static struct grid *users_grid(const struct lock_line *line, size_t limit)
{
	struct grid *grid = grid_new(
		g_strdup_printf("Callers of physical line 0x%" PRIx64, line->users->phys_line),
		describe_user, line->users, sizeof(*line->users), MIN(line->user_count, limit));

	grid->rest_rows = line->user_count - grid->rows;
	grid->footnote = rest_to_string(grid, "rarer row", "; --json has them all");
	return grid;
}

static void describe_line(struct cells *row, const void *item, const struct grid *grid)
{
	const struct lock_line *line = item;
	const struct lock_user *busiest = line->users;
	unsigned int translated = CELL_OPTIONAL | known_if(busiest->lp != HTMTAP_NO_LP);

	describe_counts(row, line->counts);
	cell_field(row, NULL, FIELD_PHYS_LINE, busiest->phys_line, 0);
	cell_field(row, NULL, FIELD_ADDR_LP, busiest->lp, translated);
	cell_field(row, NULL, FIELD_LINE, busiest->line, translated);
	describe_data(row, busiest, CELL_OPTIONAL);
	cell_details(row, "callers", CELL_ROWS, users_grid(line, grid->most_details), 0);
}

void tracer_describe(uint64_t records, struct document *document)
{
	g_autofree char *count = count_noun(records, "record");

	if (records)
		document_add_note(document, "Left out", MESSAGE_INFO, "left out ",
				  g_strconcat(count, " of htmtap's own threads", NULL));
}

static void locks_show(struct view *view, struct document *document, struct extent extent)
{
	g_autoptr(GArray) lines = locks_rank(view_locks(view));
	g_autofree char *count = count_noun(lines->len, "line");
	struct grid *grid;

	document_add_fact(document, "Locks", g_strconcat(count, " under larx and stcx.", NULL));
	tracer_describe(view_locks(view)->of_tracer, document);
	if (!lines->len)
		return;
	grid = grid_of_array(g_strdup("Lines under larx and stcx."), describe_line, lines,
			     extent_rows(extent, TEXT_LINES));
	for (size_t i = grid->rows; i < lines->len; i++)
		grid->rest_count += g_array_index(lines, struct lock_line, i).counts[LOCK_ATTEMPTS];
	grid->most_details = extent.whole ? SIZE_MAX : TEXT_USERS;
	grid->footnote = rest_to_string(grid, "more line", "; see --rows");
	document_add(document, grid);
}

static void locks_free(struct view *view)
{
	locks_release(view_locks(view));
	g_free(container_of(view, struct locks_view, view));
}

struct view *locks_view_new(void)
{
	struct locks_view *locks = g_new(struct locks_view, 1);

	locks_init(&locks->locks);
	locks->view = (struct view){
		.consumer = &locks->locks.consumer,
		.show = locks_show,
		.free = locks_free,
	};
	return &locks->view;
}
