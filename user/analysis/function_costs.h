/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls of all threads, added up by function. */
#ifndef ANALYSIS_FUNCTION_COSTS_H
#define ANALYSIS_FUNCTION_COSTS_H

#include "analysis/call_tree.h"

/* An element of a GArray that function_costs_new() has made, at its function's number */
struct function_cost {
	const struct function *function; /* NULL if nothing was counted here */
	struct call_cost cost;		 /* total has recursive calls once */
	uint64_t first_serial;
};

static inline GArray *function_costs_new(void)
{
	return g_array_new(false, true, sizeof(struct function_cost));
}

static inline struct function_cost *function_cost_at(const GArray *costs, uint32_t number)
{
	return &g_array_index(costs, struct function_cost, number);
}

/* Callers of @frame that lie less than @least_depth deep make it no recursive call. */
static inline void function_costs_add(GArray *costs, const struct frame *frame,
				      uint32_t least_depth)
{
	struct call_cost cost = frame_cost(frame);
	struct function_cost *sum;

	if (frame->numbers.own >= costs->len)
		g_array_set_size(costs, frame->numbers.own + 1);
	sum = function_cost_at(costs, frame->numbers.own);
	sum->first_serial = sum->function ? MIN(sum->first_serial, frame->serial) : frame->serial;
	sum->function = frame->function;
	if (frame->outer && frame->outer->depth >= least_depth)
		cost.total = 0;
	call_cost_add(&sum->cost, cost);
}

#endif
