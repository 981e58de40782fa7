// SPDX-License-Identifier: GPL-2.0-or-later
/* The report with no options: a few tables that share one screen. */
#include "analysis/counter.h"
#include "base/memory.h"
#include "pipeline/frame.h"
#include "render/view.h"

#define JSON_ROWS 20
#define INLINE_ROWS 4
#define FUNCTIONS_PER_LINE 3 /* rows of functions on the screen for each row of cache lines */

struct section {
	const char *name; /* in JSON */
	const char *title;
	bool one_line; /* it is a fact, and no grid */
	enum scope scope;
	unsigned int details;
	unsigned int width;
	const struct column *columns;
};

#define COLUMNS(...)                                                                               \
	.width = G_N_ELEMENTS(((const struct column[]){ __VA_ARGS__ })),                           \
	.columns = (const struct column[])                                                         \
	{                                                                                          \
		__VA_ARGS__                                                                        \
	}

/* Columns of the functions */
enum {
	FUNCTION_SYM = 1,
	FUNCTION_IDENTITY = 6,
};

static const struct section sections[] = {
	{ "op", "Mix", true, SCOPE_CODE, COLUMNS({ FIELD_OP }) },
	{ "mode", "Mode", true, SCOPE_CODE, COLUMNS({ FIELD_MODE }) },
	{ "threads", "Threads", true, SCOPE_ALL,
	  COLUMNS({ FIELD_PID }, { FIELD_TID }, { FIELD_COMM }) },
	{ "labels", "Bus", true, SCOPE_BUS, COLUMNS({ FIELD_LABEL }) },
	{ "marks", "Marks", true, SCOPE_MARKS, COLUMNS({ FIELD_TEXT }, { FIELD_PAYLOAD }) },
	{ "functions", "Hottest functions", false, SCOPE_CODE,
	  COLUMNS({ FIELD_NAME, .optional = true }, { FIELD_SYM, .json_only = true },
		  { FIELD_DSO_IP, .rounding = CACHE_LINE - 1, .fallback = true, .optional = true },
		  { FIELD_IP, .name = "ip_line", .rounding = CACHE_LINE - 1, .fallback = true,
		    .optional = true },
		  { FIELD_IP_LP, .if_varied = true }, { FIELD_DSO, .if_varied = true },
		  { FIELD_FUNCTION }) },
	{ "lines", "Hottest cache lines", false, SCOPE_DATA, .details = 2,
	  COLUMNS({ FIELD_ADDR_LP, .if_varied = true }, { FIELD_LINE, .optional = true },
		  { FIELD_PHYS_LINE, .fallback = true, .optional = true },
		  { FIELD_ADDR_SYM, .optional = true }, { FIELD_ADDR_OWNER, .optional = true }) },
	{ "traffic", "Traffic", true, SCOPE_DATA, COLUMNS({ FIELD_ADDR_LP }, { FIELD_ADDR_NODE }) },
};

#define SECTIONS G_N_ELEMENTS(sections)

struct overview {
	struct view view;
	struct counter counter;	 /* a table for each section */
	struct table *functions; /* one of those */
	/* By function number. A recursive call counts once. */
	struct function_total {
		const struct function *function; /* or NULL */
		uint64_t total;
	} * totals;
	uint32_t total_capacity;
};

static struct table **overview_tables(struct view *view)
{
	return container_of(view, struct overview, view)->counter.tables;
}

static void overview_call(struct consumer *consumer, const struct frame *frame)
{
	struct overview *overview = container_of(consumer, struct overview, counter.consumer);
	uint32_t number = frame->numbers.own;

	if (htmtap_unlikely(number >= overview->total_capacity))
		overview->totals = array_reach(overview->totals, &overview->total_capacity, number,
					       sizeof(*overview->totals));
	overview->totals[number].function = frame->function;
	overview->totals[number].total += frame->outer ? 0 : frame->total;
}

static uint64_t *total_at(struct counts *totals, uint64_t sym, uint64_t identity)
{
	return counts_at(totals, (uint64_t[]){ sym, identity }, 2);
}

/* Gives the functions that have a name their totals, once all calls have ended. */
static void overview_add_totals(struct view *view)
{
	struct overview *overview = container_of(view, struct overview, view);
	struct table *table = overview->functions;
	struct counts totals;

	if (!overview->totals)
		return;
	counts_init(&totals, 2, 1);
	for (unsigned int i = 0; i < overview->total_capacity; i++) {
		const struct function_total *row = &overview->totals[i];

		if (row->function && row->function->sym)
			*total_at(&totals, (uintptr_t)row->function->sym,
				  row->function->identity) += row->total;
	}
	for (size_t i = 0; i < table->classes.count; i++) {
		const uint64_t *values = counts_key(&table->classes, i) + 1;

		if (!values[FUNCTION_SYM])
			continue;
		table->totals = table->totals ?: g_new0(uint64_t, table->classes.count);
		table->totals[i] =
			*total_at(&totals, values[FUNCTION_SYM], values[FUNCTION_IDENTITY]);
	}
	counts_release(&totals);
}

/* A trace without context marks has no threads to speak of. */
static bool table_says_something(const struct table *table)
{
	if (table->scope == SCOPE_ALL && table->classes.count == 1)
		return *counts_key(&table->classes, 0);
	return table_size(table);
}

static char *traffic_to_string(const struct row *row, const struct table *table)
{
	GString *words = g_string_new("untranslated");

	if (row_knows(table, row, 0))
		g_string_printf(words, "partition %" PRIu64, row_value(table, row, 0));
	if (row_knows(table, row, 1))
		g_string_append_printf(words, " node %" PRIu64, row_value(table, row, 1));
	return g_string_free(words, false);
}

