// SPDX-License-Identifier: GPL-2.0-or-later
/* --sharing: the cache lines that cores fight over. */
#include <inttypes.h>

#include "analysis/shared_lines.h"
#include "base/message.h"
#include "render/view.h"
#include "symbols/demangle.h"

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

/* What is said of a touch, in text and in JSON alike */
static const enum field accessor_fields[] = {
	FIELD_SIZE,	FIELD_SOURCE,	 FIELD_SYM,	   FIELD_IP,
	FIELD_ADDR_SYM, FIELD_ADDR_TYPE, FIELD_ADDR_OWNER,
};

static bool accessor_get(const struct accessor *who, enum field field, uint64_t *value)
{
	switch (field) {
	case FIELD_IP:
		*value = who->ip;
		return who->has_ip;
	case FIELD_SIZE:
		*value = who->size;
		break;
	case FIELD_SOURCE:
		*value = (uintptr_t)who->source;
		break;
	case FIELD_SYM:
		*value = (uintptr_t)who->sym;
		break;
	case FIELD_ADDR_SYM:
		*value = (uintptr_t)who->addr_sym;
		break;
	case FIELD_ADDR_TYPE:
		*value = (uintptr_t)who->addr_type;
		break;
	default:
		*value = (uintptr_t)who->addr_owner;
		break;
	}
	return *value;
}

static void lines_show(const struct shared_line *lines, size_t count, struct document *document,
		       size_t all)
{
	static const struct text_heading headings[] = {
		{ "#", CELL_NUMBER },		{ "sharing", CELL_TEXT },
		{ "conflicts", CELL_NUMBER },	{ "same_bytes", CELL_NUMBER },
		{ "count", CELL_NUMBER },	{ "cores", CELL_NUMBER },
		{ "phys_line", CELL_ADDRESS },	{ "addr_lp", CELL_NUMBER, true },
		{ "line", CELL_ADDRESS, true },
	};
	g_autofree char *more = count_noun(all - count, "more line");
	struct grid *grid = document_add_grid(document, g_strdup("Shared cache lines"));

	g_array_append_vals(grid->headings, headings, G_N_ELEMENTS(headings));
	for (const struct shared_line *line = lines; line < lines + count; line++) {
		uint64_t lp = 0, logical = 0;
		bool translated = line_logical(line, &lp, &logical);

		grid_add_cell(grid, count_words(line - lines + 1));
		grid_add_cell(grid, g_strdup(sharing_texts[line->sharing]));
		grid_add_cell(grid, count_words(line->conflicts));
		grid_add_cell(grid, count_words(line->same_bytes));
		grid_add_cell(grid, count_words(line->accesses));
		grid_add_cell(grid, count_words(line->cores));
		grid_add_cell(grid, value_words(FIELD_PHYS_LINE, line->phys));
		grid_add_cell(grid, translated ? value_words(FIELD_ADDR_LP, lp) : NULL);
		grid_add_cell(grid, translated ? value_words(FIELD_LINE, logical) : NULL);
	}
	if (all > count)
		grid->footnote = g_strdup_printf("and %s; see --rows", more);
}

static void touch_show(const struct touch *touch, struct grid *grid)
{
	grid_add_cell(grid, count_words(touch->reads));
	grid_add_cell(grid, count_words(touch->writes));
	grid_add_cell(grid, count_words(touch->phys % CACHE_LINE));
	for (unsigned int i = 0; i < G_N_ELEMENTS(accessor_fields); i++) {
		uint64_t value;
		bool known = accessor_get(touch->who, accessor_fields[i], &value);

		if (accessor_fields[i] == FIELD_SYM)
			value = (uintptr_t)demangle(touch->who->sym);
		grid_add_cell(grid, known ? value_words(accessor_fields[i], value) : NULL);
	}
}

static int touch_compare_counts(const void *first, const void *second)
{
	const struct touch *a = *(void *const *)first, *b = *(void *const *)second;

	return COMPARE(b->reads + b->writes, a->reads + a->writes);
}

static int touch_compare_places(const void *first, const void *second)
{
	return COMPARE(*(struct touch *const *)first, *(struct touch *const *)second);
}

/* The most frequent touches of @line, in their order */
static GPtrArray *line_busiest(const struct shared_line *line)
{
	GPtrArray *touches = g_ptr_array_new();

	for (size_t i = 0; i < line->count; i++)
		g_ptr_array_add(touches, (void *)&line->touches[i]);
	g_ptr_array_sort(touches, touch_compare_counts);
	g_ptr_array_set_size(touches, MIN(line->count, TEXT_TOUCHES));
	g_ptr_array_sort(touches, touch_compare_places);
	return touches;
}

