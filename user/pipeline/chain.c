// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/chain.h"

#include "pipeline/at.h"
#include "pipeline/catalog.h"
#include "pipeline/consumers.h"
#include "pipeline/inside.h"
#include "pipeline/interval.h"
#include "pipeline/joints.h"
#include "pipeline/last.h"
#include "pipeline/merge.h"
#include "pipeline/model.h"
#include "pipeline/probes.h"
#include "pipeline/stack_lookahead.h"
#include "pipeline/stacks.h"
#include "pipeline/values.h"
#include "pipeline/variables.h"

/* Even spacing says nothing at a finer scale, and shorter turns are slow. */
#define LEAST_TURN 256

unsigned int chain_needs(const struct selection *selection, const struct sink *sink)
{
	unsigned int needs = sink->needs | selection_needs(selection);

	/* A record that is held back keeps its frame, to be charged only when it is delivered. */
	if (needs & NEED_STACKS &&
	    (selection->last || selection->at.text || needs & (NEED_TIME | NEED_VALUES)))
		needs |= NEED_FRAMES;
	return needs;
}

/* Returns @stage, which may be NULL. */
static struct stage *chain_add(struct chain *chain, struct stage *stage)
{
	if (!stage)
		return NULL;
	stage->ledger = &chain->ledger;
	*(chain->last ? &chain->last->next : &chain->first) = stage;
	return chain->last = stage;
}

static void chain_add_merge(struct chain *chain, const struct stream *stream, uint64_t least_turn)
{
	chain->merge = chain_add(chain, merge_new(least_turn, stream));
}

static void chain_add_stacks(struct chain *chain, const struct stream *stream,
			     const struct sink *sink)
{
	const struct selection *selection = stream->selection;
	struct stage *judge = NULL;

	chain->lookahead = chain_add(chain, lookahead_new());
	if (selection->inside)
		judge = chain_add(chain, judge_new(chain->functions, selection, &chain->ledger));
	chain->stacks =
		chain_add(chain, stacks_new(chain->functions, sink, selection, stream->needs));
	if (stream->needs & (NEED_VALUES | NEED_HEAP))
		chain->values = chain_add(chain, values_new(sink, stream));
	if (selection->inside)
		chain->inside = chain_add(chain, inside_new(selection, judge));
}

/* Those that go through one dump after the other */
static void chain_add_by_core(struct chain *chain, struct stream *stream, struct sink *sink)
{
	const struct selection *selection = stream->selection;

	if (selection->probed)
		chain_add(chain, probes_new());
	if (stream->needs & NEED_CATALOG)
		chain->catalog = chain_add(chain, catalog_new(stream, sink));
	if (selection->vars)
		chain->variables = chain_add(chain, variables_new(stream->symbols, selection));
	if (selection->from.text || selection->until.text)
		chain->interval = chain_add(chain, interval_new(selection));
	if (sink->model)
		chain_add(chain, model_stage_new(sink->model));
}

static void chain_add_by_time(struct chain *chain, const struct stream *stream,
			      const struct sink *sink)
{
	const struct selection *selection = stream->selection;

	if (stream->needs & (NEED_FRAMES | NEED_VALUES | NEED_JOINTS) || selection->context ||
	    (stream->needs & NEED_TIME && !selection->last))
		chain_add_merge(chain, stream, LEAST_TURN);
	if (stream->needs & NEED_FRAMES)
		chain_add_stacks(chain, stream, sink);
	else if (stream->needs & NEED_VALUES)
		chain->values = chain_add(chain, values_new(sink, stream));
	if (stream->needs & NEED_JOINTS)
		chain_add(chain, joints_new(sink));
	if (selection->at.text)
		chain_add(chain, at_new(selection, &chain->ledger));
	if (selection->last)
		chain_add(chain, last_new(selection->last,
					  selection->vars ? OWNER_PROCESS : OWNER_NONE, "--last"));
	/* --last needs no merge to choose, and leaves few records to merge. */
	if (selection->last && !chain->merge && !sink->by_core)
		chain_add_merge(chain, stream, 0);
	if (chain->merge && sink->by_core)
		chain_add(chain, unmerge_new());
}

static unsigned int sink_find_consumers(const struct sink *sink, bool ordered)
{
	unsigned int set = 0;

	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->batch && sink->consumers[i]->ordered == ordered)
			set |= 1U << i;
	return set;
}

void chain_init(struct chain *chain, struct stream *stream, struct sink *sink,
		struct functions *functions)
{
	const struct selection *selection = stream->selection;
	unsigned int late = sink_find_consumers(sink, true);
	bool selects_late = selection->limit || selection->last || selection->probed ||
			    selection_has_memory(selection);

	*chain = (struct chain){ { &stream->summary, selection->limit }, functions };
	chain->early = sink_find_consumers(sink, false);
	chain->only_notes = stream->needs & NEED_CATALOG && !late && !chain->early &&
			    !(stream->needs & NEED_PAST) && selection_is_by_task(selection);
	chain->counts = selects_late || sink->in_step ||
			stream->needs & (NEED_FRAMES | NEED_TIME | NEED_VALUES) ||
			(late && !chain->early);
	if (chain->counts) {
		late |= chain->early;
		chain->early = 0;
	}
	chain->takes_data = chain->counts || late || stream->needs & NEED_CATALOG;
	chain->takes_batches = chain->takes_data || stream->needs & NEED_STACKS;
	chain->needs_names = !chain->takes_data && !(stream->needs & (NEED_CALLS | NEED_FRAMES));
	chain->sees_all = stream->needs & (NEED_PAST | NEED_CATALOG) || sink->model ||
			  selection->probed || selection_has_memory(selection);

	chain_add_by_core(chain, stream, sink);
	chain_add_by_time(chain, stream, sink);
	chain_add(chain, delivery_new(sink, late, chain->counts));
	if (stream->needs & NEED_STACKS && !chain->stacks) {
		chain_add_merge(chain, stream, LEAST_TURN);
		chain_add_stacks(chain, stream, sink);
	}
}

void chain_finish(struct chain *chain)
{
	for (struct stage *stage = chain->first; stage; stage = stage->next)
		if (stage->finish)
			stage->finish(stage);
}

/* Later stages go first, since they may hold the frames of earlier ones. */
static void stages_free(struct stage *stage)
{
	if (stage->next)
		stages_free(stage->next);
	stage->free(stage);
}

void chain_release(struct chain *chain)
{
	stages_free(chain->first);
}
