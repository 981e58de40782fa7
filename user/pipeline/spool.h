/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A queue of batches and events of any length. Beyond a few megabytes, the batches' columns are
 * packed as a recording's are, and wait in a temporary file.
 */
#ifndef PIPELINE_SPOOL_H
#define PIPELINE_SPOOL_H

#include "pipeline/held.h"

struct spool;
struct spool_item;

/* If the file fails, that is noted in @ledger, and the records count as lost. */
struct spool *spool_new(struct ledger *ledger);
/* For one that will get little: it keeps all as it is. */
void spool_keep_plain(struct spool *spool);
void spool_free(struct spool *spool);

/* @batch comes back as it was, but without frames. */
void spool_add_batch(struct spool *spool, const struct batch *batch);
void spool_add_event(struct spool *spool, const struct event *event);
/* The oldest, to be freed or passed on; NULL if there is none. */
struct held *spool_take(struct spool *spool);

/* For a spool that is read in any order, and never taken from. The size of @note is a multiple
 * of 8. */
const struct spool_item *spool_add_noted(struct spool *spool, const struct batch *batch,
					 struct bytes note);
/* To be freed; NULL if the file has failed. *@note lasts until the next call. */
struct held *spool_copy(struct spool *spool, const struct spool_item *item, struct bytes *note);

/* How many have been */
uint64_t spool_added(const struct spool *spool);
uint64_t spool_taken(const struct spool *spool);

#endif
