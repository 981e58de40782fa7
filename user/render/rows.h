/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A line for each record, with a cell for each field: columns, JSON and CSV. */
#ifndef RENDER_ROWS_H
#define RENDER_ROWS_H

#include "render/value.h"

/* Writes a cell, with all that goes around it. @value is NULL if it is unknown. */
typedef void cell_fn(struct out *out, const struct field_list *fields, unsigned int column,
		     const uint64_t *value);

/* Cells in a row that are written alike */
struct cell_run {
	enum field_origin origin; /* OF_SITE, OF_BATCH, or else they are written for each record */
	unsigned int first;
	unsigned int end;
};

struct row_plan {
	struct cell_run runs[FIELD_COUNT];
	unsigned int count;
};

/* Whether a site's records have no data address, exactly one, or any other kind of data */
enum row_shape {
	ROW_PLAIN,
	ROW_ACCESS,
	ROW_ANY,
	ROW_SHAPES
};

struct rows {
	struct consumer consumer;
	struct field_list fields;
	cell_fn *cell;
	struct row_plan plans[ROW_SHAPES];
};

void rows_init(struct rows *rows, const struct field_list *fields, cell_fn *cell);

#endif
