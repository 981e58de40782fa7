/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report as one web page, with its style, script and data inside. */
#ifndef RENDER_HTML_H
#define RENDER_HTML_H

#include "analysis/call_tree.h"
#include "analysis/heat.h"
#include "render/annotate.h"

/* The parts of the page that are tables */
enum html_part {
	PART_ASKED, /* the coverage, and the extra view */
	PART_THREADS,
	PART_CALLS,
	PART_LISTINGS,
	PART_OVERVIEW,
	PARTS,
};

struct html {
	struct report report; /* the overview */
	struct view *extra;   /* shown before all else, or NULL */
	struct view *calls;
	struct call_tree tree;
	struct annotate annotate;
	const char *title;
	struct heat heat;
	struct htmtap_map map;	       /* the last one */
	struct document *origin;       /* where and how the trace was captured */
	const char *filters;	       /* those of the capture too; NULL if it is unknown */
	struct document *parts[PARTS]; /* once the sink has finished */
};

void html_init(struct html *html, struct view *extra, struct out *out, size_t rows, enum axis axis,
	       const char *title, const char *symfs);
void html_release(struct html *html);

#endif
