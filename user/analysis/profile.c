// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/profile.h"

#include <string.h>

#include "pipeline/function.h"

enum {
	COLUMN_DSO,
	COLUMN_DSO_IP,
	COLUMN_IP,
	COLUMN_MODE,
	COLUMN_TAKEN,
	COLUMN_TARGET,
	COLUMN_BRANCH,
	COLUMN_SYM,
	COLUMN_SYMOFF,
	COLUMNS
};

struct table *profile_table_new(void)
{
	static const struct column columns[COLUMNS] = {
		{ FIELD_DSO },	  { FIELD_DSO_IP }, { FIELD_IP },
		{ FIELD_MODE },	  { FIELD_TAKEN },  { FIELD_TARGET },
		{ FIELD_BRANCH }, { FIELD_SYM },    { FIELD_SYMOFF },
	};

	return table_new(columns, COLUMNS, 0, SCOPE_CODE);
}

/* NULL unless @row is user code at a known place in a file */
static const char *row_dso(const struct table *table, const struct row *row)
{
	if (!row_knows(table, row, COLUMN_DSO_IP) ||
	    field_string(row_value(table, row, COLUMN_MODE)) != mode_names[HTMTAP_MODE_USER])
		return NULL;
	return field_string(row_value(table, row, COLUMN_DSO));
}

static void profile_choose(struct profile *profile, const struct table *table, const GArray *rows)
{
	struct counts files;

	counts_init(&files, 1, 1);
	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);
		const char *dso = row_dso(table, row);
		uint64_t *count = counts_at(&files, &(uint64_t){ (uintptr_t)dso }, 1);

		*count += row->count;
		if (dso && *count > profile->count) {
			profile->dso = dso;
			profile->count = *count;
		}
	}
	counts_release(&files);
}

static void profile_add_run(struct profile *profile, const struct table *table,
			    const struct row *row)
{
	uint64_t dso_ip = row_value(table, row, COLUMN_DSO_IP);

	*counts_at(&profile->runs, &dso_ip, 1) += row->count;
	profile->at_link_address |= dso_ip == row_value(table, row, COLUMN_IP);
}

/* A call or a tail call within one file skips the function's first two instructions. */
static bool enters_locally(const struct table *table, const struct row *from, const struct row *to)
{
	const char *branch = field_string(row_value(table, from, COLUMN_BRANCH));

	return row_value(table, to, COLUMN_SYMOFF) == LOCAL_ENTRY &&
	       (!strcmp(branch, "call") ||
		(!strcmp(branch, "jump") &&
		 row_value(table, from, COLUMN_SYM) != row_value(table, to, COLUMN_SYM)));
}

/* @ran has a row for each dso_ip. A target that it lacks lies in another file. */
static void profile_add_branch(struct profile *profile, const struct table *table,
			       const struct row *row, GHashTable *ran)
{
	uint64_t from = row_value(table, row, COLUMN_DSO_IP);
	uint64_t to =
		from + row_value(table, row, COLUMN_TARGET) - row_value(table, row, COLUMN_IP);
	const struct row *target = g_hash_table_lookup(ran, &to);

	if (!target || !row_value(table, row, COLUMN_TAKEN) ||
	    !row_knows(table, row, COLUMN_TARGET))
		return;
	if (enters_locally(table, row, target))
		to -= LOCAL_ENTRY;
	*counts_at(&profile->branches, (uint64_t[]){ from, to }, 2) += row->count;
}

void profile_init(struct profile *profile, const struct table *table)
{
	g_autoptr(GHashTable) ran = g_hash_table_new(g_int64_hash, g_int64_equal);
	struct ranking ranking = table_rank(table, SIZE_MAX);
	g_autoptr(GArray) rows = ranking.rows;
	const struct row *all = (const struct row *)rows->data;

	*profile = (struct profile){};
	counts_init(&profile->runs, 1, 1);
	counts_init(&profile->branches, 2, 1);
	profile_choose(profile, table, rows);
	profile->others = ranking.total - profile->count;
	if (!profile->dso)
		return;
	for (size_t i = 0; i < rows->len; i++) {
		if (row_dso(table, &all[i]) != profile->dso)
			continue;
		profile_add_run(profile, table, &all[i]);
		g_hash_table_insert(ran, (void *)row_word(table, &all[i], COLUMN_DSO_IP),
				    (void *)&all[i]);
	}
	for (size_t i = 0; i < rows->len; i++)
		if (row_dso(table, &all[i]) == profile->dso)
			profile_add_branch(profile, table, &all[i], ran);
}

void profile_release(struct profile *profile)
{
	counts_release(&profile->runs);
	counts_release(&profile->branches);
}
