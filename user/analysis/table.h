/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts records by the values of some of their fields. */
#ifndef ANALYSIS_TABLE_H
#define ANALYSIS_TABLE_H

#include <glib.h>

#include "base/counts.h"
#include "base/shards.h"
#include "stream/field.h"

/* Which records a table counts */
enum scope {
	SCOPE_ALL,
	SCOPE_CODE, /* instructions and samples */
	SCOPE_DATA, /* those with a data address */
	SCOPE_BUS,
	SCOPE_MARKS,
};

#define MAX_COLUMNS 64 /* a class has a bit for each */

struct column {
	enum field field;
	bool optional; /* text leaves it out if no row has a value */
	bool fallback; /* it has a value only where no column that it stands in for has */
	bool json_only;
	/* A canonical srcfile, which keeps the lines of files with one base name apart */
	bool of_line;
	bool if_varied;	   /* text leaves it out if all its rows have the same value */
	uint16_t rounding; /* the low bits that a fallback clears */
	const char *name;  /* if not the field's */
};

#define MAX_SUMS 8

/* What each row of a table adds up, if that is more than a count: see sums.h. */
struct sum_layout {
	const char *names[MAX_SUMS]; /* the first is the row's count */
	unsigned int count;
	unsigned int leading; /* rows are ordered by this one first */
};

/*
 * A row's values are of two sorts. Addresses and positions can all differ, so each takes a word of
 * the row's key. All others together are the row's class, which the key only numbers.
 */
struct table {
	struct column columns[FIELD_COUNT];
	unsigned int width;
	/* The last so many columns show a row's commonest value, and never split it. */
	unsigned int details;
	enum scope scope;

	unsigned int origins;	       /* a bit for each enum field_origin that a column has */
	uint8_t key_word[FIELD_COUNT]; /* of each column; 0 if it belongs to the class */
	unsigned int key_words;

	GMutex lock;
	/* The key is a bit for each column that is known, then the columns. */
	struct counts classes;
	struct shards rows;
	/* With a layout, the rows are here instead. */
	const struct sum_layout *layout;
	struct counts sums;
	/* By class: what the row's function cost with its callees, or 0. It may be NULL. */
	uint64_t *totals;
};

struct row {
	uint64_t count;
	const uint64_t *key; /* valid until the table changes */
};

struct ranking {
	GArray *rows; /* most frequent first */
	uint64_t total;
	uint64_t rest_rows; /* past the limit */
	uint64_t rest_count;
};

struct table *table_new(const struct column *columns, unsigned int width, unsigned int details,
			enum scope scope);
/* For --sort: @keys, and the columns without which their values would be ambiguous. */
struct table *table_for_keys(const struct field_list *keys);
/* Whether they make at most MAX_COLUMNS, as that needs */
bool table_holds_keys(const struct field_list *keys);
void table_clear(struct table *table);
void table_free(struct table *table);

unsigned int table_needs(const struct table *table);
/*
 * By class: whether its srcline stands for lines of several files, by a column `of_line`. NULL if
 * none does. Free it with g_free().
 */
bool *table_ambiguous_lines(const struct table *table);
/* How many rows it has, before details are folded */
size_t table_size(const struct table *table);

/*
 * Reads the columns of these @origins into @class, which has the layout of table->classes. Returns
 * a bit for each that it has looked at, which a fallback need not be.
 */
uint64_t table_read_class(const struct table *table, const struct batch *batch,
			  const struct record *rec, unsigned int origins, uint64_t *class);

/* The first @limit rows. Free them with g_array_unref(). */
struct ranking table_rank(const struct table *table, size_t limit);

static inline bool table_is_by_site(const struct table *table)
{
	return table->origins == 1U << OF_SITE;
}

static inline const char *column_name(const struct column *column)
{
	return column->name ?: field_info[column->field].name;
}

static inline const uint64_t *row_class(const struct table *table, const struct row *row)
{
	return counts_key(&table->classes, row->key[0]);
}

static inline uint64_t row_total(const struct table *table, const struct row *row)
{
	return table->totals ? table->totals[row->key[0]] : 0;
}

/* Only in a table with a layout */
static inline uint64_t row_sum(const struct table *table, const struct row *row, unsigned int sum)
{
	return row->key[table->key_words + sum];
}

static inline bool row_knows(const struct table *table, const struct row *row, unsigned int column)
{
	return row_class(table, row)[0] >> column & 1;
}

/* These two only where it is known */
static inline const uint64_t *row_word(const struct table *table, const struct row *row,
				       unsigned int column)
{
	unsigned int word = table->key_word[column];

	return word ? &row->key[word] : &row_class(table, row)[1 + column];
}

static inline uint64_t row_value(const struct table *table, const struct row *row,
				 unsigned int column)
{
	return *row_word(table, row, column);
}

/* 0 if it is unknown, or no column */
uint64_t row_field(const struct table *table, const struct row *row, enum field field);

#endif
