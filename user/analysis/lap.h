/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds how often a loop has run just as in the one lap that a way has been through. */
#ifndef ANALYSIS_LAP_H
#define ANALYSIS_LAP_H

#include "analysis/memory_range.h"

/* The visits of a chapter from `first` to `last`, which are at the same place in the loop */
struct lap {
	unsigned int first;
	unsigned int last;
	uint64_t near; /* by the line of a page: whether an access there may touch what is followed
			*/
};

/* The way goes through these bytes. */
void lap_add_range(struct lap *lap, const struct memory_range *range);
/* How many before it have the same runs and stacks, and the same addresses where those are near */
unsigned int lap_count_alike(const struct lap *lap, const struct replay *replay);

#endif
