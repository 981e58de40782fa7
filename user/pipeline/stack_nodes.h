/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers the distinct stacks, from 0 up. A real program has millions, and most have few callees.
 * Those lie close to their caller's node, where a hash table would miss the caches for each call.
 */
#ifndef PIPELINE_STACK_NODES_H
#define PIPELINE_STACK_NODES_H

#include "base/base.h"
#include "base/counts.h"

struct stack_nodes {
	GArray *links;	    /* by number plus 1. The first stands above the roots. */
	struct counts wide; /* the callees that come after a node's first few */
};

void stack_nodes_init(struct stack_nodes *nodes);
void stack_nodes_release(struct stack_nodes *nodes);
/* The stack of @function's call. @caller is 0 for a root, or else a number plus 1. */
uint32_t stack_nodes_find(struct stack_nodes *nodes, uint32_t caller, uint32_t function);

#endif
