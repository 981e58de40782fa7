// SPDX-License-Identifier: GPL-2.0-or-later
/* --sharing: the cache lines that cores fight over. */
#include <inttypes.h>

#include "analysis/shared_lines.h"
#include "render/memory.h"

#define TEXT_LINES 10
#define TEXT_TOUCHES 16
#define ONE_CORE "sharing shows only between traced cores, and this trace has %zu; repeat -t"

struct sharing_view {
	struct view view;
	struct touches touches;
};

static const char *const sharing_names[] = { [SHARING_FALSE] = "false", [SHARING_TRUE] = "true" };
static const char *const sharing_texts[] = {
	[SHARING_FALSE] = "false sharing", [SHARING_TRUE] = "true sharing"
};

static struct touches *view_touches(struct view *view)
{
	return &container_of(view, struct sharing_view, view)->touches;
}

/* False if the line is untranslated, or the map changed under it. */
static bool line_logical(const struct shared_line *line, uint64_t *lp, uint64_t *logical)
{
	const struct accessor *first = line->touches->who;

	for (size_t i = 1; i < line->count; i++)
		if (line->touches[i].who->lp != first->lp ||
		    line->touches[i].who->to_logical != first->to_logical)
			return false;
	*lp = first->lp;
	*logical = line->phys + first->to_logical;
	return first->lp != HTMTAP_NO_LP;
}

static void describe_touch(struct cells *row, const void *item, const struct grid *grid)
{
	const struct touch *touch = item;
	const struct accessor *who = touch->who;

	cell_count(row, "reads", touch->reads, 0);
	cell_count(row, "writes", touch->writes, 0);
	cell_add(row, "offset", CELL_NUMBER, touch->phys % CACHE_LINE, 0);
	cell_field(row, NULL, FIELD_SIZE, who->size, CELL_OPTIONAL | known_if(who->size));
	cell_text(row, "source", who->source, CELL_OPTIONAL);
	cell_field(row, NULL, FIELD_SYM, (uintptr_t)who->sym, CELL_OPTIONAL);
	cell_field(row, NULL, FIELD_IP, who->ip, CELL_OPTIONAL | known_if(who->has_ip));
	cell_field(row, NULL, FIELD_ADDR_SYM, (uintptr_t)who->addr_sym, CELL_OPTIONAL);
	cell_text(row, "addr_type", who->addr_type, CELL_OPTIONAL);
	cell_text(row, "addr_owner", who->addr_owner, CELL_OPTIONAL);
	cell_text(row, "alloc_site", who->alloc_site, CELL_OPTIONAL | CELL_FUNCTION);
	cell_field(row, NULL, FIELD_ALLOC_OFFSET, who->alloc_offset_plus_one - 1,
		   CELL_OPTIONAL | known_if(who->alloc_offset_plus_one));
}

struct ranked_touch {
	const struct touch *touch;
	uint64_t turn; /* how many of its core's reads, or else writes, are more frequent */
};

static int touch_compare_turns(const void *first, const void *second)
{
	const struct ranked_touch *a = first, *b = second;

	return COMPARE(a->turn, b->turn)
		       ?: COMPARE(b->touch->reads + b->touch->writes,
				  a->touch->reads + a->touch->writes);
}

static int touch_compare_places(const void *first, const void *second)
{
	return COMPARE(((const struct ranked_touch *)first)->touch,
		       ((const struct ranked_touch *)second)->touch);
}

/* @limit touches of @line, in their order. The cores take turns to give their most frequent. */
static GArray *line_busiest(const struct shared_line *line, size_t limit)
{
	g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(struct ranked_touch));
	GArray *touches = g_array_new(false, false, sizeof(struct touch));
	struct counts turns;

	if (line->count <= limit)
		return g_array_append_vals(touches, line->touches, line->count);
	for (size_t i = 0; i < line->count; i++)
		g_array_append_vals(ranked, &(struct ranked_touch){ &line->touches[i] }, 1);
	g_array_sort(ranked, touch_compare_turns);
	counts_init(&turns, 2, 1);
	for (size_t i = 0; i < ranked->len; i++) {
		struct ranked_touch *at = &g_array_index(ranked, struct ranked_touch, i);
		uint64_t key[] = { (uintptr_t)at->touch->who->source, !!at->touch->writes };

		at->turn = (*counts_at(&turns, key, 2))++;
	}
	counts_release(&turns);
	g_array_sort(ranked, touch_compare_turns);
	g_array_sort(g_array_set_size(ranked, limit), touch_compare_places);
	for (size_t i = 0; i < limit; i++)
		g_array_append_vals(touches, g_array_index(ranked, struct ranked_touch, i).touch,
				    1);
	return touches;
}

