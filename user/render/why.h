/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The view of `htmtap why` */
#ifndef RENDER_WHY_H
#define RENDER_WHY_H

#include "render/view.h"
#include "stream/selection.h"
#include "symbols/symbols.h"

enum why_subject {
	WHY_NONE,
	WHY_CRASH,
	WHY_POSITION,
	WHY_VARIABLE, /* the selection's */
};

struct why_query {
	enum why_subject subject;
	struct position position;
	unsigned int slot; /* SLOT_ZERO for the instruction's address */
	bool is_unfolded;
	bool is_whole;
};

struct view *why_view_new(struct why_query query, const struct selection *selection,
			  const struct symbol_options *symbols);
/* Once all records have come, and before show(). @rows is as extent.rows. Returns 0 or -1. */
int why_view_answer(struct view *view, size_t rows, struct position_form form);

#endif
