/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts the stream into tables.
 *
 * Each worker counts how often each run ran. That is all that a table needs of the sites' own
 * fields, and they are read only when the worker merges. Records that a table must see one by one
 * go to table_count.c.
 */
#ifndef ANALYSIS_COUNTER_H
#define ANALYSIS_COUNTER_H

#include "analysis/hits.h"
#include "analysis/table.h"

#define MAX_TABLES 8

struct counter {
	struct consumer consumer;
	struct table *tables[MAX_TABLES];
	unsigned int table_count;
	struct hits_pool pool;
	bool by_line; /* some table is */
};

void counter_init(struct counter *counter);
/* Takes @table over, and returns it. */
struct table *counter_add(struct counter *counter, struct table *table);
/* The workers have merged. */
void counter_clear(struct counter *counter);
void counter_release(struct counter *counter);

#endif
