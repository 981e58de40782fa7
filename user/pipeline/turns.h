/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Commits what the workers make, one result at a time and in the order of their pieces.
 *
 * Each piece has a turn, in which its results queue up. A worker that is too far ahead commits the
 * results of the others, and only sleeps if there are none. So one worker can run the stages while
 * another decodes the very batches that come next.
 */
#ifndef PIPELINE_TURNS_H
#define PIPELINE_TURNS_H

#include "base/base.h"

/* Embed it. */
struct queued {
	GList link;
	size_t size; /* in bytes */
};

struct turn;

/* Zero it, and set the first two. */
struct turns {
	void (*commit)(struct turns *turns, struct queued *result);
	unsigned int workers;

	GMutex lock;
	GCond changed;
	GQueue turns;
	size_t size; /* of all that is queued */
	unsigned int sleepers;
	bool committing;
};

/* For the next piece */
struct turn *turns_open(struct turns *turns);
/* Before the work on its piece. The caller has no earlier turn open. */
void turn_begin(struct turns *turns, const struct turn *turn);
/*
 * Whether all before has been committed. The caller may then commit its next result itself. Unless
 * it @insists, it is left to a worker that has nothing else to do.
 */
bool turn_is_due(struct turns *turns, struct turn *turn, bool insists);
void turn_add(struct turns *turns, struct turn *turn, struct queued *result);
/* Returns once the turn is due. */
void turn_settle(struct turns *turns, struct turn *turn);
/* It has no more results. Once all turns are closed, all has been committed. */
void turn_close(struct turns *turns, struct turn *turn);
void turns_release(struct turns *turns);

#endif
