/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Goes through a grid's rows a slice at a time, on as many threads as the grid allows. */
#ifndef RENDER_GRID_SLICES_H
#define RENDER_GRID_SLICES_H

#include "render/grid.h"

/* The rows from `first` up to `end` */
struct slice {
	const struct grid *grid;
	size_t first;
	size_t end;
	struct out *out; /* for their text */
};

/* @take may run for several slices at once. What it writes comes to @out in their order. */
void grid_slices(const struct grid *grid, struct out *out,
		 void (*take)(const struct slice *slice, void *context), void *context);

#endif
