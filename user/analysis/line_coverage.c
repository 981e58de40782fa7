// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/line_coverage.h"

#include <htmtap/branch.h>

#include "symbols/clones.h"
#include "symbols/code.h"
#include "symbols/debug_info.h"
#include "symbols/object.h"

#define COVERED_KEY_WORDS 4
#define COPY_KEY_WORDS 3
#define PREFIX_OPCODE 1

enum {
	COLUMN_DSO,
	COLUMN_DSO_IP,
	COLUMN_TAKEN,
	COLUMNS
};

/* The counters of line_coverage.executed. An interrupt can hide which way a branch went. */
struct executed {
	uint64_t count;
	uint64_t taken;
	uint64_t not_taken;
};

/* One file on its way into the coverage */
struct scan {
	struct line_coverage *coverage;
	GHashTable *executed; /* by address */
	const GArray *code;
	struct debug_info *info;
	/* By path, line and copy of the line's code: the count of its most frequent instruction */
	struct counts copies;
};

struct table *line_coverage_table_new(void)
{
	static const struct column columns[COLUMNS] = { { FIELD_DSO },
							{ FIELD_DSO_IP },
							{ FIELD_TAKEN } };

	return table_new(columns, COLUMNS, 0, SCOPE_CODE);
}

static int path_compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void coverage_count(struct line_coverage *coverage, const struct table *table,
			   const struct row *row)
{
	uint64_t key[] = { row_value(table, row, COLUMN_DSO),
			   row_value(table, row, COLUMN_DSO_IP) };
	struct executed *executed = (struct executed *)counts_at(&coverage->executed, key, 2);

	executed->count += row->count;
	if (row_knows(table, row, COLUMN_TAKEN))
		*(row_value(table, row, COLUMN_TAKEN) ? &executed->taken : &executed->not_taken) +=
			row->count;
}

void line_coverage_init(struct line_coverage *coverage, const struct table *table)
{
	g_autoptr(GArray) rows = table_rank(table, SIZE_MAX).rows;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	*coverage = (struct line_coverage){ .dsos = g_ptr_array_new() };
	counts_init(&coverage->executed, 2, sizeof(struct executed) / sizeof(uint64_t));
	counts_init(&coverage->covered, COVERED_KEY_WORDS,
		    sizeof(struct covered) / sizeof(uint64_t) - COVERED_KEY_WORDS);
	for (size_t i = 0; i < rows->len; i++) {
		const struct row *row = &g_array_index(rows, struct row, i);
		void *dso = (void *)field_string(row_field(table, row, FIELD_DSO));

		if (!dso || !row_knows(table, row, COLUMN_DSO_IP))
			continue;
		coverage_count(coverage, table, row);
		if (g_hash_table_add(seen, dso))
			g_ptr_array_add(coverage->dsos, dso);
	}
	g_ptr_array_sort(coverage->dsos, path_compare);
}

void line_coverage_release(struct line_coverage *coverage)
{
	counts_release(&coverage->executed);
	counts_release(&coverage->covered);
	g_ptr_array_unref(coverage->dsos);
}

static struct executed scan_executed(const struct scan *scan, uint64_t address)
{
	const struct executed *found =
		g_hash_table_lookup(scan->executed, GSIZE_TO_POINTER(address));

	return found ? *found : (struct executed){};
}

static struct covered *scan_covered(struct scan *scan, const char *path, enum covered_kind kind,
				    uint64_t line, uint64_t which)
{
	struct counts *covered = &scan->coverage->covered;
	uint64_t key[COVERED_KEY_WORDS] = { (uintptr_t)path, kind, line, which };

	return (struct covered *)counts_key(covered, counts_find(covered, key, COVERED_KEY_WORDS));
}

static bool insn_is_conditional(uint32_t insn)
{
	return htmtap_may_branch(insn) && (htmtap_branch_flow(insn) == HTMTAP_FLOW_DIRECT_IF ||
					   htmtap_branch_flow(insn) == HTMTAP_FLOW_INDIRECT_IF);
}

/* The index of the next instruction. A traceback table, which begins with 0, ends the code. */
static size_t words_next(const uint32_t *words, size_t index)
{
	return index + 1 + (words[index] >> 26 == PREFIX_OPCODE);
}

