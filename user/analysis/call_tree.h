/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls of all threads, added up by their stacks. */
#ifndef ANALYSIS_CALL_TREE_H
#define ANALYSIS_CALL_TREE_H

#include "pipeline/frame.h"

#define NO_NODE UINT32_MAX

struct call_cost {
	uint64_t calls;	  /* that began in the trace */
	uint64_t partial; /* frames whose beginning or end it lacks */
	uint64_t self;
	uint64_t total;
};

static inline struct call_cost frame_cost(const struct frame *frame)
{
	bool is_call = !frame->is_no_call;

	return (struct call_cost){ is_call && frame->entered, is_call && !frame_is_whole(frame),
				   frame->self, frame->total };
}

static inline void call_cost_add(struct call_cost *sum, struct call_cost cost)
{
	sum->calls += cost.calls;
	sum->partial += cost.partial;
	sum->self += cost.self;
	sum->total += cost.total;
}

struct call_node {
	const struct function *function; /* NULL if nothing was counted here */
	uint32_t parent;		 /* a lower index, or NO_NODE */
	uint32_t depth;
	struct call_cost cost;
	bool recursive; /* its function is among its ancestors; see call_tree_walk() */
};

/* Its nodes are a GArray of struct call_node. */
struct call_tree {
	struct consumer consumer;
	GArray *nodes;
};

void call_tree_init(struct call_tree *tree);
void call_tree_release(struct call_tree *tree);
/* The call() of tree->consumer, for a consumer that counts more beside it */
void call_tree_add(struct consumer *consumer, const struct frame *frame);

static inline struct call_node *call_node_at(const GArray *nodes, uint32_t index)
{
	return &g_array_index(nodes, struct call_node, index);
}

/* How to make one tree of another */
struct graft {
	/* If set, the outermost calls of the functions that it accepts become the roots. */
	bool (*is_root)(const struct function *function, const void *context);
	const void *context;
	uint32_t max_depth; /* deeper nodes count towards the last one's self; 0 for no limit */
	bool by_sym;	    /* functions of one name are one */
};

GArray *call_tree_graft(const GArray *nodes, struct graft graft);

/* The nodes' indexes, each before its children, and the costliest first. It sets `recursive`. */
GArray *call_tree_walk(GArray *nodes);

#endif
