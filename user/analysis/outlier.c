// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/outlier.h"

#include <stdlib.h>

#include "analysis/spread.h"
#include "pipeline/stretch.h"

/* An entry of outlier.branches. It goes by its place in a file, which is the same in any process.
 */
struct branch {
	const struct function *region;
	uint64_t address;

	const struct function *function;
	const char *srcline;
};

/* An element of traced_call.path */
struct decision {
	uint64_t seq;
	uint32_t branch;
	uint32_t dump;
};

/* An entry of outlier.groups */
struct cost_group {
	uint64_t rounded;

	uint64_t calls;
	struct traced_call *least;
};

static struct outlier *outlier_of(struct consumer *consumer)
{
	return container_of(consumer, struct outlier, consumer);
}

static struct cost_group *group_at(const struct outlier *outlier, size_t index)
{
	return (struct cost_group *)counts_key(&outlier->groups, index);
}

static struct branch *branch_at(const struct outlier *outlier, size_t index)
{
	return (struct branch *)counts_key(&outlier->branches, index);
}

static void traced_call_clear(void *data)
{
	struct traced_call *call = data;

	counts_release(&call->costs);
	g_array_unref(call->path);
}

/* @call may be NULL. */
static void traced_call_unref(void *call)
{
	if (call)
		g_rc_box_release_full(call, traced_call_clear);
}

static void traced_call_keep(struct traced_call **kept, struct traced_call *call)
{
	traced_call_unref(*kept);
	*kept = g_rc_box_acquire(call);
}

static void traced_call_charge(struct traced_call *call, const struct frame *frame, uint64_t cost)
{
	*counts_at(&call->costs, &(uint64_t){ (uintptr_t)frame->function }, 1) += cost;
}

static struct traced_call *outlier_open_call(struct outlier *outlier, const struct frame *frame)
{
	struct traced_call *call = g_hash_table_lookup(outlier->open, frame);

	if (call)
		return call;
	call = g_rc_box_new0(struct traced_call);
	counts_init(&call->costs, 1, 1);
	call->path = g_array_new(false, false, sizeof(struct decision));
	g_hash_table_insert(outlier->open, (void *)frame, call);
	return call;
}

static void outlier_follow(struct outlier *outlier, struct traced_call *call,
			   const struct batch *batch, const struct visit *visit, uint32_t dump)
{
	const struct function *region = visit->run->stretch->region;

	for (uint32_t left = visit->mask; left; left &= left - 1) {
		unsigned int index = __builtin_ctz(left);
		const struct site *site = visit->run->sites[index];
		uint64_t key[] = { (uintptr_t)region,
				   site_dso_ip_plus_one(site) ?: site->traced.ip.ea };
		struct decision decision = { visit_seq(batch, visit) + index, .dump = dump };
		struct branch *branch;

		if (!site->traced.facts.branch)
			continue;
		decision.branch = counts_find(&outlier->branches, key, G_N_ELEMENTS(key));
		branch = branch_at(outlier, decision.branch);
		branch->function = batch->frames[visit - batch->visits]->function;
		branch->srcline = site->names->srcline;
		g_array_append_val(call->path, decision);
	}
}

static int outlier_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct outlier *outlier = outlier_of(consumer);
	uint32_t dump = counts_find(&outlier->dumps,
				    (uint64_t[]){ (uintptr_t)batch->source, batch->window }, 2);
	const struct frame *last = NULL;
	struct traced_call *call = NULL;

	batch_for_each_visit(visit, batch) {
		const struct frame *frame = batch->frames[visit - batch->visits];
		struct standing standing;

		if (!visit->mask || visit->run->stretch->kind == STRETCH_MARK)
			continue;
		standing = call_scope_of(&outlier->scope, frame);
		if (!standing.inside)
			continue;
		if (!call || standing.call != last)
			call = outlier_open_call(outlier, standing.call);
		last = standing.call;
		if (!frame->function->folds)
			traced_call_charge(call, frame, visit_selected(visit));
		if (!standing.interrupts)
			outlier_follow(outlier, call, batch, visit, dump);
	}
	return 0;
}

static void outlier_add_whole(struct outlier *outlier, struct traced_call *call)
{
	uint64_t rounded = spread_round(call->total);
	struct cost_group *group = group_at(outlier, counts_find(&outlier->groups, &rounded, 1));

	if (!group->calls++ || call->total < group->least->total)
		traced_call_keep(&group->least, call);
	if (!outlier->whole++ || call->total > outlier->costliest->total)
		traced_call_keep(&outlier->costliest, call);
}

