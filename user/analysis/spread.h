/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The least, median and greatest cost of each function's whole calls.
 *
 * Costs that agree in their first MEDIAN_BITS bits are counted together, so memory does not grow
 * with the calls. The median is the least cost of its group: a call did cost that, it is exact
 * below 2,048, and above that it is less than 0.1% too low. Of an even number it is the lower one.
 */
#ifndef ANALYSIS_SPREAD_H
#define ANALYSIS_SPREAD_H

#include "analysis/rounds.h"

#define MEDIAN_BITS 11

/* What the costs of one group have in common */
static inline uint64_t spread_round(uint64_t cost)
{
	unsigned int shift = MAX(g_bit_storage(cost), MEDIAN_BITS) - MEDIAN_BITS;

	return cost >> shift << shift;
}

struct spread {
	uint64_t whole; /* calls; without any, the rest is unknown */
	uint64_t min;
	uint64_t median;
	uint64_t max;
	/* Of the first call that cost max */
	uint64_t max_serial;
	const char *max_source;
	unsigned int max_window;
	uint64_t max_seq;
};

struct spreads {
	GArray *all; /* by function number */
	struct recent_cost *recent;
	unsigned int evicted;
	uint64_t latest_max; /* the highest max_serial */
	struct counts groups;
};

void spreads_init(struct spreads *spreads);
void spreads_release(struct spreads *spreads);
/* Counts @frame as a call of the @function with this number, if it is whole. */
void spreads_add(struct spreads *spreads, uint32_t function, const struct frame *frame);
/* The call that they return for has returned, at @call_cost. */
void spreads_add_rounds(struct spreads *spreads, const struct round_list *list, uint64_t call_cost);
/* Until then a spread has only its max. */
void spreads_finish(struct spreads *spreads);
/* @function may be NULL. */
struct spread spreads_of(const struct spreads *spreads, const struct function *function);

#endif
