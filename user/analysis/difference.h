/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts two traces by the same keys, and joins their rows. */
#ifndef ANALYSIS_DIFFERENCE_H
#define ANALYSIS_DIFFERENCE_H

#include "analysis/counter.h"
#include "analysis/counterparts.h"

/* The keys whose values may be the name of several things */
enum named {
	NAMED_FUNCTION,
	NAMED_LINE,
	NAMED_KINDS
};

struct difference {
	struct counter counters[SIDES];
	struct table *tables[SIDES];
	struct table *named[NAMED_KINDS][SIDES]; /* for counterparts.h; NULL without such a key */
};

struct change {
	const struct table *table; /* where `row` has the keys */
	struct row row;
	uint64_t counts[SIDES];
	/* Only if another function or line has the same name, and if they are known */
	const char *dso;
	const char *srcfile;
};

void difference_init(struct difference *difference, const struct field_list *keys);
void difference_release(struct difference *difference);
/* An array of struct change, the largest first */
GArray *difference_changes(const struct difference *difference);

static inline int64_t change_delta(const struct change *change)
{
	return (int64_t)(change->counts[AFTER] - change->counts[BEFORE]);
}

#endif
