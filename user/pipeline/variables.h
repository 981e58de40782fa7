/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stage for --var. */
#ifndef PIPELINE_VARIABLES_H
#define PIPELINE_VARIABLES_H

#include "pipeline/stage.h"
#include "symbols/symbols.h"

struct stage *variables_new(struct symbols *symbols, const struct selection *selection);
/* Tells the user of each variable of which nothing was found, or perhaps not all. */
void variables_tell(struct stage *stage);

#endif
