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
	/* With --json, a note goes to standard error after this prefix. NULL for other facts. */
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

#endif
