// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stack_nodes.h"

#define LISTED_CALLEES 6

/* The last two are indexes, or 0 for none. */
struct node_links {
	uint32_t function;
	uint32_t callee;
	uint32_t sibling;
};

void stack_nodes_init(struct stack_nodes *nodes)
{
	nodes->links = g_array_new(false, false, sizeof(struct node_links));
	g_array_append_vals(nodes->links, &(struct node_links){}, 1);
	counts_init(&nodes->wide, 1, 1);
}

void stack_nodes_release(struct stack_nodes *nodes)
{
	g_array_unref(nodes->links);
	counts_release(&nodes->wide);
}

uint32_t stack_nodes_find(struct stack_nodes *nodes, uint32_t caller, uint32_t function)
{
	struct node_links *all = (void *)nodes->links->data;
	uint32_t *link = &all[caller].callee, fresh = nodes->links->len;
	unsigned int listed = 0;

	for (; *link; link = &all[*link].sibling, listed++)
		if (all[*link].function == function)
			return *link - 1;
	if (listed < LISTED_CALLEES) {
		*link = fresh;
	} else {
		uint64_t *index = counts_at(&nodes->wide,
					    &(uint64_t){ (uint64_t)caller << 32 | function }, 1);

		if (*index)
			return *index - 1;
		*index = fresh;
	}
	g_array_append_vals(nodes->links, &(struct node_links){ function }, 1);
	return fresh - 1;
}