static void line_show(const struct shared_line *line, size_t number, struct document *document)
{
	g_autoptr(GPtrArray) touches = line_busiest(line);
	g_autofree char *more = count_noun(line->count - touches->len, "rarer row");
	struct grid *grid = document_add_grid(
		document,
		g_strdup_printf("#%zu: %s sharing of physical line 0x%" PRIx64, number,
				sharing_names[line->sharing] ?: "true or false", line->phys));

	grid->details_of = number;
	grid_add_heading(grid, (struct text_heading){ "reads", CELL_NUMBER });
	grid_add_heading(grid, (struct text_heading){ "writes", CELL_NUMBER });
	grid_add_heading(grid, (struct text_heading){ "offset", CELL_NUMBER });
	for (unsigned int i = 0; i < G_N_ELEMENTS(accessor_fields); i++)
		grid_add_heading(grid,
				 (struct text_heading){ field_info[accessor_fields[i]].name,
							cell_kind_of(accessor_fields[i]), true });
	for (unsigned int i = 0; i < touches->len; i++)
		touch_show(touches->pdata[i], grid);
	if (line->count > touches->len)
		grid->footnote = g_strdup_printf("and %s; --json has them all", more);
}

static char *sharing_words(const struct touches *touches, const struct shared_lines *shared)
{
	size_t cores = touches->sources.count;
	g_autofree char *count = count_noun(shared->count, "written line");

	if (cores < 2)
		return g_strdup_printf(ONE_CORE, cores);
	return g_strdup_printf("%zu cores share %s, %" PRIu64 " of them falsely", cores, count,
			       shared->falsely);
}

static void sharing_show(struct view *view, struct document *document, struct extent extent)
{
	struct shared_lines shared = touches_shared(view_touches(view), extent.rows ?: TEXT_LINES);
	const struct shared_line *lines = (const struct shared_line *)shared.lines->data;
	size_t count = shared.lines->len;

	document_add_fact(document, "Sharing", sharing_words(view_touches(view), &shared));
	if (count)
		lines_show(lines, count, document, shared.count);
	for (size_t i = 0; i < count; i++)
		line_show(&lines[i], i + 1, document);
	g_array_unref(shared.lines);
}

static void touch_json(const struct touch *touch, struct json *json)
{
	uint64_t value;

	json_open(json, NULL, '{');
	json_number(json, "offset", touch->phys % CACHE_LINE);
	json_number(json, "reads", touch->reads);
	json_number(json, "writes", touch->writes);
	for (unsigned int i = 0; i < G_N_ELEMENTS(accessor_fields); i++)
		if (accessor_get(touch->who, accessor_fields[i], &value))
			json_field(json, NULL, accessor_fields[i], value);
	json_close(json, '}');
}

static void line_json(const struct shared_line *line, struct out *out)
{
	struct json json = json_line(out, "row");
	uint64_t lp, logical;

	json_field(&json, NULL, FIELD_PHYS_LINE, line->phys);
	if (line_logical(line, &lp, &logical)) {
		json_field(&json, NULL, FIELD_ADDR_LP, lp);
		json_field(&json, NULL, FIELD_LINE, logical);
	}
	json_string(&json, "sharing", sharing_names[line->sharing]);
	json_number(&json, "conflicts", line->conflicts);
	json_number(&json, "same_bytes", line->same_bytes);
	json_number(&json, "cores", line->cores);
	json_number(&json, "writes", line->writes);
	json_number(&json, "count", line->accesses);
	json_open(&json, "accesses", '[');
	for (size_t i = 0; i < line->count; i++)
		touch_json(&line->touches[i], &json);
	json_close(&json, ']');
	json_end_line(&json);
}

static void sharing_json(struct view *view, struct out *out, size_t rows)
{
	struct shared_lines shared = touches_shared(view_touches(view), rows ?: SIZE_MAX);

	if (view_touches(view)->sources.count < 2)
		note(ONE_CORE, view_touches(view)->sources.count);
	for (size_t i = 0; i < shared.lines->len; i++) {
		const struct shared_line *line =
			&g_array_index(shared.lines, struct shared_line, i);

		line_json(line, out);
		shared.accesses -= line->accesses;
	}
	out_json_rest(out, NULL, shared.count - shared.lines->len, shared.accesses);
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
		.json = sharing_json,
		.free = sharing_free,
	};
	return &sharing->view;
}
