/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * --last N: keeps the records that are the last in time, whichever cores ran them, and the events
 * around them. With --var it keeps N for each process, since each has a variable of its own.
 * Parcels go in and come out in the order of the stream.
 */
#ifndef PIPELINE_LAST_H
#define PIPELINE_LAST_H

#include "pipeline/parcel.h"
#include "stream/selection.h"

struct last;

struct last *last_new(const struct selection *selection);
/* @last may be NULL. */
void last_free(struct last *last);

/* Takes @parcel over. Returns how many records that pushes out. */
uint64_t last_add(struct last *last, struct parcel *parcel);
/* No more will come. Returns how many records that pushes out, and warns of an unproven choice. */
uint64_t last_finish(struct last *last, bool *proven);
/* The next parcel that is decided, or NULL. An event is as soon as no record is ahead of it. */
struct parcel *last_take(struct last *last);

#endif
