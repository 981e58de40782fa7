/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage for --at and --context: one record, and N of its thread before and after. All waits for
 * the stream's end, since only that shows the position to be unambiguous.
 */
#ifndef PIPELINE_AT_H
#define PIPELINE_AT_H

#include "pipeline/stage.h"

struct stage *at_new(const struct selection *selection, struct ledger *ledger);

#endif