static struct grid *touches_grid(const struct shared_line *line, size_t number, size_t limit)
{
	g_autoptr(GArray) touches = line_busiest(line, limit);
	char *title = g_strdup_printf("#%zu: %s sharing of physical line 0x%" PRIx64, number,
				      sharing_names[line->sharing] ?: "true or false", line->phys);
	struct grid *grid = grid_of_array(title, describe_touch, touches, SIZE_MAX);

	grid->rest_rows = line->count - grid->rows;
	grid->footnote = rest_to_string(grid, "rarer row", "; --json has them all");
	return grid;
}

static void describe_line(struct cells *row, const void *item, const struct grid *grid)
{
	const struct shared_line *line = item;
	size_t number = line - (const struct shared_line *)grid->items + 1;
	uint64_t lp = 0, logical = 0;
	unsigned int translated = CELL_OPTIONAL | known_if(line_logical(line, &lp, &logical));

	cell_count(row, "#", number, CELL_NO_JSON);
	cell_text(row, "sharing", sharing_texts[line->sharing], CELL_NO_JSON);
	cell_text(row, "sharing", sharing_names[line->sharing], CELL_ONLY_JSON);
	cell_count(row, "conflicts", line->conflicts, 0);
	cell_count(row, "same_bytes", line->same_bytes, 0);
	cell_count(row, "writes", line->writes, CELL_ONLY_JSON);
	cell_count(row, "count", line->accesses, 0);
	cell_count(row, "cores", line->cores, 0);
	cell_field(row, NULL, FIELD_PHYS_LINE, line->phys, 0);
	cell_field(row, NULL, FIELD_ADDR_LP, lp, translated);
	cell_field(row, NULL, FIELD_LINE, logical, translated);
	cell_details(row, "accesses", CELL_ROWS, touches_grid(line, number, grid->most_details), 0);
}

static struct grid *lines_grid(const struct shared_lines *shared, struct extent extent)
{
	struct grid *grid = grid_of_array(g_strdup("Shared cache lines"), describe_line,
					  shared->lines, SIZE_MAX);

	grid->rest_rows = shared->count - grid->rows;
	grid->rest_count = shared->accesses;
	for (size_t i = 0; i < grid->rows; i++)
		grid->rest_count -= g_array_index(shared->lines, struct shared_line, i).accesses;
	grid->most_details = extent.whole ? SIZE_MAX : TEXT_TOUCHES;
	grid->footnote = rest_to_string(grid, "more line", "; see --rows");
	return grid;
}

static void sharing_show(struct view *view, struct document *document, struct extent extent)
{
	struct touches *touches = view_touches(view);
	struct shared_lines shared = touches_shared(touches, extent_rows(extent, TEXT_LINES));
	g_autofree char *count = count_noun(shared.count, "written line");
	size_t cores = touches->sources.count;

	if (cores < 2)
		document_add_note(document, "Sharing", MESSAGE_WARNING, "",
				  g_strdup_printf(ONE_CORE, cores));
	else
		document_add_fact(document, "Sharing",
				  g_strdup_printf("%zu cores share %s, %" PRIu64 " of them falsely",
						  cores, count, shared.falsely));
	tracer_describe(touches->of_tracer, document);
	if (shared.lines->len)
		document_add(document, lines_grid(&shared, extent));
	g_array_unref(shared.lines);
}

static void sharing_free(struct view *view)
{
	touches_release(view_touches(view));
	g_free(container_of(view, struct sharing_view, view));
}

struct view *sharing_view_new(void)
{
	struct sharing_view *sharing = g_new(struct sharing_view, 1);

	touches_init(&sharing->touches);
	sharing->view = (struct view){
		.consumer = &sharing->touches.consumer,
		.show = sharing_show,
		.free = sharing_free,
	};
	return &sharing->view;
}