/* Whose a stub's instructions are shows only when its frame, or the callee's, retires. */
static void outlier_charge_stub(struct outlier *outlier, const struct frame *frame)
{
	uint64_t cost = frame->function->folds ? frame->self : frame->of_stub;
	struct standing standing =
		cost ? call_scope_of(&outlier->scope, frame) : (struct standing){};

	if (standing.inside)
		traced_call_charge(outlier_open_call(outlier, standing.call), frame, cost);
}

static void outlier_call(struct consumer *consumer, const struct frame *frame)
{
	struct outlier *outlier = outlier_of(consumer);
	struct traced_call *call;

	outlier_charge_stub(outlier, frame);
	call = g_hash_table_lookup(outlier->open, frame);
	if (!call)
		return;
	call->at = frame_position(frame);
	call->total = frame->total;
	call->off_cpu = frame->off_cpu;
	if (frame_is_whole(frame) && !frame->is_no_call)
		outlier_add_whole(outlier, call);
	else
		outlier->partial += !frame->is_no_call;
	g_hash_table_remove(outlier->open, frame);
}

void outlier_init(struct outlier *outlier, const char *pattern)
{
	*outlier = (struct outlier){
		.consumer = { NEED_SYM | NEED_SRCLINE | NEED_CALLS | NEED_FRAMES, .ordered = true,
			      .batch = outlier_batch, .call = outlier_call },
		.open = g_hash_table_new_full(NULL, NULL, NULL, traced_call_unref),
	};
	call_scope_init(&outlier->scope, pattern);
	counts_init(&outlier->groups, 1, 2);
	counts_init(&outlier->branches, 2, 2);
	counts_init(&outlier->dumps, 2, 0);
}

void outlier_release(struct outlier *outlier)
{
	for (size_t i = 0; i < outlier->groups.count; i++)
		traced_call_unref(group_at(outlier, i)->least);
	traced_call_unref(outlier->costliest);
	g_hash_table_unref(outlier->open);
	call_scope_release(&outlier->scope);
	counts_release(&outlier->groups);
	counts_release(&outlier->branches);
	counts_release(&outlier->dumps);
}

static int group_compare(const void *a, const void *b)
{
	const struct cost_group *first = a, *second = b;

	return (first->rounded > second->rounded) - (first->rounded < second->rounded);
}

const struct traced_call *outlier_median(const struct outlier *outlier)
{
	size_t count = outlier->groups.count, index = 0;
	g_autofree struct cost_group *groups =
		g_memdup2(group_at(outlier, 0), count * sizeof(*groups));

	qsort(groups, count, sizeof(*groups), group_compare);
	for (uint64_t calls = groups[0].calls; 2 * calls < outlier->whole;)
		calls += groups[++index].calls;
	return groups[index].least;
}

static struct position decision_position(const struct outlier *outlier,
					 const struct decision *decision)
{
	const uint64_t *dump = counts_key(&outlier->dumps, decision->dump);

	return (struct position){ (const char *)(uintptr_t)dump[0], dump[1], decision->seq };
}

/* Where two paths come to different branches, the one before has sent them apart. */
bool outlier_diverges(const struct outlier *outlier, const struct traced_call *typical,
		      struct divergence *divergence)
{
	const GArray *paths[] = { outlier->costliest->path, typical->path };
	const struct decision *one = (void *)paths[0]->data, *other = (void *)paths[1]->data;
	unsigned int same = 0, common = MIN(paths[0]->len, paths[1]->len);
	const struct branch *branch;

	while (same < common && one[same].branch == other[same].branch)
		same++;
	if (!same || (same == paths[0]->len && same == paths[1]->len))
		return false;
	branch = branch_at(outlier, one[same - 1].branch);
	*divergence = (struct divergence){ decision_position(outlier, &one[same - 1]),
					   decision_position(outlier, &other[same - 1]),
					   branch->function, branch->srcline };
	return true;
}

static uint64_t row_distance(const struct outlier_row *row)
{
	return MAX(row->outlier, row->typical) - MIN(row->outlier, row->typical);
}

static int row_compare(const void *a, const void *b)
{
	return (row_distance(a) < row_distance(b)) - (row_distance(a) > row_distance(b));
}

GArray *outlier_rows(const struct outlier *outlier, const struct traced_call *typical)
{
	const struct counts *sides[] = { &typical->costs, &outlier->costliest->costs };
	GArray *rows = g_array_new(false, false, sizeof(struct outlier_row));
	struct counts both;

	counts_init(&both, 1, G_N_ELEMENTS(sides));
	for (size_t side = 0; side < G_N_ELEMENTS(sides); side++)
		for (size_t i = 0; i < sides[side]->count; i++)
			counts_at(&both, counts_key(sides[side], i), 1)[side] =
				*counts_values(sides[side], i);
	g_array_append_vals(rows, both.entries, both.count);
	counts_release(&both);
	g_array_sort(rows, row_compare);
	return rows;
}
