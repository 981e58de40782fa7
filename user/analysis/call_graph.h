/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each function ran at each source line, and what it called from there. */
#ifndef ANALYSIS_CALL_GRAPH_H
#define ANALYSIS_CALL_GRAPH_H

#include "analysis/call_tree.h"

/* An entry of call_graph.lines. All members are words. */
struct graph_line {
	const struct function *function; /* NULL for the unknown callers of stacks' roots */
	const char *srcfile;		 /* these are NULL if unknown */
	const char *srcline;
	const struct function *callee; /* NULL for the function's own records */

	uint64_t calls;
	uint64_t cost;	 /* calls of a function that is on the stack already cost nothing */
	uint64_t is_own; /* some record here is of no inlined function */
};

struct call_graph {
	struct consumer consumer;
	struct counts lines; /* in the order in which they first came */
	struct call_tree tree;
	struct counts sites; /* calls and their cost, by the callee's node and the caller's line */
};

void call_graph_init(struct call_graph *graph);
/* Adds the calls to the lines, once all have ended. */
void call_graph_finish(struct call_graph *graph);
void call_graph_release(struct call_graph *graph);

static inline struct graph_line *call_graph_line(const struct call_graph *graph, size_t index)
{
	return (struct graph_line *)counts_key(&graph->lines, index);
}

#endif
