/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage that finds the instructions of a live capture's own probes, which are no part of the
 * workload. They are dropped before any other stage sees them, so those get the same stream as
 * from a recording: a skip in `seq`, with the trigger's marks as events.
 */
#ifndef PIPELINE_PROBES_H
#define PIPELINE_PROBES_H

#include "pipeline/stage.h"

struct stage *probes_new(void);

#endif
