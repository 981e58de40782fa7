// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/flame_json.h"

#include "render/document_json.h"

#define MAX_NODES 20000

/* A caller costs no less than its callee and has a lower index, so it comes first. */
static int node_compare(const void *first, const void *second, void *nodes)
{
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	return COMPARE(call_node_at(nodes, b)->cost.total, call_node_at(nodes, a)->cost.total)
		       ?: COMPARE(a, b);
}

/* The most bits that the totals of at least MAX_NODES nodes have, so that few need sorting */
static unsigned int nodes_least_bits(const GArray *nodes)
{
	size_t by_bits[65] = {}, count = 0;
	unsigned int bits = G_N_ELEMENTS(by_bits);

	for (uint32_t i = 0; i < nodes->len; i++)
		by_bits[g_bit_storage(call_node_at(nodes, i)->cost.total)] +=
			call_node_at(nodes, i)->function != NULL;
	while (bits && count < MAX_NODES)
		count += by_bits[--bits];
	return bits;
}

static int index_compare(const void *first, const void *second)
{
	return COMPARE(*(const uint32_t *)first, *(const uint32_t *)second);
}

/* The tree of the costliest nodes. A real program has millions of others. */
static GArray *nodes_choose(GArray *nodes)
{
	g_autoptr(GArray) ranked = g_array_new(false, false, sizeof(uint32_t));
	GArray *chosen = g_array_new(false, false, sizeof(struct call_node));
	unsigned int least_bits = nodes_least_bits(nodes);

	for (uint32_t i = 0; i < nodes->len; i++)
		if (call_node_at(nodes, i)->function &&
		    g_bit_storage(call_node_at(nodes, i)->cost.total) >= least_bits)
			g_array_append_val(ranked, i);
	g_array_sort_with_data(ranked, node_compare, nodes);
	g_array_sort(g_array_set_size(ranked, MIN(ranked->len, MAX_NODES)), index_compare);
	for (unsigned int i = 0; i < ranked->len; i++) {
		struct call_node node = *call_node_at(nodes, g_array_index(ranked, uint32_t, i));

		if (!g_array_binary_search(ranked, &node.parent, index_compare, &node.parent))
			node.parent = NO_NODE;
		g_array_append_val(chosen, node);
	}
	return chosen;
}

static void json_node(struct json *json, const struct call_node *node, struct counts *functions)
{
	uint64_t key = (uintptr_t)node->function;

	json_open(json, NULL, '[');
	json_number(json, NULL, node->depth);
	json_number(json, NULL, counts_find(functions, &key, 1));
	json_number(json, NULL, node->cost.total);
	json_number(json, NULL, node->cost.self);
	json_number(json, NULL, node->cost.calls);
	json_close(json, ']');
}

static void json_functions(struct json *json, const struct counts *functions)
{
	json_open(json, "functions", '[');
	for (size_t i = 0; i < functions->count; i++) {
		const struct function *function = (void *)(uintptr_t)*counts_key(functions, i);
		g_autofree char *name = function_words(function, true);

		json_open(json, NULL, '{');
		json_function(json, "name", name);
		json_name(json, "dso", function->dso);
		json_close(json, '}');
	}
	json_close(json, ']');
}

/* "nodes" has each before its callees, as [depth, function, total, self, calls]. */
void json_flame(struct json *json, const char *key, GArray *nodes)
{
	g_autoptr(GArray) chosen = nodes_choose(nodes);
	g_autoptr(GArray) order = call_tree_walk(chosen);
	uint64_t total = 0, count = 0;
	struct counts functions;

	counts_init(&functions, 1, 0);
	json_open(json, key, '{');
	json_open(json, "nodes", '[');
	for (size_t i = 0; i < order->len; i++)
		json_node(json, call_node_at(chosen, g_array_index(order, uint32_t, i)),
			  &functions);
	json_close(json, ']');
	json_functions(json, &functions);
	for (uint32_t i = 0; i < nodes->len; i++) {
		total += call_node_at(nodes, i)->cost.self;
		count += call_node_at(nodes, i)->function != NULL;
	}
	json_number(json, "total", total);
	json_number(json, "omitted", count - order->len);
	json_close(json, '}');
	counts_release(&functions);
}