/* Names a row by its last column. Threads and traffic need other columns too. */
static char *row_to_string(const struct row *row, const struct table *table)
{
	unsigned int last = table->width - 1;
	g_autofree char *words = NULL;

	if (table->scope == SCOPE_DATA)
		return traffic_to_string(row, table);
	if (!row_knows(table, row, last))
		return g_strdup("unknown");
	if (table->scope == SCOPE_MARKS)
		return mark_words(row_value(table, row, last));
	words = value_words(table->columns[last].field, row_value(table, row, last));
	if (table->columns[last].field == FIELD_COMM)
		return g_strdup_printf("%s %" PRIu64, words, row_value(table, row, last - 1));
	return g_steal_pointer(&words);
}

static char *overview_one_line(const struct table *table)
{
	bool code = table->scope == SCOPE_CODE;
	struct ranking ranking = table_rank(table, code ? SIZE_MAX : INLINE_ROWS);
	GString *list = g_string_new(NULL);

	for (size_t i = 0; i < ranking.rows->len; i++) {
		const struct row *row = &g_array_index(ranking.rows, struct row, i);
		g_autofree char *name = row_to_string(row, table);
		g_autofree char *amount = table->scope == SCOPE_MARKS
						  ? count_words(row->count)
						  : share_words(row->count, ranking.total);

		list_append(list, g_strdup_printf(table->scope == SCOPE_MARKS ? "%s x %s" : "%s %s",
						  amount, name));
	}
	if (ranking.rest_rows)
		list_append(list, count_noun(ranking.rest_rows, "other"));
	g_array_unref(ranking.rows);
	return g_string_free(list, false);
}

static void overview_grid(const struct section *section, const struct table *table,
			  struct document *document, size_t rows)
{
	struct ranking ranking = table_rank(table, rows);
	g_autofree char *all = count_words(ranking.rows->len + ranking.rest_rows);
	char *title = ranking.rest_rows ? g_strdup_printf("%s (%u of %s)", section->title,
							  ranking.rows->len, all)
					: g_strdup(section->title);

	document_add(document, ranking_grid(&ranking, table, title))->name = section->name;
	g_array_unref(ranking.rows);
}

/* Deals the screen's lines out in turn, so that a short table leaves more to the others. */
static void overview_deal(struct table **tables, const struct document *document,
			  struct extent extent, size_t *rows)
{
	unsigned int taken = 0;
	size_t room;

	for (unsigned int i = 0; i < SECTIONS; i++)
		if (!sections[i].one_line && table_size(tables[i]))
			taken += GRID_FRAME;
	room = extent_room(extent, document, taken);
	for (unsigned int turn = 0; turn < extent.lines * SECTIONS && room; turn++) {
		unsigned int i = turn % SECTIONS;
		size_t share = sections[i].scope == SCOPE_CODE ? FUNCTIONS_PER_LINE : 1;

		share = sections[i].one_line
				? 0
				: MIN(MIN(share, room), table_size(tables[i]) - rows[i]);
		rows[i] += share;
		room -= share;
	}
}

static void overview_show(struct view *view, struct document *document, struct extent extent)
{
	struct table **tables = overview_tables(view);
	size_t rows[SECTIONS] = {};

	overview_add_totals(view);
	for (unsigned int i = 0; i < SECTIONS; i++)
		if (sections[i].one_line && table_says_something(tables[i]) &&
		    (sections[i].scope != SCOPE_DATA || table_size(tables[i]) > 1))
			document_add_fact(document, sections[i].title,
					  overview_one_line(tables[i]));
	overview_deal(tables, document, extent, rows);
	for (unsigned int i = 0; i < SECTIONS; i++)
		if ((extent.whole || !sections[i].one_line) && table_says_something(tables[i]))
			overview_grid(&sections[i], tables[i], document,
				      extent.rows
					      ?: extent.whole ? JSON_ROWS
							      : MAX(rows[i], 1));
}

void overview_show_threads(struct view *view, struct document *document, size_t rows)
{
	struct table **tables = overview_tables(view);

	for (unsigned int i = 0; i < SECTIONS; i++)
		if (sections[i].scope == SCOPE_ALL && table_says_something(tables[i]))
			overview_grid(&sections[i], tables[i], document, rows);
}

static void overview_clear(struct view *view)
{
	counter_clear(&container_of(view, struct overview, view)->counter);
}

static void overview_free(struct view *view)
{
	struct overview *overview = container_of(view, struct overview, view);

	g_free(overview->functions->totals);
	counter_release(&overview->counter);
	array_free(overview->totals);
	g_free(overview);
}

struct view *overview_new(void)
{
	struct overview *overview = g_new0(struct overview, 1);

	counter_init(&overview->counter);
	overview->counter.consumer.needs |= NEED_NAMED_CALLS;
	overview->counter.consumer.call = overview_call;
	overview->view = (struct view){
		.consumer = &overview->counter.consumer,
		.one_screen = true,
		.show = overview_show,
		.clear = overview_clear,
		.free = overview_free,
	};
	for (unsigned int i = 0; i < SECTIONS; i++) {
		const struct section *s = &sections[i];
		struct table *table = table_new(s->columns, s->width, s->details, s->scope);

		counter_add(&overview->counter, table);
		if (s->columns[0].field == FIELD_NAME)
			overview->functions = table;
	}
	return &overview->view;
}
