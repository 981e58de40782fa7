/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Heat maps: address against time, one for each partition's data and one for its code. Rows and
 * columns merge as the trace grows, so their number is bounded. Only rows that were touched exist.
 * Each cell has a count for every name that it saw.
 */
#ifndef ANALYSIS_HEAT_H
#define ANALYSIS_HEAT_H

#include "analysis/timeline.h"
#include "base/counts.h"
#include "stream/memo.h"

#include <glib.h>

#define HEAT_COLUMNS 256

/* What a column has in it besides records */
struct heat_notes {
	bool gap;
	uint64_t marks;
	uint64_t payload; /* of the first mark */
};

/* The key of a count */
enum {
	HEAT_ROW,
	HEAT_COLUMN,
	HEAT_NAME,  /* the function or the variable: an interned string, or 0 */
	HEAT_PLACE, /* the same of its file or its page's owner */
	HEAT_KEY_WORDS
};

struct heat_map {
	uint32_t lp; /* HTMTAP_NO_LP for untranslated, physical addresses */
	bool code;
	unsigned int shift; /* a row is 2 to this power bytes */
	uint64_t total;
	struct counts rows;
	struct counts cells; /* by row, column, name and place */
};

struct heat {
	struct consumer consumer;
	struct timeline timeline;
	unsigned int time_shift; /* a column is 2 to this power wide */
	struct heat_notes notes[HEAT_COLUMNS];
	struct counts index; /* of maps, by partition and layer */
	GArray *maps;
	/* Visits whose code is in no map yet, by run. They are all in one column. */
	struct memo waiting;
	uint64_t waiting_column;
	struct heat_pending *pending; /* by a hash */
	size_t last_maps[2];	      /* of data and of code */
	struct record_ref *accesses;
};

void heat_init(struct heat *heat, enum axis axis);
void heat_release(struct heat *heat);
void heat_event(struct heat *heat, const struct event *event);
/* At the end: keeps the busiest maps, and coarsens them until a web page can hold them. */
void heat_shrink(struct heat *heat);

struct heat_name {
	uint64_t count;
	const char *name;
	const char *place;
};

/* What heat_sum() keeps for each row or cell */
struct heat_sum {
	uint64_t count;
	struct heat_name commonest;
	struct heat_name of_program; /* the commonest of the program's own names */
};

/* Adds @map up by the first @key_words of its keys: 1 for rows, and 2 for cells. Release it. */
struct counts heat_sum(const struct heat_map *map, unsigned int key_words);

static inline struct heat_sum *heat_sum_at(const struct counts *sums, size_t index)
{
	return (struct heat_sum *)counts_values(sums, index);
}

#endif
