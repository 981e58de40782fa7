// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/counterparts.h"

#define KEY_WORDS 3
#define WHOLE UINT_MAX

enum {
	COLUMN_NAME,
	COLUMN_IDENTITY,
	COLUMN_SRCFILE,
	COLUMN_DSO, /* lines lack these two */
	COLUMN_INLINED,
	COLUMNS
};

/* What two functions of one name must have in common: so many last parts of their paths */
struct likeness {
	unsigned int dso_parts;
	unsigned int srcfile_parts;
	bool address;
};

/* The surest first */
static const struct likeness likenesses[] = {
	{ WHOLE, WHOLE, true }, { WHOLE, WHOLE }, { 1, WHOLE }, { 1, 3 }, { 1, 2 }, { 1, 1 },
	{ 0, WHOLE },		{ 0, 3 },	  { 0, 2 },	{ 0, 1 }, { 1, 0 }, { 0, 0 },
};

struct table *counterparts_table_new(enum field name)
{
	const struct column file = { FIELD_SRCFILE, .of_line = true };
	const struct column of_lines[] = { { name }, file, file };
	const struct column of_functions[COLUMNS] = {
		{ name }, { FIELD_FUNCTION }, file, { FIELD_DSO }, { FIELD_INLINED }
	};

	if (name == FIELD_SRCLINE)
		return table_new(of_lines, G_N_ELEMENTS(of_lines), 0, SCOPE_ALL);
	return table_new(of_functions, COLUMNS, 0, SCOPE_ALL);
}

static const char *path_tail(const char *path, unsigned int parts)
{
	const char *at = path && parts ? path + strlen(path) : NULL;

	if (!at)
		return "";
	while (at > path && (at[-1] != '/' || --parts))
		at--;
	return at;
}

static struct counterpart *counterparts_at(struct counterparts *all, enum side side,
					   const char *name, uint64_t identity)
{
	uint64_t key[KEY_WORDS] = { side, (uintptr_t)name, identity };

	return (struct counterpart *)counts_key(&all->functions,
						counts_find(&all->functions, key, KEY_WORDS));
}

const struct counterpart *counterparts_find(struct counterparts *all, enum side side,
					    const char *name, uint64_t identity)
{
	return counterparts_at(all, side, name, identity);
}

static const char *row_string(const struct table *table, const struct row *row, unsigned int column)
{
	return row_knows(table, row, column) ? field_string(row_value(table, row, column)) : NULL;
}

static void places_add(GHashTable *places, const char *path)
{
	if (!path)
		return;
	g_hash_table_add(places, (void *)path);
	g_hash_table_add(places, (void *)path_tail(path, 1));
}

/* A function's file is that of most of its records that are not inlined. */
static void counterparts_add(struct counterparts *all, enum side side, const struct table *table)
{
	g_autoptr(GArray) rows = table_rank(table, SIZE_MAX).rows;

	for (unsigned int i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);
		struct counterpart *function;

		if (!row_knows(table, row, COLUMN_NAME))
			continue;
		function = counterparts_at(all, side, row_string(table, row, COLUMN_NAME),
					   row_value(table, row, COLUMN_IDENTITY));
		function->dso = row_string(table, row, COLUMN_DSO);
		if (!function->srcfile && !row_knows(table, row, COLUMN_INLINED))
			function->srcfile = row_string(table, row, COLUMN_SRCFILE);
		places_add(all->places[side], function->dso);
		places_add(all->places[side], function->srcfile);
	}
}

static int likeness_compare(const struct counterpart *a, const struct counterpart *b,
			    const struct likeness *likeness)
{
	unsigned int dso = likeness->dso_parts, srcfile = likeness->srcfile_parts;
	int order = strcmp(path_tail(a->dso, dso), path_tail(b->dso, dso));

	order = order ?: strcmp(path_tail(a->srcfile, srcfile), path_tail(b->srcfile, srcfile));
	return order ?: likeness->address ? COMPARE(a->identity, b->identity) : 0;
}

