// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/table.h"

#include <string.h>

/* Where nothing else tells rows apart, these give nearly each site a row of its own. */
static bool column_is_of_place(const struct column *column)
{
	return field_info[column->field].kind == KIND_HEX && !column->fallback &&
	       column->field != FIELD_FUNCTION;
}

static void table_plan_sites(struct table *table)
{
	for (unsigned int i = 0; i < table->width; i++)
		if (column_is_of_place(&table->columns[i]))
			table->key_word[i] = table->key_words++;
}

/* A fallback shares the word of the column before it, as only one of them has a value. */
static void table_plan(struct table *table)
{
	table->key_words = 1;
	for (unsigned int i = 0; i < table->width; i++) {
		enum field_origin origin = field_info[table->columns[i].field].origin;

		table->origins |= 1U << origin;
		/* Its value goes by the address, but whether it has one by the names. */
		if (table->columns[i].field == FIELD_ADDR_SYMOFF)
			table->origins |= 1U << OF_DATA_NAMES;
		if (field_info[table->columns[i].field].needs & (NEED_VALUES | NEED_HEAP))
			table->origins |= 1U << OF_VALUE;
		if (origin != OF_ADDRESS && origin != OF_POSITION)
			continue;
		table->key_word[i] =
			table->columns[i].fallback ? table->key_word[i - 1] : table->key_words++;
	}
	if (table_is_by_site(table))
		table_plan_sites(table);
}

struct table *table_new(const struct column *columns, unsigned int width, unsigned int details,
			enum scope scope)
{
	struct table *table = g_new0(struct table, 1);

	g_assert(width <= MAX_COLUMNS);
	memcpy(table->columns, columns, width * sizeof(*columns));
	table->width = width;
	table->details = details;
	table->scope = scope;
	table_plan(table);
	counts_init(&table->classes, 1 + width, 0);
	shards_init(&table->rows, table->key_words, 0);
	return table;
}

/* A logical address is ambiguous without its partition. FIELD_COUNT for other fields. */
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

/* Returns how many there are. */
static unsigned int keys_columns(const struct field_list *keys, struct column columns[FIELD_COUNT])
{
	struct field_list present = *keys;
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
	if (field_list_has(keys, FIELD_SYM) || field_list_has(keys, FIELD_NAME))
		columns[width++] = (struct column){ FIELD_FUNCTION };
	if (field_list_has(keys, FIELD_SRCLINE) && !field_list_has(keys, FIELD_SRCFILE))
		columns[width++] = (struct column){ FIELD_SRCFILE, .of_line = true };
	return width;
}

bool table_holds_keys(const struct field_list *keys)
{
	struct column columns[FIELD_COUNT];

	return keys_columns(keys, columns) <= MAX_COLUMNS;
}

struct table *table_for_keys(const struct field_list *keys)
{
	struct column columns[FIELD_COUNT];
	unsigned int width = keys_columns(keys, columns);

	return table_new(columns, width, 0, SCOPE_ALL);
}

void table_free(struct table *table)
{
	counts_release(&table->classes);
	shards_clear(&table->rows);
	g_free(table);
}

void table_clear(struct table *table)
{
	counts_clear(&table->classes);
	shards_clear(&table->rows);
}

size_t table_size(const struct table *table)
{
	size_t size = 0;

	for (unsigned int i = 0; i < SHARDS; i++)
		size += table->rows.parts[i].count;
	return size;
}

/* Units in different folders reach one header by different paths. */
static const char *path_canonical(const char *path)
{
	g_autofree char *canonical = NULL;

	if (!g_path_is_absolute(path) || !strstr(path, "/."))
		return path;
	canonical = g_canonicalize_filename(path, NULL);
	return intern(canonical);
}

uint64_t table_read_class(const struct table *table, const struct batch *batch,
			  const struct record *rec, unsigned int origins, uint64_t *class)
{
	bool settled = false; /* by this column, or one that it stands in for */
	uint64_t read = 0;

	class[0] = 0;
	for (unsigned int i = 0; i < table->width; i++) {
		const struct column *column = &table->columns[i];
		bool is_read = origins >> field_info[column->field].origin & 1 &&
			       !(column->fallback && settled);
		uint64_t value = 0;
		bool known = is_read && field_get_interned(column->field, batch, rec, &value);

		read |= (uint64_t)is_read << i;
		if (known && column->of_line)
			value = (uintptr_t)path_canonical(field_string(value));
		settled = known || (column->fallback && settled);
		class[0] |= known ? 1ULL << i : 0;
		class[1 + i] =
			known && !table->key_word[i] ? value & ~(uint64_t)column->rounding : 0;
	}
	return read;
}

uint64_t row_field(const struct table *table, const struct row *row, enum field field)
{
	for (unsigned int i = 0; i < table->width; i++)
		if (table->columns[i].field == field && row_knows(table, row, i))
			return row_value(table, row, i);
	return 0;
}

/* What is kept of each `srcline` */
enum {
	LINE_FILE,	/* one that it is in */
	LINE_AMBIGUOUS, /* it is in another too */
	LINE_VALUES
};

bool *table_ambiguous_lines(const struct table *table)
{
	g_autofree uint32_t *lines_of = g_new(uint32_t, table->classes.count);
	struct counts lines;
	bool *ambiguous = NULL;

	counts_init(&lines, 1, LINE_VALUES);
	for (uint64_t class = 0; class < table->classes.count; class ++) {
		struct row row = { .key = &class };
		uint64_t line = row_field(table, &row, FIELD_SRCLINE);
		uint64_t file = row_field(table, &row, FIELD_SRCFILE), *seen;
		size_t known = lines.count;

		lines_of[class] = counts_find(&lines, &line, 1);
		seen = counts_values(&lines, lines_of[class]);
		seen[LINE_AMBIGUOUS] |= line && lines_of[class] < known && seen[LINE_FILE] != file;
		seen[LINE_FILE] = file;
		if (seen[LINE_AMBIGUOUS] && !ambiguous)
			ambiguous = g_new(bool, table->classes.count);
	}
	for (size_t i = 0; ambiguous && i < table->classes.count; i++)
		ambiguous[i] = counts_values(&lines, lines_of[i])[LINE_AMBIGUOUS];
	counts_release(&lines);
	return ambiguous;
}

unsigned int table_needs(const struct table *table)
{
	unsigned int needs = 0;

	for (unsigned int i = 0; i < table->width; i++)
		needs |= field_info[table->columns[i].field].needs;
	return needs;
}
