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

static struct grid *locks_add_grid(struct document *document, char *title,
				   const struct text_heading *headings, unsigned int count)
{
	struct grid *grid = document_add_grid(document, title);

	for (enum lock_count each = 0; each < LOCK_COUNTS; each++)
		grid_add_heading(grid, (struct text_heading){ count_names[each], CELL_NUMBER,
							      each == LOCK_UNKNOWN });
	g_array_append_vals(grid->headings, headings, count);
	return grid;
}

static void grid_add_counts(struct grid *grid, const uint64_t *counts)
{
	for (enum lock_count each = 0; each < LOCK_COUNTS; each++)
		grid_add_cell(grid, counts[each] || each != LOCK_UNKNOWN ? count_words(counts[each])
									 : NULL);
}

static void grid_add_name(struct grid *grid, const char *name)
{
	grid_add_cell(grid, name ? value_words(FIELD_NAME, (uintptr_t)name) : NULL);
}

static void lines_show(const GArray *lines, size_t shown, struct document *document)
{
	static const struct text_heading headings[] = {
		{ "phys_line", CELL_ADDRESS },	  { "addr_lp", CELL_NUMBER, true },
		{ "line", CELL_ADDRESS, true },	  { "addr_sym", CELL_TEXT, true },
		{ "addr_type", CELL_TEXT, true }, { "addr_owner", CELL_TEXT, true },
	};
	struct grid *grid = locks_add_grid(document, g_strdup("Lines under larx and stcx."),
					   headings, G_N_ELEMENTS(headings));
	g_autofree char *more = count_noun(lines->len - shown, "more line");

	for (size_t i = 0; i < shown; i++) {
		const struct lock_line *line = &g_array_index(lines, struct lock_line, i);
		const struct lock_user *busiest = line->users;
		bool translated = busiest->lp != HTMTAP_NO_LP;

		grid_add_counts(grid, line->counts);
		grid_add_cell(grid, value_words(FIELD_PHYS_LINE, busiest->phys_line));
		grid_add_cell(grid, translated ? value_words(FIELD_ADDR_LP, busiest->lp) : NULL);
		grid_add_cell(grid, translated ? value_words(FIELD_LINE, busiest->line) : NULL);
		grid_add_name(grid, busiest->addr_sym);
		grid_add_name(grid, busiest->addr_type);
		grid_add_name(grid, busiest->addr_owner);
	}
	if (lines->len > shown)
		grid->footnote = g_strdup_printf("and %s; see --rows", more);
}

static void users_show(const struct lock_line *line, size_t number, struct document *document)
{
	static const struct text_heading headings[] = {
		{ "name", CELL_TEXT, .is_function = true },
		{ "caller", CELL_TEXT, .is_function = true },
		{ "addr_sym", CELL_TEXT, true },
		{ "addr_type", CELL_TEXT, true },
	};
	struct grid *grid = locks_add_grid(
		document,
		g_strdup_printf("Callers of physical line 0x%" PRIx64, line->users->phys_line),
		headings, G_N_ELEMENTS(headings));
	size_t shown = MIN(line->user_count, TEXT_USERS);
	g_autofree char *more = count_noun(line->user_count - shown, "rarer row");

	grid->details_of = number;
	for (const struct lock_user *user = line->users; user < line->users + shown; user++) {
		grid_add_counts(grid, user->counts);
		grid_add_name(grid, user->name);
		grid_add_name(grid, user->caller);
		grid_add_name(grid, user->addr_sym);
		grid_add_name(grid, user->addr_type);
	}
	if (line->user_count > shown)
		grid->footnote = g_strdup_printf("and %s; --json has them all", more);
}

static void locks_show(struct view *view, struct document *document, struct extent extent)
{
	g_autoptr(GArray) lines = locks_rank(view_locks(view));
	size_t shown = MIN(lines->len, extent.rows ?: TEXT_LINES);
	g_autofree char *count = count_noun(lines->len, "line");

	document_add_fact(document, "Locks", g_strconcat(count, " under larx and stcx.", NULL));
	if (shown)
		lines_show(lines, shown, document);
	for (size_t i = 0; i < shown; i++)
		users_show(&g_array_index(lines, struct lock_line, i), i + 1, document);
}

static void json_use(struct json *json, const struct lock_user *user, const uint64_t *counts)
{
	json_string(json, "addr_sym", user->addr_sym);
	json_string(json, "addr_type", user->addr_type);
	json_string(json, "addr_owner", user->addr_owner);
	for (enum lock_count each = 0; each < LOCK_COUNTS; each++)
		json_number(json, count_names[each], counts[each]);
}

static void line_json(const struct lock_line *line, struct out *out)
{
	const struct lock_user *user = line->users;
	struct json json = json_line(out, "row");

	json_field(&json, NULL, FIELD_PHYS_LINE, user->phys_line);
	if (user->lp != HTMTAP_NO_LP) {
		json_field(&json, NULL, FIELD_ADDR_LP, user->lp);
		json_field(&json, NULL, FIELD_LINE, user->line);
	}
	json_use(&json, user, line->counts);
	json_open(&json, "callers", '[');
	for (; user < line->users + line->user_count; user++) {
		json_open(&json, NULL, '{');
		json_string(&json, "sym", user->sym);
		json_string(&json, "name", user->name);
		json_string(&json, "caller", user->caller);
		json_use(&json, user, user->counts);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end_line(&json);
}

static void locks_json(struct view *view, struct out *out, size_t rows)
{
	g_autoptr(GArray) lines = locks_rank(view_locks(view));
	size_t shown = MIN(lines->len, rows ?: SIZE_MAX);
	uint64_t rest = 0;

	for (size_t i = 0; i < lines->len; i++) {
		const struct lock_line *line = &g_array_index(lines, struct lock_line, i);

		if (i < shown)
			line_json(line, out);
		else
			rest += line->counts[LOCK_ATTEMPTS];
	}
	out_json_rest(out, NULL, lines->len - shown, rest);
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
		.json = locks_json,
		.free = locks_free,
	};
	return &locks->view;
}
