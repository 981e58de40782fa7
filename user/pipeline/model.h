/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stage that shows the sink's model every record, and gives batches its verdicts. */
#ifndef PIPELINE_MODEL_H
#define PIPELINE_MODEL_H

#include "pipeline/stage.h"

struct stage *model_stage_new(struct model *model);

#endif
