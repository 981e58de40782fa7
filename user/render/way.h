/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A value's way as a table, for `why` and `report --crash` */
#ifndef RENDER_WAY_H
#define RENDER_WAY_H

#include "analysis/way.h"
#include "render/document.h"

/* It takes over @title. @way and @listing must outlast it. */
struct grid *way_grid(char *title, const struct way *way, struct listing *listing,
		      struct position_form form);
/* Adds a note for each reason to doubt @way. */
void way_add_notes(struct document *document, const struct way *way, struct position_form form);

#endif