/* Within a program, identities are in the order of addresses. */
static int function_compare(const void *first, const void *second, void *likeness)
{
	const struct counterpart *a = *(void *const *)first, *b = *(void *const *)second;
	int order = COMPARE((uintptr_t)a->name, (uintptr_t)b->name);

	order = order ?: likeness_compare(a, b, likeness);
	order = order ?: COMPARE(a->side, b->side);
	order = order ?: g_strcmp0(a->dso, b->dso);
	return order ?: g_strcmp0(a->srcfile, b->srcfile) ?: COMPARE(a->identity, b->identity);
}

/* Two paths are two files, and not one that was moved or renamed, if one trace has both. */
static bool paths_conflict(const struct counterparts *all, const char *before, const char *after)
{
	static const unsigned int parts[] = { WHOLE, 1 };

	for (size_t i = 0; before && after && i < G_N_ELEMENTS(parts); i++) {
		const char *old = path_tail(before, parts[i]), *new = path_tail(after, parts[i]);

		if (strcmp(old, new) != 0 && (g_hash_table_contains(all->places[AFTER], old) ||
					      g_hash_table_contains(all->places[BEFORE], new)))
			return true;
	}
	return false;
}

/* Functions that are alike are paired in their order, if both traces have as many of them. */
static void counterparts_pair(struct counterparts *all, struct counterpart **alike, size_t count)
{
	size_t half = count / 2;

	if (count % 2 || alike[half - 1]->side != BEFORE || alike[half]->side != AFTER)
		return;
	for (size_t i = 0; i < half; i++) {
		struct counterpart *before = alike[i], *after = alike[half + i];

		if (!paths_conflict(all, before->dso, after->dso) &&
		    !paths_conflict(all, before->srcfile, after->srcfile))
			before->pair = after->pair = ++all->pairs;
	}
}

/* Those that have no counterpart yet */
static GPtrArray *counterparts_single(const struct counterparts *all)
{
	GPtrArray *single = g_ptr_array_new();

	for (size_t i = 0; i < all->functions.count; i++)
		if (!((struct counterpart *)counts_key(&all->functions, i))->pair)
			g_ptr_array_add(single, counts_key(&all->functions, i));
	return single;
}

static void counterparts_match(struct counterparts *all, const struct likeness *likeness)
{
	g_autoptr(GPtrArray) single = counterparts_single(all);
	struct counterpart **functions = (struct counterpart **)single->pdata;

	g_ptr_array_sort_with_data(single, function_compare, (void *)likeness);
	for (size_t first = 0, end; first < single->len; first = end) {
		for (end = first + 1; end < single->len; end++)
			if (functions[end]->name != functions[first]->name ||
			    likeness_compare(functions[end], functions[first], likeness))
				break;
		counterparts_pair(all, functions + first, end - first);
	}
}

static void counterparts_finish(struct counterparts *all)
{
	struct counterpart *functions = (struct counterpart *)all->functions.entries;
	struct counts names; /* the one pair of each, or UINT64_MAX */

	counts_init(&names, 1, 1);
	for (size_t i = 0; i < all->functions.count; i++) {
		uint64_t *pair = counts_at(&names, (uint64_t[]){ (uintptr_t)functions[i].name }, 1);

		functions[i].pair = functions[i].pair ?: ++all->pairs;
		*pair = !*pair || *pair == functions[i].pair ? functions[i].pair : UINT64_MAX;
	}
	for (size_t i = 0; i < all->functions.count; i++)
		functions[i].namesake =
			*counts_at(&names, (uint64_t[]){ (uintptr_t)functions[i].name }, 1) ==
			UINT64_MAX;
	counts_release(&names);
}

void counterparts_init(struct counterparts *all, struct table *const tables[SIDES])
{
	*all = (struct counterparts){};
	counts_init(&all->functions, KEY_WORDS,
		    sizeof(struct counterpart) / sizeof(uint64_t) - KEY_WORDS);
	for (enum side side = 0; side < SIDES; side++) {
		all->places[side] = g_hash_table_new(g_str_hash, g_str_equal);
		counterparts_add(all, side, tables[side]);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(likenesses); i++)
		counterparts_match(all, &likenesses[i]);
	counterparts_finish(all);
}

void counterparts_release(struct counterparts *all)
{
	counts_release(&all->functions);
	for (enum side side = 0; side < SIDES; side++)
		g_hash_table_unref(all->places[side]);
}
