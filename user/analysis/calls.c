// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/calls.h"

#define COST_WORDS (sizeof(struct call_cost) / sizeof(uint64_t))

const char *const call_key_names[CALL_KEYS] = { "calls",	"partial", "self",    "total",
						"min",		"median",  "max",     "slept_ns",
						"preempted_ns", "max_at",  "max_seq", "name",
						"dso" };

/* It stands in a tree, whose nodes must have a function. */
static const struct function unknown_caller;

static struct off_cpu *off_cpu_at(struct calls *calls, const struct function *cause)
{
	uint64_t key = (uintptr_t)cause;

	return (struct off_cpu *)counts_at(&calls->off_cpu, &key, 1);
}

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
	if (cost.total)
		off_cpu_add(off_cpu_at(calls, entry_cause(entry)), entry->off_cpu);
	spreads_add(&calls->spreads, entry_cause(entry)->number, entry);
}

static void calls_end_rounds(struct calls *calls, const struct frame *call)
{
	g_autoptr(GHashTable) lists = rounds_take(calls->rounds, call);
	g_autoptr(GList) all = lists ? g_hash_table_get_values(lists) : NULL;
	bool by_function = calls->query.question == CALLS_FUNCTIONS;

	for (const GList *link = all; link; link = link->next) {
		const struct round_list *list = link->data;

		if (!call->returned && by_function)
			function_cost_at(calls->functions, list->key)->cost.partial += list->count;
		else if (!call->returned)
			call_node_at(calls->tree.nodes, list->key)->cost.partial += list->count;
		else if (by_function)
			spreads_add_rounds(&calls->spreads, list, call->total);
	}
}

static void calls_add_function(struct consumer *consumer, const struct frame *frame)
{
	struct calls *calls = container_of(consumer, struct calls, consumer);
	const struct frame *outermost = NULL;

	if (frame->has_rounds)
		calls_end_rounds(calls, frame);
	if (calls->query.inside && !(outermost = call_scope_of(&calls->scope, frame).call))
		return;
	function_costs_add(calls->functions, frame, outermost ? outermost->depth : 0);
	if (!frame->is_round)
		spreads_add(&calls->spreads, frame->numbers.own, frame);
	else if (!frame->is_no_call)
		rounds_add(calls->rounds, frame, frame->numbers.own);
}

static void calls_add_node(struct consumer *consumer, const struct frame *frame)
{
	struct calls *calls = container_of(consumer, struct calls, consumer);

	call_tree_add(&calls->tree.consumer, frame);
	if (frame->has_rounds)
		calls_end_rounds(calls, frame);
	if (frame->is_round && !frame->is_no_call)
		rounds_add(calls->rounds, frame, frame->node);
}

static void calls_add_if_entry(struct consumer *consumer, const struct frame *frame)
{
	if (frame->kind == FRAME_SYSCALL || frame->kind == FRAME_INTERRUPT)
		calls_add_entry(container_of(consumer, struct calls, consumer), frame);
}

static struct consumer calls_consumer(enum calls_question question)
{
	if (question == CALLS_FUNCTIONS)
		return (struct consumer){ NEED_SYM | NEED_CALLS, .call = calls_add_function };
	if (question == CALLS_ENTRIES)
		return (struct consumer){ NEED_SYM | NEED_CALLS, .call = calls_add_if_entry };
	return (struct consumer){ NEED_SYM | NEED_CALLS | NEED_NODES, .call = calls_add_node };
}

void calls_init(struct calls *calls, struct calls_query query)
{
	*calls = (struct calls){ calls_consumer(query.question), query,
				 .functions = function_costs_new(), .rounds = rounds_new() };
	call_scope_init(&calls->scope, query.inside);
	call_tree_init(&calls->tree);
	spreads_init(&calls->spreads);
	counts_init(&calls->entries, 1, COST_WORDS);
	counts_init(&calls->off_cpu, 1, sizeof(struct off_cpu) / sizeof(uint64_t));
	calls->nested = g_hash_table_new(NULL, NULL);
}

void calls_release(struct calls *calls)
{
	call_scope_release(&calls->scope);
	call_tree_release(&calls->tree);
	g_array_unref(calls->functions);
	g_hash_table_unref(calls->rounds);
	spreads_release(&calls->spreads);
	counts_release(&calls->entries);
	counts_release(&calls->off_cpu);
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

static bool function_is_root(const struct function *function, const void *pattern)
{
	return function_is(function, pattern);
}

/* The node that began @node's call, which is another only for a piece of a function */
static const struct call_node *node_call(GArray *nodes, const struct call_node *node)
{
	while (node->depth &&
	       function_continues(node->function, call_node_at(nodes, node->parent)->function))
		node = call_node_at(nodes, node->parent);
	return node;
}

/* A row for each of @nodes that has less than @levels above it, or for all if that is 0 */
static GArray *rows_of_nodes(GArray *nodes, uint32_t levels)
{
	g_autoptr(GArray) order = call_tree_walk(nodes);
	GArray *rows = rows_new();

	for (unsigned int i = 0; i < order->len; i++) {
		const struct call_node *node =
			call_node_at(nodes, g_array_index(order, uint32_t, i));
		struct call_row row = { node->function == &unknown_caller ? NULL : node->function,
					node->depth, node->cost };

		if (!levels || node->depth < levels)
			g_array_append_val(rows, row);
	}
	return rows;
}

/* A tree in which each node's children are its callers */
struct callers {
	GArray *nodes;
	struct counts paths;
	uint32_t levels;
};

/* Adds @cost to the callers of @call, which is one of @all. */
static void callers_add(struct callers *callers, GArray *all, const struct call_node *call,
			struct call_cost cost)
{
	uint32_t parent = NO_NODE;

	for (uint32_t depth = 0; depth < callers->levels && (!depth || (call && call->depth));
	     depth++) {
		uint64_t key[2] = { parent };
		struct call_node node = { &unknown_caller, parent, depth };

		call = call->depth ? call_node_at(all, call->parent) : NULL;
		node.function = call ? call->function : node.function;
		key[1] = (uintptr_t)node.function;
		parent = counts_find(&callers->paths, key, 2);
		if (parent == callers->nodes->len)
			g_array_append_val(callers->nodes, node);
		call_cost_add(&call_node_at(callers->nodes, parent)->cost, cost);
	}
}

static GArray *rows_of_callers(GArray *nodes, const struct calls_query *query)
{
	g_autoptr(GArray) order = call_tree_walk(nodes);
	g_autoptr(GArray) inverted = g_array_new(false, true, sizeof(struct call_node));
	struct callers callers = { inverted, .levels = query->levels ? query->levels - 1 : 1 };
	const char *callee = query->function;

	counts_init(&callers.paths, 2, 0);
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
		callers_add(&callers, nodes, call, cost);
	}
	counts_release(&callers.paths);
	return rows_of_nodes(inverted, 0);
}

