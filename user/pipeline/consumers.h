/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Calls a sink's consumers: those that need no order on the workers, and the rest as a stage. */
#ifndef PIPELINE_CONSUMERS_H
#define PIPELINE_CONSUMERS_H

#include "pipeline/stage.h"

/* A set of consumers has a bit for each index of sink.consumers. */
#define ALL_CONSUMERS ((1U << MAX_CONSUMERS) - 1)

void consumers_start(const struct sink *sink, void **states);
void consumers_release(const struct sink *sink, void **states);
/* Returns the first status that is not 0. */
int consumers_take(const struct sink *sink, unsigned int set, const struct batch *batch);
void consumers_gather(const struct sink *sink, unsigned int set, void **states);
void consumers_merge(const struct sink *sink, unsigned int set, void **states);

/*
 * The stage that gives the sink its events, and the consumers of @set their batches. With @counts,
 * no others have had those, so it accounts for them and applies -n. A next stage is optional.
 */
struct stage *delivery_new(struct sink *sink, unsigned int set, bool counts);

#endif
