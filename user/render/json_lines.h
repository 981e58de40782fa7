/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A document for --json */
#ifndef RENDER_JSON_LINES_H
#define RENDER_JSON_LINES_H

#include "render/document.h"

/* A line for each row, and one for the rest of a grid. Notes go to standard error. */
void out_document_json(struct out *out, const struct document *document);

#endif
