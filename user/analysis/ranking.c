// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts a table's rows in order. */
#include <string.h>

#include "analysis/table.h"
#include "base/memory.h"
#include "base/radix.h"

#define ROWS_AHEAD 16

static int value_compare(enum field field, uint64_t a, uint64_t b)
{
	if (field_info[field].kind == KIND_STRING)
		return g_strcmp0(field_string(a), field_string(b));
	if (field_info[field].kind == KIND_SIGNED)
		return COMPARE((int64_t)a, (int64_t)b);
	return COMPARE(a, b);
}

/* Ties go by the columns, with unknown values last. */
static int row_compare(const void *first, const void *second, void *data)
{
	const struct row *a = first, *b = second;
	const struct table *table = data;
	const struct sum_layout *layout = table->layout;
	int order = 0;

	if (layout)
		order = COMPARE(row_sum(table, b, layout->leading),
				row_sum(table, a, layout->leading));
	order = order ?: COMPARE(b->count, a->count);
	for (unsigned int i = 0; !order && i < table->width; i++) {
		enum field field = table->columns[i].field;

		order = COMPARE(row_knows(table, b, i), row_knows(table, a, i));
		if (!order && row_knows(table, a, i))
			order = value_compare(field, row_value(table, a, i),
					      row_value(table, b, i));
	}
	return order;
}

/* It is in the order of the first column, but different values may get the same. */
static uint64_t row_first_rank(const struct table *table, const struct row *row)
{
	enum field_kind kind = field_info[table->columns[0].field].kind;

	if (!table->width || !row_knows(table, row, 0))
		return UINT64_MAX;
	return kind == KIND_STRING || kind == KIND_SIGNED ? 0 : row_value(table, row, 0);
}

/* What mostly decides a row's place, since its class is in no cache */
static struct ranked row_ranked(const struct table *table, const struct row *row)
{
	uint64_t leading = table->layout ? row_sum(table, row, table->layout->leading) : 0;

	return (struct ranked){ { ~leading, ~row->count, row_first_rank(table, row) }, row->key };
}

static void rows_sort(GArray *array, const struct table *table)
{
	struct ranked *all = array_new(array->len * sizeof(*all));
	struct row *rows = (struct row *)array->data;

	for (size_t i = 0; i < array->len; i++) {
		__builtin_prefetch(row_class(table, &rows[MIN(i + ROWS_AHEAD, array->len - 1)]));
		all[i] = row_ranked(table, &rows[i]);
	}
	radix_sort(all, array->len);
	for (size_t first = 0, end = 0; first < array->len; first = end) {
		for (; end < array->len &&
		       !memcmp(all[first].ranks, all[end].ranks, sizeof(all->ranks));
		     end++)
			rows[end] = (struct row){ ~all[end].ranks[1], all[end].item };
		if (end - first > 1)
			qsort_r(rows + first, end - first, sizeof(*rows), row_compare,
				(void *)table);
	}
	array_free(all);
}

static void ranking_trim(struct ranking *ranking, const struct table *table, size_t limit)
{
	GArray *rows = ranking->rows;

	rows_sort(rows, table);
	for (size_t i = limit; i < rows->len; i++) {
		ranking->rest_rows++;
		ranking->rest_count += g_array_index(rows, struct row, i).count;
	}
	g_array_set_size(rows, MIN(rows->len, limit));
}

/* Trimming as rows come spares top from sorting millions of them for each screen. */
static void ranking_add(struct ranking *ranking, const struct table *table, size_t limit,
			struct row row)
{
	ranking->total += row.count;
	if (ranking->rest_rows &&
	    row_compare(&row, &g_array_index(ranking->rows, struct row, limit - 1), (void *)table) >
		    0) {
		ranking->rest_rows++;
		ranking->rest_count += row.count;
		return;
	}
	g_array_append_val(ranking->rows, row);
	if (ranking->rows->len / 2 > limit)
		ranking_trim(ranking, table, limit);
}

static struct row entry_row(const uint64_t *entry)
{
	return (struct row){ entry[0], entry + 1 };
}

static bool table_knows_details(const struct table *table)
{
	for (size_t i = 0; i < table->classes.count; i++)
		if (*counts_key(&table->classes, i) >> (table->width - table->details))
			return true;
	return false;
}

enum {
	GROUP_COUNT,
	GROUP_COMMONEST, /* its entry */
	GROUP_COUNTERS
};

static struct row group_commonest(const uint64_t *group)
{
	return entry_row((const uint64_t *)(uintptr_t)group[GROUP_COMMONEST]);
}

/* A table with details has an address in its key, so the entries of a row share a shard. */
static void shard_group(const struct table *table, unsigned int shard, struct counts *groups)
{
	unsigned int width = table->width - table->details;

	shards_for_each(entry, &table->rows, shard) {
		struct row row = entry_row(entry), commonest;
		uint64_t key[1 + FIELD_COUNT] = {}, *group;

		for (unsigned int i = 0; i < width; i++) {
			key[0] |= (uint64_t)row_knows(table, &row, i) << i;
			key[1 + i] = row_knows(table, &row, i) ? row_value(table, &row, i) : 0;
		}
		group = counts_at(groups, key, 1 + width);
		commonest = group[GROUP_COUNT] ? group_commonest(group) : row;
		if (row_compare(&row, &commonest, (void *)table) <= 0)
			group[GROUP_COMMONEST] = (uintptr_t)entry;
		group[GROUP_COUNT] += row.count;
	}
}

static void table_rank_groups(const struct table *table, struct ranking *ranking, size_t limit)
{
	struct counts groups;

	counts_init(&groups, 1 + table->width - table->details, GROUP_COUNTERS);
	for (unsigned int shard = 0; shard < SHARDS; shard++) {
		shard_group(table, shard, &groups);
		for (size_t i = 0; i < groups.count; i++) {
			const uint64_t *group = counts_values(&groups, i);

			ranking_add(ranking, table, limit,
				    (struct row){ group[GROUP_COUNT], group_commonest(group).key });
		}
		counts_clear(&groups);
	}
	counts_release(&groups);
}

struct ranking table_rank(const struct table *table, size_t limit)
{
	size_t size = table_size(table);
	struct ranking ranking = { g_array_sized_new(false, false, sizeof(struct row),
						     size <= limit ? size : 0) };

	if (table->layout) {
		for (size_t i = 0; i < table->sums.count; i++)
			ranking_add(&ranking, table, limit,
				    (struct row){ *counts_values(&table->sums, i),
						  counts_key(&table->sums, i) });
	} else if (table_knows_details(table)) {
		table_rank_groups(table, &ranking, limit);
	} else {
		for (unsigned int shard = 0; shard < SHARDS; shard++)
			shards_for_each(entry, &table->rows, shard)
				ranking_add(&ranking, table, limit, entry_row(entry));
	}
	ranking_trim(&ranking, table, limit);
	return ranking;
}
