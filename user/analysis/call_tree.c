// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/call_tree.h"

void call_tree_add(struct consumer *consumer, const struct frame *frame)
{
	GArray *nodes = container_of(consumer, struct call_tree, consumer)->nodes;
	struct call_node *node;

	if (frame->node >= nodes->len)
		g_array_set_size(nodes, frame->node + 1);
	node = call_node_at(nodes, frame->node);
	node->function = frame->function;
	node->parent = frame->caller ? frame->caller->node : NO_NODE;
	node->depth = frame->depth;
	call_cost_add(&node->cost, frame_cost(frame));
}

static GArray *nodes_new(void)
{
	return g_array_new(false, true, sizeof(struct call_node));
}

void call_tree_init(struct call_tree *tree)
{
	*tree = (struct call_tree){ { NEED_SYM | NEED_CALLS | NEED_NODES, .call = call_tree_add },
				    nodes_new() };
}

void call_tree_release(struct call_tree *tree)
{
	g_array_unref(tree->nodes);
}

/* Adds @node under @parent, and returns its index. */
static uint32_t graft_add(GArray *nodes, struct counts *paths, const struct graft *graft,
			  uint32_t parent, const struct call_node *node)
{
	const struct function *function = node->function;
	uint32_t depth = parent == NO_NODE ? 0 : call_node_at(nodes, parent)->depth + 1, index;
	uint64_t key[] = { parent, graft->by_sym && function->sym ? (uintptr_t)function->sym
								  : (uintptr_t)function };

	if (depth && depth == graft->max_depth) {
		call_node_at(nodes, parent)->cost.self += node->cost.self;
		return parent;
	}
	index = counts_find(paths, key, 2);
	if (index == nodes->len)
		g_array_append_vals(nodes, &(struct call_node){ function, parent, depth }, 1);
	call_cost_add(&call_node_at(nodes, index)->cost, node->cost);
	return index;
}

GArray *call_tree_graft(const GArray *nodes, struct graft graft)
{
	g_autofree uint32_t *places = g_new(uint32_t, nodes->len);
	GArray *grafted = nodes_new();
	struct counts paths;

	counts_init(&paths, 2, 0);
	for (uint32_t i = 0; i < nodes->len; i++) {
		const struct call_node *node = call_node_at(nodes, i);
		uint32_t parent;

		if (!node->function)
			continue;
		parent = node->parent == NO_NODE ? NO_NODE : places[node->parent];
		if (parent != NO_NODE || !graft.is_root ||
		    graft.is_root(node->function, graft.context))
			places[i] = graft_add(grafted, &paths, &graft, parent, node);
		else
			places[i] = NO_NODE;
	}
	counts_release(&paths);
	return grafted;
}

struct ranked_node {
	uint64_t total;
	uint32_t index;
};

static int node_compare(const void *a, const void *b)
{
	return COMPARE(((const struct ranked_node *)b)->total,
		       ((const struct ranked_node *)a)->total);
}

/* Where a walk goes from a node. The entry behind the last node's stands above the roots. */
struct links {
	uint32_t child;
	uint32_t sibling;
};

static void links_prepend(struct links *links, uint32_t parent, uint32_t child)
{
	links[child].sibling = links[parent].child;
	links[parent].child = child;
}

/* Only siblings are compared, since a real program has millions of nodes with few each. */
static struct links *nodes_link(GArray *nodes)
{
	g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(struct ranked_node));
	struct links *links = g_new0(struct links, nodes->len + 1);

	for (uint32_t i = 0; i <= nodes->len; i++)
		links[i] = (struct links){ NO_NODE, NO_NODE };
	for (uint32_t i = nodes->len; i--;)
		if (call_node_at(nodes, i)->function)
			links_prepend(links, MIN(call_node_at(nodes, i)->parent, nodes->len), i);
	for (uint32_t parent = 0; parent <= nodes->len; parent++) {
		uint32_t child = links[parent].child;

		if (child == NO_NODE || links[child].sibling == NO_NODE)
			continue;
		for (g_array_set_size(ranked, 0); child != NO_NODE; child = links[child].sibling)
			g_array_append_vals(ranked,
					    &(struct ranked_node){
						    call_node_at(nodes, child)->cost.total, child },
					    1);
		g_array_sort(ranked, node_compare);
		links[parent].child = NO_NODE;
		for (uint32_t i = ranked->len; i--;)
			links_prepend(links, parent,
				      g_array_index(ranked, struct ranked_node, i).index);
	}
	return links;
}

/* How often @node's function is on the path */
static uint64_t *path_count(struct counts *path, const struct call_node *node)
{
	uint64_t key = (uintptr_t)node->function;

	return counts_at(path, &key, 1);
}

GArray *call_tree_walk(GArray *nodes)
{
	g_autofree struct links *links = nodes_link(nodes);
	GArray *order = g_array_new(false, false, sizeof(uint32_t));
	struct counts path;

	counts_init(&path, 1, 1);
	for (uint32_t at = links[nodes->len].child, next; at != NO_NODE; at = next) {
		struct call_node *node = call_node_at(nodes, at);

		g_array_append_val(order, at);
		node->recursive = (*path_count(&path, node))++;
		for (next = links[at].child; next == NO_NODE && at != NO_NODE; at = node->parent) {
			node = call_node_at(nodes, at);
			--*path_count(&path, node);
			next = links[at].sibling;
		}
	}
	counts_release(&path);
	return order;
}
