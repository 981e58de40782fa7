/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds which function of one trace is which of another. A rebuild moves functions, and may move
 * programs and source trees, so they go by name, and those of one name by where they come from.
 * Source lines are paired in the same way, since a srcline has only its file's base name.
 */
#ifndef ANALYSIS_COUNTERPARTS_H
#define ANALYSIS_COUNTERPARTS_H

#include "analysis/table.h"

enum side {
	BEFORE,
	AFTER,
	SIDES
};

/* A function of one trace. It is an entry of counts, so all members are words. */
struct counterpart {
	uint64_t side;
	const char *name;
	uint64_t identity; /* code_names.function, or a line's file */

	const char *dso; /* these two are NULL if unknown */
	const char *srcfile;
	uint64_t pair;	   /* from 1, and the same for its counterpart, if it has one */
	uint64_t namesake; /* its name has several pairs */
};

struct counterparts {
	struct counts functions;
	GHashTable
		*places[SIDES]; /* the programs and source files that ran, and their base names */
	uint64_t pairs;
};

/* Count each trace into such a table. @name is FIELD_SYM, FIELD_NAME or FIELD_SRCLINE. */
struct table *counterparts_table_new(enum field name);

void counterparts_init(struct counterparts *all, struct table *const tables[SIDES]);
void counterparts_release(struct counterparts *all);
/* The function must have run. */
const struct counterpart *counterparts_find(struct counterparts *all, enum side side,
					    const char *name, uint64_t identity);

#endif
