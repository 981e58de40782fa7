// SPDX-License-Identifier: GPL-2.0-or-later
#include "report/table.h"

#include <string.h>

G_STATIC_ASSERT(FIELD_COUNT <= 64);

struct table *table_new(const struct column *columns, unsigned int width, unsigned int details,
			enum scope scope)
{
	struct table *table = g_new0(struct table, 1);

	memcpy(table->columns, columns, width * sizeof(*columns));
	table->width = width;
	table->details = details;
	table->scope = scope;
	table->keys = g_malloc0_n(1 + width, sizeof(*table->keys));
	counts_init(&table->counts, 1 + width, 1);
	return table;
}

/* Every partition has a logical 0x1000. FIELD_COUNT if @field is no logical address. */
static enum field key_partition(enum field field)
{
	switch (field) {
	case FIELD_IP_LOGICAL:
		return FIELD_IP_LP;
	case FIELD_ADDR_LOGICAL:
	case FIELD_LINE:
	case FIELD_PAGE:
		return FIELD_ADDR_LP;
	case FIELD_ADDR2_LOGICAL:
		return FIELD_ADDR2_LP;
	default:
		return FIELD_COUNT;
	}
}

/* What stands in for @field where an address is untranslated, or FIELD_COUNT */
static enum field key_physical(enum field field)
{
	if (field == FIELD_LINE)
		return FIELD_PHYS_LINE;
	return field == FIELD_PAGE ? FIELD_PHYS_PAGE : FIELD_COUNT;
}

/* Adds @field to @present. False if it is no field, or was there. */
static bool key_imply(struct field_list *present, enum field field)
{
	if (field == FIELD_COUNT || field_list_has(present, field))
		return false;
	field_list_add(present, field);
	return true;
}

struct table *table_for_keys(const struct field_list *keys)
{
	struct field_list present = *keys;
	struct column columns[FIELD_COUNT];
	unsigned int width = 0;

	for (unsigned int i = 0; i < keys->count; i++) {
		enum field field = keys->fields[i];
		enum field lp = key_partition(field), phys = key_physical(field);

		if (key_imply(&present, lp))
			columns[width++] = (struct column){ lp, .optional = true };
		/* In JSON, "type" says that the object is a row. */
		columns[width++] =
			(struct column){ field, .name = field == FIELD_TYPE ? "record" : NULL };
		if (key_imply(&present, phys))
			columns[width++] =
				(struct column){ phys, .fallback = true, .optional = true };
	}
	return table_new(columns, width, 0, SCOPE_ALL);
}

void table_free(struct table *table)
{
	counts_release(&table->counts);
	g_free(table->keys);
	g_free(table);
}

unsigned int table_needs(const struct table *table)
{
	unsigned int needs = 0;

	for (unsigned int i = 0; i < table->width; i++)
		needs |= field_info[table->columns[i].field].needs;
	return needs;
}

HTMTAP_INLINE bool scope_holds(enum scope scope, const struct htmtap_record *rec)
{
	switch (scope) {
	case SCOPE_CODE:
		return rec->type == HTMTAP_INSN || rec->type == HTMTAP_SAMPLE;
	case SCOPE_DATA:
		return rec->addr.known;
	case SCOPE_BUS:
		return rec->type == HTMTAP_BUS;
	case SCOPE_MARKS:
		return rec->type == HTMTAP_MARK;
	default:
		return true;
	}
}

/* Lists the indexes of the records in @scope, and returns how many they are. */
static unsigned int scope_select(enum scope scope, const struct batch *batch, uint8_t *chosen)
{
	unsigned int count = 0;

	G_STATIC_ASSERT(HTMTAP_BATCH <= 256);
	for (unsigned int i = 0; i < batch->count; i++) {
		chosen[count] = i;
		count += scope_holds(scope, &batch->records[i]);
	}
	return count;
}

/* The loops run over a whole HTMTAP_BATCH, since a fixed length lets the compiler vectorise them.
 */
