// SPDX-License-Identifier: GPL-2.0-or-later
/* --sort: one table, by the user's keys. */
#include "analysis/counter.h"
#include "render/view.h"

struct sorted {
	struct view view;
	struct counter counter;
	struct table *table;
	struct table *types; /* of all accesses, if addr_type is a key */
	char *keys;
};

static struct sorted *sorted_of(struct view *view)
{
	return container_of(view, struct sorted, view);
}

/* Takes out the records that have none of the keys: their row would top most tables. */
static uint64_t ranking_take_keyless(struct ranking *ranking, const struct table *table)
{
	if (!counts_peek(&table->classes, (uint64_t[1 + FIELD_COUNT]){}))
		return 0;
	for (size_t i = 0; i < ranking->rows->len; i++) {
		struct row row = g_array_index(ranking->rows, struct row, i);

		if (!row_class(table, &row)[0]) {
			g_array_remove_index(ranking->rows, i);
			return row.count;
		}
	}
	return 0;
}

/* NULL unless addr_type is a key, and there are accesses */
static char *sorted_untyped_to_string(const struct sorted *sorted)
{
	g_autofree char *share = NULL, *accesses = NULL;
	struct ranking ranking;
	uint64_t untyped;

	if (!sorted->types)
		return NULL;
	ranking = table_rank(sorted->types, SIZE_MAX);
	untyped = ranking_take_keyless(&ranking, sorted->types);
	g_array_unref(ranking.rows);
	share = share_words(untyped, ranking.total);
	accesses = count_words(ranking.total);
	if (!ranking.total)
		return NULL;
	return g_strdup_printf("addr_type is unknown for %s of %s data accesses", share, accesses);
}

static char *sorted_footnote(const struct ranking *ranking, uint64_t keyless)
{
	g_autoptr(GString) list = g_string_new(NULL);
	g_autofree char *rows = count_noun(ranking->rest_rows, "more row");
	g_autofree char *rest_share = share_words(ranking->rest_count, ranking->total);
	g_autofree char *records = count_noun(keyless, "record");
	g_autofree char *keyless_share = share_words(keyless, ranking->total);

	if (ranking->rest_rows)
		list_append(list, g_strdup_printf("%s (%s)", rows, rest_share));
	if (keyless)
		list_append(list,
			    g_strdup_printf("%s (%s) with no such key", records, keyless_share));
	return list->len ? g_strconcat("and ", list->str, NULL) : NULL;
}

static void sorted_show(struct view *view, struct document *document, struct extent extent)
{
	struct sorted *sorted = sorted_of(view);
	struct ranking ranking;
	struct grid *grid;
	char *untyped = sorted_untyped_to_string(sorted);
	uint64_t keyless;

	if (untyped)
		document_add_note(document, "Types", MESSAGE_WARNING, "", untyped);
	if (!extent.rows)
		extent.rows = extent.fit ? extent_room(extent, document, GRID_FRAME + 1) : SIZE_MAX;
	ranking = table_rank(sorted->table, extent.rows);
	keyless = extent.whole ? 0 : ranking_take_keyless(&ranking, sorted->table);
	grid = ranking_grid(&ranking, sorted->table,
			    g_strconcat("Records by ", sorted->keys, NULL));
	grid->threads = extent.threads;
	grid->footnote = sorted_footnote(&ranking, keyless);
	document_add(document, grid);
	g_array_unref(ranking.rows);
}

static void sorted_clear(struct view *view)
{
	counter_clear(&sorted_of(view)->counter);
}

static void sorted_free(struct view *view)
{
	struct sorted *sorted = sorted_of(view);

	counter_release(&sorted->counter);
	g_free(sorted->keys);
	g_free(sorted);
}

struct view *sorted_view_new(const struct field_list *keys)
{
	struct sorted *sorted = g_new0(struct sorted, 1);
	GString *names = g_string_new(NULL);

	for (unsigned int i = 0; i < keys->count; i++)
		list_append(names, g_strdup(field_info[keys->fields[i]].name));
	sorted->keys = g_string_free(names, false);
	counter_init(&sorted->counter);
	sorted->table = counter_add(&sorted->counter, table_for_keys(keys));
	if (field_list_has(keys, FIELD_ADDR_TYPE))
		sorted->types =
			counter_add(&sorted->counter, table_new(&(struct column){ FIELD_ADDR_TYPE },
								1, 0, SCOPE_DATA));
	sorted->view = (struct view){
		.consumer = &sorted->counter.consumer,
		.show = sorted_show,
		.clear = sorted_clear,
		.free = sorted_free,
	};
	return &sorted->view;
}
