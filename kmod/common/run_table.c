// SPDX-License-Identifier: GPL-2.0-or-later
#include <htmtap/run_table.h>

/* A trace can be made to collide. After so many probes, a node simply gets a second number. */
#define MAX_PROBES 64
#define NODES_PER_SITE 2

/* Node 0 stands for none. A run's nodes are made in a row, so a child is mostly the next node. */
struct htmtap_run_node {
	__u32 site;
	__u32 parent;
	__u32 other;	    /* the child that was last looked up */
	__u32 run_plus_one; /* if a run has ended here */
	__u8 length;
	bool ends; /* every run does */
};

static __u32 runs_most_nodes(__u32 capacity)
{
	return NODES_PER_SITE * capacity;
}

/* The index lacks the nodes that follow their parents, so it stays nearly empty. */
size_t htmtap_runs_size(__u32 capacity)
{
	return runs_most_nodes(capacity) * sizeof(struct htmtap_run_node) +
	       4 * capacity * sizeof(__u32);
}

void htmtap_runs_init(struct htmtap_runs *runs, void *memory, __u32 capacity)
{
	*runs = (struct htmtap_runs){ .nodes = memory, .node_count = 1, .capacity = capacity };
	runs->last_nodes = (__u32 *)(runs->nodes + runs_most_nodes(capacity));
	runs->roots = runs->last_nodes + capacity;
	runs->index = runs->roots + capacity;
}

void htmtap_runs_clear(struct htmtap_runs *runs)
{
	__builtin_memset(runs->nodes, 0, runs->node_count * sizeof(*runs->nodes));
	__builtin_memset(runs->roots, 0, 3 * runs->capacity * sizeof(__u32));
	runs->node_count = 1;
	runs->count = 0;
}

bool htmtap_runs_fit_batch(const struct htmtap_runs *runs)
{
	return runs->node_count + HTMTAP_STEPS < runs_most_nodes(runs->capacity) &&
	       runs->count + HTMTAP_STEPS <= runs->capacity;
}

static bool site_is_code(const struct htmtap_site *site)
{
	return site->type == HTMTAP_INSN && site->ip.known & HTMTAP_HAS_EA;
}

static __u32 runs_add_node(struct htmtap_runs *runs, const struct htmtap_site *sites, __u32 parent,
			   __u32 site)
{
	__u8 length = runs->nodes[parent].length + 1;

	runs->nodes[runs->node_count] = (struct htmtap_run_node){
		.site = site,
		.parent = parent,
		.length = length,
		.ends = length == HTMTAP_RUN_SITES || sites[site].flags & HTMTAP_TAKEN ||
			!site_is_code(&sites[site]),
	};
	return runs->node_count++;
}

/* 0 if @site begins another run */
static __attribute__((__noinline__)) __u32
runs_find_child(struct htmtap_runs *runs, const struct htmtap_site *sites, __u32 parent, __u32 site)
{
	__u32 mask = 2 * runs->capacity - 1, slot = htmtap_hash(parent, site) >> 32 & mask;

	for (int probe = 0; probe < MAX_PROBES && runs->index[slot]; probe++) {
		const struct htmtap_run_node *node = &runs->nodes[runs->index[slot]];

		if (node->parent == parent && node->site == site)
			return runs->index[slot];
		slot = (slot + 1) & mask;
	}
	if (sites[site].flags & HTMTAP_DIVERTED || !site_is_code(&sites[site]))
		return 0;
	if (runs->node_count != parent + 1)
		runs->index[slot] = runs->node_count;
	return runs_add_node(runs, sites, parent, site);
}

static __u32 runs_number(struct htmtap_runs *runs, __u32 last_node)
{
	struct htmtap_run_node *node = &runs->nodes[last_node];

	if (htmtap_unlikely(!node->run_plus_one)) {
		runs->last_nodes[runs->count] = last_node;
		node->run_plus_one = ++runs->count;
	}
	return node->run_plus_one - 1;
}

HTMTAP_INLINE bool step_follows(const struct htmtap_batch *batch, __u32 index)
{
	return batch->steps[index].seq == batch->steps[index - 1].seq + 1 &&
	       (!batch->cycles || batch->cycles[index] == batch->cycles[index - 1]);
}

struct htmtap_visits htmtap_runs_fold(struct htmtap_runs *runs, const struct htmtap_site *sites,
				      const struct htmtap_batch *batch, struct htmtap_visit *room)
{
	struct htmtap_run_node *nodes = runs->nodes;
	const struct htmtap_batch from = *batch;
	__u32 count = 0;

	for (__u32 i = 0; i < from.count; count++) {
		const struct htmtap_step first = from.steps[i];
		__u32 node = runs->roots[first.site];
		__u16 data = first.data - 1; /* none is the greatest */

		if (htmtap_unlikely(!node))
			node = runs->roots[first.site] = runs_add_node(runs, sites, 0, first.site);
		for (i++; i < from.count && !nodes[node].ends && step_follows(&from, i); i++) {
			__u32 site = from.steps[i].site, child = node + 1;
			__u16 own = from.steps[i].data - 1;

			if (nodes[child].site != site || nodes[child].parent != node) {
				child = nodes[node].other;
				if (!child || nodes[child].site != site)
					child = nodes[node].other =
						runs_find_child(runs, sites, node, site);
			}
			if (htmtap_unlikely(!child))
				break;
			node = child;
			data = own < data ? own : data;
		}
		if (from.cycles)
			from.cycles[count] = from.cycles[i - 1];
		room[count] = (struct htmtap_visit){ runs_number(runs, node), first.seq, data + 1 };
	}
	return (struct htmtap_visits){
		room,  from.addresses,	   from.cycles,	    from.first_seq, from.first_cycle,
		count, from.first_address, from.end_address
	};
}

__u32 htmtap_runs_sites(const struct htmtap_runs *runs, __u32 run, __u32 sites[HTMTAP_RUN_SITES])
{
	const struct htmtap_run_node *node = &runs->nodes[runs->last_nodes[run]];
	__u32 length = node->length;

	for (; node->length; node = &runs->nodes[node->parent])
		sites[node->length - 1] = node->site;
	return length;
}