static GArray *rows_of_tree(const GArray *all, const struct calls_query *query)
{
	g_autoptr(GArray) nodes = call_tree_graft(
		all, (struct graft){ query->function ? function_is_root : NULL, query->function });

	return rows_of_nodes(nodes, query->levels);
}

/* Of equal costs, the one that was called first comes first. */
static int function_cost_compare(const void *a, const void *b)
{
	const struct function_cost *first = a, *second = b;

	return COMPARE(second->cost.total, first->cost.total)
		       ?: COMPARE(first->first_serial, second->first_serial);
}

static GArray *rows_of_functions(GArray *all, const struct calls_query *query)
{
	g_autoptr(GArray) costs = g_array_copy(all);
	GArray *rows = rows_new();

	g_array_sort(costs, function_cost_compare);
	for (unsigned int i = 0; i < costs->len; i++) {
		const struct function_cost *sum = function_cost_at(costs, i);
		struct call_row row = { sum->function, .cost = sum->cost };

		if (sum->function &&
		    (!query->function || function_is(sum->function, query->function)))
			g_array_append_val(rows, row);
	}
	return rows;
}

static void names_add(GHashTable *names, const struct function *function)
{
	if (function && function->name)
		g_hash_table_add(names, (void *)function->name);
}

static void calls_note_no_match(const struct calls *calls)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 0; i < calls->tree.nodes->len; i++)
		names_add(names, call_node_at(calls->tree.nodes, i)->function);
	for (uint32_t i = 0; i < calls->functions->len; i++)
		names_add(names, function_cost_at(calls->functions, i)->function);
	note_no_call_of(calls->query.function, names);
}

/* Rows with a lower one come first. */
static uint64_t row_rank(const struct call_row *row, enum call_key key)
{
	const uint64_t ranks[CALL_KEYS] = {
		[CALL_KEY_CALLS] = ~row->cost.calls,
		[CALL_KEY_PARTIAL] = ~row->cost.partial,
		[CALL_KEY_SELF] = ~row->cost.self,
		[CALL_KEY_TOTAL] = ~row->cost.total,
		[CALL_KEY_MIN] = ~row->spread.min,
		[CALL_KEY_MEDIAN] = ~row->spread.median,
		[CALL_KEY_MAX] = ~row->spread.max,
		[CALL_KEY_SLEPT] = ~row->off_cpu.slept_ns,
		[CALL_KEY_PREEMPTED] = ~row->off_cpu.preempted_ns,
		[CALL_KEY_MAX_SEQ] = row->spread.whole ? row->spread.max_seq : UINT64_MAX,
		[CALL_KEY_MAX_AT] = row->spread.whole ? row->spread.max_serial : UINT64_MAX,
	};

	return ranks[key];
}

static char *row_text(const struct call_row *row, enum call_key key)
{
	if (key == CALL_KEY_NAME)
		return function_words(row->function, true);
	return key == CALL_KEY_DSO && row->function->dso ? g_path_get_basename(row->function->dso)
							 : NULL;
}

static int row_compare_by_keys(const void *a, const void *b, void *data)
{
	const struct calls_query *query = data;
	int order = 0;

	for (unsigned int i = 0; i < query->key_count && !order; i++) {
		enum call_key key = query->keys[i];
		g_autofree char *one = row_text(a, key), *other = row_text(b, key);
		uint64_t first = row_rank(a, key), second = row_rank(b, key);

		order = g_strcmp0(one, other) ?: (first > second) - (first < second);
	}
	return order;
}

GArray *calls_rows(struct calls *calls)
{
	struct calls_query *query = &calls->query;
	GArray *rows;

	if (query->question == CALLS_TREE)
		rows = rows_of_tree(calls->tree.nodes, query);
	else if (query->question == CALLS_ENTRIES)
		rows = rows_rank(&calls->entries);
	else if (query->question == CALLS_CALLERS)
		rows = rows_of_callers(calls->tree.nodes, query);
	else
		rows = rows_of_functions(calls->functions, query);
	if (query->function && !rows->len)
		calls_note_no_match(calls);
	spreads_finish(&calls->spreads);
	for (unsigned int i = 0; i < rows->len; i++) {
		struct call_row *row = &g_array_index(rows, struct call_row, i);

		row->spread = spreads_of(&calls->spreads, row->function);
		if (query->question == CALLS_ENTRIES)
			row->off_cpu = *off_cpu_at(calls, row->function);
	}
	g_array_sort_with_data(rows, row_compare_by_keys, query);
	return rows;
}