static void table_load_column(struct table *table, unsigned int index, const struct batch *batch)
{
	const struct column *column = &table->columns[index];
	uint64_t *values = table->keys[1 + index], *masks = table->keys[0];
	union {
		bool flags[HTMTAP_BATCH];
		uint8_t bytes[HTMTAP_BATCH];
	} known = {};

	field_column(column->field, batch, values, known.flags);
	if (column->fallback) {
		for (unsigned int i = 0; i < HTMTAP_BATCH; i++) {
			known.bytes[i] &= ~(masks[i] >> (index - 1));
			values[i] &= -(uint64_t)known.bytes[i] & ~(uint64_t)column->rounding;
		}
	}
	for (unsigned int i = 0; i < HTMTAP_BATCH; i++)
		masks[i] |= (uint64_t)known.bytes[i] << index;
}

/* @chosen is NULL for the first @count records. */
HTMTAP_INLINE void table_add(struct table *table, const uint8_t *chosen, unsigned int count,
			     unsigned int words)
{
	for (unsigned int i = 0; i < count; i++) {
		uint64_t key[1 + FIELD_COUNT];

#pragma GCC unroll 4
		for (unsigned int word = 0; word < words; word++)
			key[word] = table->keys[word][chosen ? chosen[i] : i];
		++*counts_at(&table->counts, key, words);
	}
}

void table_count(struct table *table, const struct batch *batch)
{
	uint8_t list[HTMTAP_BATCH], *chosen = table->scope == SCOPE_ALL ? NULL : list;
	unsigned int count = chosen ? scope_select(table->scope, batch, chosen) : batch->count;

	if (!count)
		return;
	memset(table->keys[0], 0, sizeof(table->keys[0]));
	for (unsigned int i = 0; i < table->width; i++)
		table_load_column(table, i, batch);

	if (table->width == 1)
		table_add(table, chosen, count, 2);
	else if (table->width == 2)
		table_add(table, chosen, count, 3);
	else if (table->width == 3)
		table_add(table, chosen, count, 4);
	else
		table_add(table, chosen, count, 1 + table->width);
}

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
	int order = COMPARE(b->count, a->count);

	for (unsigned int i = 0; !order && i < table->width; i++)
		order = COMPARE(row_knows(b, i), row_knows(a, i))
				?: value_compare(table->columns[i].field, row_value(a, i),
						 row_value(b, i));
	return order;
}

static void ranking_trim(struct ranking *ranking, const struct table *table, size_t limit)
{
	GArray *rows = ranking->rows;

	g_array_sort_with_data(rows, row_compare, (void *)table);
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

static struct row table_row(const struct table *table, size_t index)
{
	return (struct row){ *counts_values(&table->counts, index),
			     counts_key(&table->counts, index) };
}

enum {
	GROUP_COUNT,
	GROUP_COMMONEST,
	GROUP_COUNTERS
};

static void table_rank_groups(const struct table *table, struct ranking *ranking, size_t limit)
{
	unsigned int width = table->width - table->details;
	struct counts groups;

	counts_init(&groups, 1 + width, GROUP_COUNTERS);
	for (size_t i = 0; i < table->counts.count; i++) {
		struct row row = table_row(table, i);
		uint64_t key[1 + FIELD_COUNT], *group;

		memcpy(key, row.key, (1 + width) * sizeof(*key));
		key[0] &= (1ULL << width) - 1;
		group = counts_at(&groups, key, 1 + width);
		if (!group[GROUP_COUNT] ||
		    row.count > table_row(table, group[GROUP_COMMONEST]).count)
			group[GROUP_COMMONEST] = i;
		group[GROUP_COUNT] += row.count;
	}
	for (size_t i = 0; i < groups.count; i++) {
		const uint64_t *group = counts_values(&groups, i);
		struct row row = table_row(table, group[GROUP_COMMONEST]);

		row.count = group[GROUP_COUNT];
		ranking_add(ranking, table, limit, row);
	}
	counts_release(&groups);
}

struct ranking table_rank(const struct table *table, size_t limit)
{
	struct ranking ranking = { g_array_new(false, false, sizeof(struct row)) };

	if (table->details) {
		table_rank_groups(table, &ranking, limit);
	} else {
		for (size_t i = 0; i < table->counts.count; i++)
			ranking_add(&ranking, table, limit, table_row(table, i));
	}
	ranking_trim(&ranking, table, limit);
	return ranking;
}
