/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stage for --var. */
#ifndef PIPELINE_VARIABLES_H
#define PIPELINE_VARIABLES_H

#include "pipeline/stage.h"
#include "symbols/symbols.h"

struct stage *variables_new(struct symbols *symbols, const struct selection *selection);
/* Narrows the selection of @batch as the stage does, and passes nothing on. */
void variables_select(struct stage *stage, struct batch *batch);
/* Tells the user of each variable of which perhaps not all was found. True if none had any. */
bool variables_tell(struct stage *stage);

#endif
