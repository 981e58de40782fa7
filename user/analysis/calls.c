// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/calls.h"

#include "base/message.h"
#include "base/nearest.h"
#include "symbols/match.h"

#define COST_WORDS (sizeof(struct call_cost) / sizeof(uint64_t))

static struct call_cost *cost_at(struct counts *costs, const struct function *function)
{
	uint64_t key = (uintptr_t)function;

	return (struct call_cost *)counts_at(costs, &key, 1);
}

static const struct function *entry_cause(const struct frame *entry)
{
	return entry->cause ?: entry->function;
}

/* An entry's self is all that it ran but for the entries inside it. */
static void calls_add_entry(struct calls *calls, const struct frame *entry)
{
	const struct frame *outer = frame_entry(entry->caller);
	struct call_cost cost = frame_cost(entry);

	cost.self = cost.total - GPOINTER_TO_SIZE(g_hash_table_lookup(calls->nested, entry));
	g_hash_table_remove(calls->nested, entry);
	if (outer && outer->kind != FRAME_DETOUR) {
		size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(calls->nested, outer));

		g_hash_table_insert(calls->nested, (void *)outer,
				    GSIZE_TO_POINTER(before + cost.total));
		cost.total = entry_cause(outer) == entry_cause(entry) ? 0 : cost.total;
	}
	call_cost_add(cost_at(&calls->entries, entry_cause(entry)), cost);
	spreads_add(&calls->spreads, entry_cause(entry), entry);
}

static void calls_add(struct consumer *consumer, const struct frame *frame)
{
	struct calls *calls = container_of(consumer, struct calls, consumer);

	if (calls->query.question == CALLS_FUNCTIONS)
		spreads_add(&calls->spreads, frame->function, frame);
	if (calls->query.question != CALLS_ENTRIES)
		call_tree_add(&calls->tree.consumer, frame);
	else if (frame->kind == FRAME_SYSCALL || frame->kind == FRAME_INTERRUPT)
		calls_add_entry(calls, frame);
}

void calls_init(struct calls *calls, struct calls_query query)
{
	*calls = (struct calls){ { NEED_SYM | NEED_CALLS, .call = calls_add }, query };
	call_tree_init(&calls->tree);
	spreads_init(&calls->spreads);
	counts_init(&calls->entries, 1, COST_WORDS);
	calls->nested = g_hash_table_new(NULL, NULL);
}

void calls_release(struct calls *calls)
{
	call_tree_release(&calls->tree);
	spreads_release(&calls->spreads);
	counts_release(&calls->entries);
	g_hash_table_unref(calls->nested);
}

static int row_compare(const void *a, const void *b)
{
	uint64_t first = ((const struct call_row *)a)->cost.total;
	uint64_t second = ((const struct call_row *)b)->cost.total;

	return (first < second) - (first > second);
}

static GArray *rows_new(void)
{
	return g_array_new(false, false, sizeof(struct call_row));
}

static GArray *rows_rank(const struct counts *costs)
{
	GArray *rows = rows_new();

	for (size_t i = 0; i < costs->count; i++) {
		struct call_row row = { (const struct function *)(uintptr_t)*counts_key(costs, i),
					.cost = *(struct call_cost *)counts_values(costs, i) };

		g_array_append_val(rows, row);
	}
	g_array_sort(rows, row_compare);
	return rows;
}

static bool function_is(const struct function *function, const void *pattern)
{
	g_autofree char *address = function->sym ? NULL : function_words(function, false);
	struct code_names names = function_names(function);

	names.sym = names.sym ?: address;
	return function_matches(pattern, &names);
}

GArray *call_rows_by_function(GArray *nodes)
{
	g_autoptr(GArray) order = call_tree_walk(nodes);
	struct counts costs;
	GArray *rows;

	counts_init(&costs, 1, COST_WORDS);
	for (unsigned int i = 0; i < order->len; i++) {
		const struct call_node *node =
			call_node_at(nodes, g_array_index(order, uint32_t, i));
		struct call_cost cost = node->cost;

		cost.total = node->recursive ? 0 : cost.total;
		call_cost_add(cost_at(&costs, node->function), cost);
	}
	rows = rows_rank(&costs);
	counts_release(&costs);
	return rows;
}

/* The node that began @node's call, which is another only for a piece of a function */
static const struct call_node *node_call(GArray *nodes, const struct call_node *node)
{
	while (node->depth &&
	       function_continues(node->function, call_node_at(nodes, node->parent)->function))
		node = call_node_at(nodes, node->parent);
	return node;
}

static GArray *rows_of_callers(GArray *nodes, const char *callee)
{
	g_autoptr(GArray) order = call_tree_walk(nodes);
	struct counts costs;
	GArray *rows;

	counts_init(&costs, 1, COST_WORDS);
	for (unsigned int i = 0; i < order->len; i++) {
		const struct call_node *node =
			call_node_at(nodes, g_array_index(order, uint32_t, i));
		const struct call_node *call;
		const struct function *caller;
		struct call_cost cost = node->cost;

		if (!function_is(node->function, callee))
			continue;
		call = node_call(nodes, node);
		if (!function_is(call->function, callee))
			call = node;
		caller = call->depth ? call_node_at(nodes, call->parent)->function : NULL;
		if (call != node)
			cost = (struct call_cost){ .self = cost.self };
		if (node->recursive || (caller && function_shares_source(node->function, caller) &&
					function_is(caller, callee)))
			cost.total = 0;
		call_cost_add(cost_at(&costs, caller), cost);
	}
	rows = rows_rank(&costs);
	counts_release(&costs);
	return rows;
}

static GArray *rows_of_tree(const GArray *all, const struct calls_query *query)
{
	struct graft graft = { query->function ? function_is : NULL, query->function };
	g_autoptr(GArray) nodes = call_tree_graft(all, graft);
	g_autoptr(GArray) order = call_tree_walk(nodes);
	GArray *rows = rows_new();

	for (unsigned int i = 0; i < order->len; i++) {
		const struct call_node *node =
			call_node_at(nodes, g_array_index(order, uint32_t, i));
		struct call_row row = { node->function, node->depth, node->cost };

		if (!query->levels || node->depth < query->levels)
			g_array_append_val(rows, row);
	}
	return rows;
}

static void calls_note_no_match(const struct calls *calls)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	const GArray *nodes = calls->tree.nodes;
	g_autofree char *nearest = NULL;

	for (uint32_t i = 0; i < nodes->len; i++)
		if (call_node_at(nodes, i)->function && call_node_at(nodes, i)->function->name)
			g_hash_table_add(names, (void *)call_node_at(nodes, i)->function->name);
	nearest = nearest_words(calls->query.function, names);
	note("no function that was counted matches '%s'%s", calls->query.function, nearest);
}

GArray *calls_rows(struct calls *calls)
{
	const struct calls_query *query = &calls->query;
	GArray *rows;

	if (query->question == CALLS_TREE)
		rows = rows_of_tree(calls->tree.nodes, query);
	else if (query->question == CALLS_ENTRIES)
		rows = rows_rank(&calls->entries);
	else if (query->question == CALLS_CALLERS)
		rows = rows_of_callers(calls->tree.nodes, query->function);
	else
		rows = call_rows_by_function(calls->tree.nodes);
	if (query->function && !rows->len)
		calls_note_no_match(calls);
	spreads_finish(&calls->spreads);
	for (unsigned int i = 0; i < rows->len; i++) {
		struct call_row *row = &g_array_index(rows, struct call_row, i);

		row->spread = spreads_of(&calls->spreads, row->function);
	}
	return rows;
}
