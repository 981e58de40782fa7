/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One question about a trace: an analysis, and its answer as a document. */
#ifndef RENDER_VIEW_H
#define RENDER_VIEW_H

#include "analysis/table.h"
#include "render/document.h"

/* How much of an answer is wanted */
struct extent {
	size_t rows;	    /* of each table; 0 for the view's own choice */
	unsigned int lines; /* of the screen, which that choice may go by */
	bool fit;	    /* the answer must fit into those lines */
	bool whole;	    /* it is for a program, so include the rows that text leaves out */
	struct position_form form;
	bool is_page; /* a page may be shared, so quote only files that are named like code */
	unsigned int threads; /* that may work on it, or 0 for one */
};

static inline size_t extent_rows(struct extent extent, size_t for_people)
{
	return extent.rows ?: extent.whole ? SIZE_MAX : for_people;
}

struct view {
	struct consumer *consumer; /* the analysis */
	bool one_screen;	   /* a terminal clips its lines, rather than wrap them */
	void (*event)(struct view *view, const struct event *event); /* or NULL */
	void (*show)(struct view *view, struct document *document, struct extent extent);
	void (*clear)(struct view *view);
	void (*free)(struct view *view);
};

struct view *overview_new(void);
/* The overview has threads in one line. This adds their table, if there are any. */
void overview_show_threads(struct view *view, struct document *document, size_t rows);
struct view *sorted_view_new(const struct field_list *keys);
struct view *sharing_view_new(void);

/* Lines that a grid takes besides its rows: a blank one, its title and its headings */
#define GRID_FRAME 3

/* How many rows fit beside @document's facts and @taken other lines. At least 1. */
size_t extent_room(struct extent extent, const struct document *document, unsigned int taken);

/* Adds the cell of a column of @table. */
void cell_column(struct cells *cells, const struct table *table, const struct row *row,
		 unsigned int column, unsigned int flags);
/* Takes over @title. */
struct grid *ranking_grid(const struct ranking *ranking, const struct table *table, char *title);
/* "and 3 more lines; see --rows", or NULL if @grid has all of its rows */
char *rest_to_string(const struct grid *grid, const char *noun, const char *advice);

#endif
