/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What was traced, and what was missed: the first lines of every report. */
#ifndef RENDER_COVERAGE_H
#define RENDER_COVERAGE_H

#include "render/document.h"

/* Returns a new document that begins with those lines. */
struct document *coverage_document(const struct summary *summary);

#endif
