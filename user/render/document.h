/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report, before it is rendered as text, as JSON or in the web page */
#ifndef RENDER_DOCUMENT_H
#define RENDER_DOCUMENT_H

#include "base/message.h"
#include "render/grid.h"
#include "render/value.h"

/* A line for people. Its text is printable. */
struct fact {
	const char *name;
	char *text;
	/* A note is also a message beside JSON, which begins with this. NULL for other facts. */
	const char *prefix;
	enum message_level level;
};

struct document {
	GArray *facts;
	GPtrArray *grids;
};

struct document *document_new(void);
void document_free(struct document *document);

/* These take over @text and @grid. */
void document_add_fact(struct document *document, const char *name, char *text);
void document_add_note(struct document *document, const char *name, enum message_level level,
		       const char *prefix, char *text);
struct grid *document_add(struct document *document, struct grid *grid);

/* For the reports whose cells are still text */
struct text_heading {
	const char *name;
	enum cell_kind kind;
	bool optional;
	bool is_function;
};

struct grid *document_add_grid(struct document *document, char *title);
void grid_add_heading(struct grid *grid, struct text_heading heading);
void grid_add_cell(struct grid *grid, char *text);
enum cell_kind cell_kind_of(enum field field);

#endif
