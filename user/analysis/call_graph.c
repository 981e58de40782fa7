// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/call_graph.h"

#include "pipeline/stretch.h"

#define KEY_WORDS 4
#define SITE_WORDS 3

/* An entry of call_graph.sites */
struct call_site {
	uint64_t node;
	const char *srcfile;
	const char *srcline;

	uint64_t calls;
	uint64_t cost;
};

static struct call_site *call_site_at(const struct call_graph *graph, size_t index)
{
	return (struct call_site *)counts_key(&graph->sites, index);
}

static struct graph_line *graph_line_at(struct consumer *consumer, const struct function *function,
					const char *srcfile, const char *srcline,
					const struct function *callee)
{
	struct call_graph *graph = container_of(consumer, struct call_graph, consumer);
	uint64_t key[KEY_WORDS] = { (uintptr_t)function, (uintptr_t)srcfile, (uintptr_t)srcline,
				    (uintptr_t)callee };

	return call_graph_line(graph, counts_find(&graph->lines, key, KEY_WORDS));
}

/* Only its frame says which function nameless code or a stub belongs to. */
static bool counts_with_call(const struct function *function)
{
	return !function->sym || function->folds;
}

static int call_graph_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	batch_for_each(rec, batch) {
		const struct code_names *names = rec.names;
		const struct function *function;
		struct graph_line *line;

		if (rec.site->type == HTMTAP_MARK)
			continue;
		function = rec.visit->run->stretch->region;
		if (counts_with_call(function))
			continue;
		line = graph_line_at(consumer, function, names->srcfile, names->srcline, NULL);
		line->cost++;
		line->is_own |= !names->inlined;
	}
	return 0;
}

static void call_graph_call(struct consumer *consumer, const struct frame *frame)
{
	struct call_graph *graph = container_of(consumer, struct call_graph, consumer);
	bool has_line = frame->caller && !frame_is_entry(frame->caller);
	struct flow from = has_line ? frame->from : (struct flow){};
	uint64_t key[SITE_WORDS] = { frame->node, (uintptr_t)from.srcfile,
				     (uintptr_t)from.srcline };
	struct call_site *site = call_site_at(graph, counts_find(&graph->sites, key, SITE_WORDS));
	uint64_t lineless = counts_with_call(frame->function) ? frame->self : frame->of_stub;

	if (lineless)
		graph_line_at(consumer, frame->function, NULL, NULL, NULL)->cost += lineless;
	site->calls += frame_cost(frame).calls;
	site->cost += frame->total;
	call_tree_add(&graph->tree.consumer, frame);
}

/*
 * Readers take a function's inclusive cost from the calls of it, if there are any. So those must
 * have all of it, and have it once: a root that is also called gets a caller too.
 */
void call_graph_finish(struct call_graph *graph)
{
	g_autoptr(GHashTable) called = g_hash_table_new(NULL, NULL);
	GArray *nodes = graph->tree.nodes;

	g_array_unref(call_tree_walk(nodes));
	for (uint32_t i = 0; i < nodes->len; i++)
		if (call_node_at(nodes, i)->depth)
			g_hash_table_add(called, (void *)call_node_at(nodes, i)->function);
	for (size_t i = 0; i < graph->sites.count; i++) {
		const struct call_site *site = call_site_at(graph, i);
		const struct call_node *node = call_node_at(nodes, site->node);
		struct graph_line *line;

		if (!g_hash_table_contains(called, node->function))
			continue;
		line = graph_line_at(&graph->consumer,
				     node->depth ? call_node_at(nodes, node->parent)->function
						 : NULL,
				     site->srcfile, site->srcline, node->function);
		line->calls += site->calls;
		line->cost += node->recursive ? 0 : site->cost;
	}
}

void call_graph_init(struct call_graph *graph)
{
	graph->consumer = (struct consumer){ NEED_SYM | NEED_SRCLINE | NEED_CALLS | NEED_NODES,
					     .ordered = true, .batch = call_graph_batch,
					     .call = call_graph_call };
	counts_init(&graph->lines, KEY_WORDS, 3);
	counts_init(&graph->sites, SITE_WORDS, 2);
	call_tree_init(&graph->tree);
}

void call_graph_release(struct call_graph *graph)
{
	counts_release(&graph->lines);
	counts_release(&graph->sites);
	call_tree_release(&graph->tree);
}