/* Each copy of a line, as in a template or an inlined function, adds its own count. */
static void scan_row(const char *path, uint64_t line, struct extent extent, void *data)
{
	struct scan *scan = data;
	const uint32_t *words = code_words(scan->code, extent);
	uint64_t most = 0, *copy;

	if (!words || extent.end - extent.start < 4 || !words[0])
		return;
	for (size_t i = 0; i < (extent.end - extent.start) / 4 && words[i];
	     i = words_next(words, i)) {
		struct executed executed = scan_executed(scan, extent.start + 4 * i);
		struct covered *branch;

		most = MAX(most, executed.count);
		if (!insn_is_conditional(words[i]))
			continue;
		branch = scan_covered(scan, path, COVERED_BRANCH, line, scan->coverage->branches++);
		branch->count = executed.not_taken;
		branch->taken = executed.taken;
		branch->is_reached = executed.count;
	}
	copy = most ? counts_at(&scan->copies,
				(uint64_t[]){ (uintptr_t)path, line,
					      debug_info_copy(scan->info, extent.start) },
				COPY_KEY_WORDS)
		    : &most;
	scan_covered(scan, path, COVERED_LINE, line, 0)->count += most - MIN(most, *copy);
	*copy = MAX(*copy, most);
}

/* Every call passes the local entry, but so may the function's own loop. */
static uint64_t scan_calls(const struct scan *scan, const struct symbol *function)
{
	uint64_t start = function->extent.start, entry = start + function->local_entry;
	const uint32_t *words = code_words(scan->code, function->extent);
	uint64_t calls = scan_executed(scan, entry).count;

	for (size_t i = 0; calls && words && i < (function->extent.end - start) / 4 && words[i];
	     i = words_next(words, i)) {
		bool jumps = (words[i] >> 26 | 2) == 18 && !(words[i] & 1);

		if (jumps && htmtap_direct_target(words[i], start + 4 * i) == entry)
			calls -= MIN(calls, scan_executed(scan, start + 4 * i).taken);
	}
	return calls;
}

/* A clone counts as its function. A piece is entered from that, and so keeps its own name. */
static void scan_function(struct scan *scan, const struct symbol *function)
{
	bool is_whole = clone_kind(function->name) == CLONE_WHOLE;
	g_autofree char *sym = NULL;
	const char *path;
	uint64_t line;

	if (!function->is_function ||
	    !debug_info_declared(scan->info, function->extent.start, &path, &line))
		return;
	sym = g_strndup(function->name,
			is_whole ? clone_origin(function->name) : strlen(function->name));
	scan_covered(scan, path, COVERED_FUNCTION, line, (uintptr_t)intern(sym))->count +=
		scan_calls(scan, function);
}

bool line_coverage_add(struct line_coverage *coverage, const char *dso, struct object *object)
{
	g_autoptr(GHashTable) executed = g_hash_table_new(NULL, NULL);
	struct scan scan = { coverage, executed, object_code(object), object_debug_info(object) };

	if (!scan.info)
		return false;
	for (size_t i = 0; i < coverage->executed.count; i++) {
		uint64_t *key = counts_key(&coverage->executed, i);

		if (field_string(key[0]) == dso)
			g_hash_table_insert(executed, GSIZE_TO_POINTER(key[1]), key + 2);
	}
	counts_init(&scan.copies, COPY_KEY_WORDS, 1);
	debug_info_for_each_line(scan.info, scan_row, &scan);
	counts_release(&scan.copies);
	for (unsigned int i = 0; i < object_symtab(object)->len; i++)
		scan_function(&scan, symtab_at(object_symtab(object), i));
	return true;
}

static int covered_compare(const void *first, const void *second, void *unused)
{
	const struct covered *a = first, *b = second;

	if (a->path != b->path)
		return strcmp(a->path, b->path);
	return COMPARE(a->kind, b->kind) ?: COMPARE(a->line, b->line);
}

/* The sort is stable, so the branches of a line stay in the order of their addresses. */
const struct covered *line_coverage_sort(struct line_coverage *coverage)
{
	g_qsort_with_data(coverage->covered.entries, (int)coverage->covered.count,
			  sizeof(struct covered), covered_compare, NULL);
	return (const struct covered *)coverage->covered.entries;
}
