/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage for NEED_JOINTS. It shows batches to consumer.see() as the stage for values does, but
 * runs no instruction, and so knows no register. No later stage gets them.
 */
#ifndef PIPELINE_JOINTS_H
#define PIPELINE_JOINTS_H

#include "pipeline/stage.h"

struct stage *joints_new(const struct sink *sink);

#endif
