/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A result as a table of typed cells, from which text, JSON and the web page are all made.
 *
 * A grid holds no cells. It has an analysis's items, and a function that describes one as a row,
 * so a table of millions of rows takes no more memory than its analysis does. That function adds
 * the same cells, in the same order, for every item.
 */
#ifndef RENDER_GRID_H
#define RENDER_GRID_H

#include "base/out.h"
#include "stream/field.h"
#include "symbols/demangle.h"

enum cell_kind {
	CELL_TEXT,   /* any bytes: the renderers escape them */
	CELL_FIGURE, /* text that is aligned as a number is */
	CELL_WORDS,  /* only for JSON: a list of strings with commas between, and - for null */
	CELL_BOOL,
	CELL_ADDRESS,
	CELL_NUMBER, /* such as a tid: it gets no commas between thousands */
	CELL_SIGNED,
	/* Amounts. In JSON they come after all other cells of the row. */
	CELL_COUNT,
	CELL_DELTA,
	CELL_SHARE,
	/* Details: JSON nests them in the row, and people get them after the table. */
	CELL_OBJECT, /* a grid of one row */
	CELL_ROWS,
};

#define CELL_UNKNOWN (1U << 0)
#define CELL_OPTIONAL (1U << 1) /* text leaves out a column or details with no known value */
#define CELL_NO_JSON (1U << 2)
#define CELL_ONLY_JSON (1U << 3)
#define CELL_QUIET_ZERO (1U << 4) /* text shows 0 as it shows an unknown value */
#define CELL_BLANK (1U << 5)	  /* text shows an unknown value as nothing, not as a dash */
#define CELL_FUNCTION (1U << 6)	  /* a function's name, which may be shortened */
#define CELL_MANGLED (1U << 7)	  /* text shows it demangled */
#define CELL_SYM (1U << 8)	  /* JSON has a stripped function's stand-in under "name" */

static inline unsigned int known_if(bool known)
{
	return known ? 0 : CELL_UNKNOWN;
}

struct cell {
	const char *name;
	const char *key; /* in JSON; at first the name */
	enum cell_kind kind;
	unsigned int flags;
	union {
		uint64_t number;
		const char *text;
		struct grid *grid;
	};
	uint64_t whole; /* of a share */
	char *owned;
};

#define MAX_CELLS (FIELD_COUNT + 16)

struct cells {
	unsigned int count;
	struct cell at[MAX_CELLS];
};

typedef void describe_fn(struct cells *row, const void *item, const struct grid *grid);

struct annotated_function;

/* Its title and footnote are printable. */
struct grid {
	char *title; /* without one, text shows only the rows' details */
	char *footnote;
	const char *name;   /* marks its rows in JSON, if a report has several grids */
	const char *type;   /* of its rows in JSON, if that is not "row" */
	uint64_t rest_rows; /* past the limit, and what they count together */
	uint64_t rest_count;
	const struct annotated_function *listed; /* the function that this lists, or NULL */

	describe_fn *describe;
	unsigned int threads; /* that may call it at once, if that is more than one */
	void *context;
	GDestroyNotify free_context; /* or NULL */
	size_t most_details;	     /* for describe(): the rows of details that an item may have */
	const void *items;
	size_t item_size;
	size_t rows;
	GArray *array; /* that holds the items, or NULL */
};

/* It takes over @title. The items must outlast it. */
struct grid *grid_new(char *title, describe_fn *describe, const void *items, size_t item_size,
		      size_t rows);
/* Of at most the first @limit elements of @array, to which it keeps a reference */
struct grid *grid_of_array(char *title, describe_fn *describe, GArray *array, size_t limit);
void grid_free(struct grid *grid);

/* Each appends a cell to @row. NULL is an unknown value. */
static inline struct cell *cell_add(struct cells *row, const char *name, enum cell_kind kind,
				    uint64_t number, unsigned int flags)
{
	g_assert(row->count < MAX_CELLS);
	row->at[row->count] = (struct cell){ name, name, kind, flags, .number = number };
	return &row->at[row->count++];
}

struct cell *cell_text(struct cells *row, const char *name, const char *text, unsigned int flags);
/* Only for JSON, which has no stand-ins as "sym" */
void cell_sym(struct cells *row, const char *sym);
/* These two take their value over. */
struct cell *cell_made(struct cells *row, const char *name, char *text, unsigned int flags);
struct cell *cell_details(struct cells *row, const char *name, enum cell_kind kind,
			  struct grid *grid, unsigned int flags);
/* Without a @name, it has the field's. */
struct cell *cell_field(struct cells *row, const char *name, enum field field, uint64_t value,
			unsigned int flags);

static inline struct cell *cell_count(struct cells *row, const char *name, uint64_t count,
				      unsigned int flags)
{
	return cell_add(row, name, CELL_COUNT, count, flags);
}

/* The rest is for the renderers. */

/* Release @row before the next use. */
void grid_row(const struct grid *grid, size_t index, struct cells *row);
void cells_release(struct cells *row);

/* A column that text and the page show */
struct heading {
	const char *name;
	enum cell_kind kind;
	unsigned int flags;
	unsigned int cell; /* its index in a row */
};

/* Returns how many there are. A grid without rows has none. */
unsigned int grid_headings(const struct grid *grid, struct heading headings[MAX_CELLS]);

/* Whether text and the page show a value for it */
static inline bool cell_is_known(const struct cell *cell)
{
	return !(cell->flags & CELL_UNKNOWN) && (cell->number || !(cell->flags & CELL_QUIET_ZERO));
}

static inline const char *cell_demangled(const struct cell *cell)
{
	return cell->flags & CELL_MANGLED ? demangle(cell->text) : cell->text;
}

/* For people, if it is known and neither text nor details. It is all ASCII. */
char *put_cell(char *at, const struct cell *cell);
/* For people: printable, and in @buffer; or NULL if it is unknown. */
const char *cell_to_string(const struct cell *cell, struct out *buffer);

/* @details_of counts from 1 the row of the outermost table that @grid explains, or is 0. */
typedef void grid_visit_fn(const struct grid *grid, size_t details_of, void *data);
/* Visits @grid and then its rows' details, as far as text and the page show them. */
void grid_visit(const struct grid *grid, grid_visit_fn *visit, void *data);

#endif
