/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An unwinder, or the end of a signal, sets r1 and jumps. Only a later access through r1 shows its
 * value. This stage holds the stream back until then, and ends a batch at that place with
 * batch.end_sp.
 */
#ifndef PIPELINE_STACK_LOOKAHEAD_H
#define PIPELINE_STACK_LOOKAHEAD_H

#include "pipeline/stage.h"

struct stage *lookahead_new(void);
/* Whether the stages after it are behind the stream */
bool lookahead_is_holding(struct stage *stage);

#endif
