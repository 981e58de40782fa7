/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts sites into the groups that a table's classes cannot tell apart, for one worker. */
#ifndef ANALYSIS_SITE_GROUPS_H
#define ANALYSIS_SITE_GROUPS_H

#include "analysis/table.h"

#define RECENT_GROUP_BITS 8

/* The counters of a group, which are its user's */
enum {
	GROUP_HITS,
	GROUP_CLASS_PLUS_ONE,
	SITE_GROUP_COUNTERS
};

struct site_groups {
	const struct table *table;
	struct counts all; /* the key is a class, then the type of record */

	/* Most tables go by so little of a site that its neighbours are in the same group. */
	bool by_names;
	uint64_t shape_mask;
	uint64_t other_columns; /* a bit for each that neither of those two decides */
	struct run_table *runs; /* a reference, which keeps the recent names */
	struct recent_group {
		const struct code_names *names;
		uint64_t shape; /* 0 if the entry is empty */
		size_t group;
	} recent[1 << RECENT_GROUP_BITS];
};

void site_groups_init(struct site_groups *groups, const struct table *table);
void site_groups_release(struct site_groups *groups);
void site_groups_clear(struct site_groups *groups);

/* The index in groups->all. @site is of @runs. */
size_t site_groups_find(struct site_groups *groups, struct run_table *runs,
			const struct site *site);

#endif
