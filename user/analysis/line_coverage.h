/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How often each source line, function and branch ran, also those that never did. */
#ifndef ANALYSIS_LINE_COVERAGE_H
#define ANALYSIS_LINE_COVERAGE_H

#include "analysis/table.h"

struct object;

enum covered_kind {
	COVERED_FUNCTION,
	COVERED_BRANCH,
	COVERED_LINE,
	COVERED_KINDS
};

/* An entry of line_coverage.covered, so all members are words */
struct covered {
	const char *path;
	uint64_t kind;
	uint64_t line;
	union {
		const char *sym; /* of a function */
		uint64_t serial; /* of a branch */
	};

	uint64_t count; /* for a branch, the times that it was not taken */
	uint64_t taken;
	uint64_t is_reached; /* only of a branch */
};

struct line_coverage {
	struct counts executed; /* by dso and dso_ip */
	GPtrArray *dsos;	/* that ran, in the order of their paths */
	struct counts covered;
	uint64_t branches;
};

/* Count the trace into such a table. */
struct table *line_coverage_table_new(void);

void line_coverage_init(struct line_coverage *coverage, const struct table *table);
void line_coverage_release(struct line_coverage *coverage);
/* Adds all the code of @object, which is @dso. False if it has no DWARF. */
bool line_coverage_add(struct line_coverage *coverage, const char *dso, struct object *object);
/* Ends the adding, and returns covered.count entries, by path, kind and line. */
const struct covered *line_coverage_sort(struct line_coverage *coverage);

#endif
