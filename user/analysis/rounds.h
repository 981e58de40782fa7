/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rounds of tail calls in a circle (frame.is_round), kept until the call that they return for
 * has ended. Only then is it known what each has cost, and whether it is whole.
 *
 * A round costs all that its call runs from the round's beginning on. Rounds whose costs can no
 * longer differ in their first MEDIAN_BITS bits are kept as one, so memory grows only with the
 * logarithm of their number.
 */
#ifndef ANALYSIS_ROUNDS_H
#define ANALYSIS_ROUNDS_H

#include "pipeline/frame.h"

/* What the call had cost when the first and the last of them began */
struct round_group {
	uint64_t first;
	uint64_t last;
	uint64_t count;
};

/* Of one call, and one key */
struct round_list {
	uint32_t key;
	struct frame first; /* a copy, whose `total` is what the call had cost when it began */
	GArray *groups;	    /* of the later ones */
	unsigned int most_groups;
	uint64_t count; /* with the first */
};

/* A table for the functions below */
GHashTable *rounds_new(void);
void rounds_add(GHashTable *rounds, const struct frame *round, uint32_t key);
/* Takes those of @call out: a table whose values are struct round_list, to be freed; or NULL. */
GHashTable *rounds_take(GHashTable *rounds, const struct frame *call);

#endif
