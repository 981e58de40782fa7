/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage that finds the instructions of a live capture's own probes, which are no part of the
 * workload. They are dropped before any other stage sees them, so those get the same stream as
 * from a recording: a skip in `seq`, with the trigger's marks as events. All calls come in the
 * order of the stream.
 */
#ifndef PIPELINE_PROBES_H
#define PIPELINE_PROBES_H

#include "stream/sink.h"

struct probes;

struct probes *probes_new(void);
/* @probes may be NULL. */
void probes_free(struct probes *probes);

void probes_event(struct probes *probes, const struct event *event);
/*
 * Takes records from the front of @batch, which has its names, while they are all a probe's or
 * none is. Returns their number.
 */
unsigned int probes_take(struct probes *probes, const struct batch *batch, uint32_t own_lp,
			 bool *are_probes);

#endif
