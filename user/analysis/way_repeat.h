/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A *passage* takes a walker from one rest to the next: through an operation, or through a load and
 * its store. In a bare chapter no value bears on it. So one that the walker has made once is made
 * again by its outcome alone, which keeps a tight loop from costing more than reading it does.
 */
#ifndef ANALYSIS_WAY_REPEAT_H
#define ANALYSIS_WAY_REPEAT_H

#include "analysis/way.h"

#define PASSAGE_BITS 10
#define PASSAGE_STEPS 2

/* All that its outcome depends on */
struct passage_key {
	const struct op *op;
	const struct call_path *path;
	const struct call_path *from;
	uint64_t state; /* the bytes that are followed, and the entries */
	/* These are 0 without a load. */
	const struct op *store;
	const struct call_path *store_path;
	uint64_t page;
	uint64_t overlap; /* and what decides the fold and the doubts */
};

struct passage {
	struct passage_key key;
	uint64_t delta; /* that it adds */
	bool regroups;
	uint8_t slot;
	uint8_t first;
	uint8_t size;
	unsigned int entries;
	unsigned int count;
	unsigned int steps[PASSAGE_STEPS]; /* that it counts */
};

/* All zeros is an empty one. */
struct passages {
	unsigned int volumes; /* of the history, while these were made */
	struct passage known[1 << PASSAGE_BITS];
	/* The one that the walker is to make, if it has an `op`, and where that ends */
	struct passage_key wanted;
	struct moment end;
};

/* Takes @walker, which is at rest, through all that follow and are known, within its chapter. */
void passages_repeat(struct passages *passages, struct walker *walker);
/* At its next rest, before way_mark(). It has come from @rested. */
void passages_learn(struct passages *passages, const struct walker *rested,
		    const struct walker *walker);

#endif
