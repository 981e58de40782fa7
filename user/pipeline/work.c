// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes a worker's batches through the stages to the consumers. */
#include <string.h>

#include "pipeline/state.h"

void work_merge(struct pipeline_worker *worker)
{
	struct pipeline *pipeline = worker->pipeline;

	consumers_merge(pipeline->sink, worker->states);
	if (pipeline->hold)
		hold_forget_sites(pipeline->hold);
	stretches_forget(&worker->stretches, worker->worker.sites.count);
}

static void work_forget(struct pipeline_worker *worker)
{
	work_merge(worker);
	stages_forget(&worker->stages);
}

void work_clear_sites(struct pipeline_worker *worker)
{
	work_merge(worker);
	stages_forget_sites(&worker->stages);
	htmtap_sites_clear(&worker->worker.sites);
}

static void work_consume(struct pipeline_worker *worker, struct batch batch, bool data_translated)
{
	struct sink *sink = worker->pipeline->sink;
	struct result result = { .counts.delivered = batch.records.count };

	result.counts.untranslated =
		stages_count_untranslated(&worker->stages, &batch, data_translated);
	/* Text that nothing is ahead of needs no copy. */
	batch.out = !worker->results->len && commit_is_open(worker) ? sink->out : worker->text;
	result.status =
		worker->pipeline->sink_status ?: consumers_take(sink, worker->states, &batch);
	result.text_end = out_size(worker->text);
	commit_add(worker, &result);
}

/* Hands the stacks @steps, which were @count before the selection left @kept of them. */
static void work_follow(struct pipeline_worker *worker, struct htmtap_step *steps,
			unsigned int count, struct batch *kept)
{
	struct pipeline *pipeline = worker->pipeline;
	struct stretches *stretches = &worker->stretches;
	size_t before = stretches->count;
	struct batch whole = *kept;

	if (!whole.code && !(pipeline->stream.needs & (NEED_CALLS | NEED_FRAMES)))
		return;
	whole.records.steps = steps;
	whole.records.count = count;
	stretches_add(stretches, &whole, &kept->records);
	if (!(pipeline->stream.needs & NEED_FRAMES)) {
		kept->regions = stretches->regions;
		commit_add(worker, &(struct result){ .stretches = stretches->count - before });
		return;
	}
	kept->frames = stacks_place(pipeline->stacks, stretches->all, stretches->count);
	stretches->count = 0;
}

int work_deliver(struct worker *base, const struct batch *batch)
{
	struct pipeline_worker *worker = worker_of(base);
	struct pipeline *pipeline = worker->pipeline;
	struct stages *stages = &worker->stages;
	bool holds =
		stages_advance(stages, batch, pipeline->map_generation, worker->position.epoch);
	bool data_translated = stages_translate(stages, batch);
	struct htmtap_step unselected[HTMTAP_STEPS];
	struct batch rest = *batch;

	if (pipeline->stacks)
		memcpy(unselected, rest.records.steps, rest.records.count * sizeof(*unselected));
	rest.source = worker->position.source;
	rest.window = worker->position.window;
	rest.task = worker->position.task;
	holds &= !stages->namer || namer_enter_task(stages->namer, rest.task);
	for (; rest.records.count && !pipeline_status(pipeline); holds = !stages->stale) {
		struct htmtap_step *steps = unselected + batch->records.count - rest.records.count;
		struct dropped dropped;
		struct batch kept;

		if (!holds)
			work_forget(worker);
		kept = stages_run(stages, &rest,
				  pipeline->hold ? UINT64_MAX : pipeline_allowance(pipeline),
				  &dropped);
		if (pipeline->stacks && !dropped.are_probes)
			work_follow(worker, steps, kept.records.count + dropped.count, &kept);
		if (dropped.count)
			commit_add(worker,
				   &(struct result){ .counts = { .filtered = dropped.count,
								 .rejected = dropped.count } });
		if (pipeline->hold && !dropped.are_probes)
			hold_batch(pipeline->hold, batch_split(&kept, kept.records.count));
		while (kept.records.count)
			work_consume(
				worker,
				batch_split(&kept, MIN(kept.records.count, pipeline->most_records)),
				data_translated);
	}
	if (rest.records.count)
		commit_add(worker, &(struct result){ .counts.filtered = rest.records.count });
	return pipeline_status(pipeline);
}

int work_report(struct worker *base, const struct damage *damage)
{
	struct pipeline_worker *worker = worker_of(base);
	struct result result = { true,
				 { EVENT_DAMAGE, worker->position.source, worker->position.window,
				   .damage = *damage } };

	result.event.damage.reason = g_strdup(damage->reason);
	commit_add(worker, &result);
	return pipeline_status(worker->pipeline);
}

static void work_item_run(struct pipeline_worker *worker, const struct work_item *item)
{
	worker->position = item->position;
	worker->running = true;
	if (item->kind == WORK_RESULT)
		commit_add(worker, &item->result);
	else if (item->kind == WORK_BATCH)
		work_deliver(&worker->worker, &item->batch);
	else
		item->deferred.function(&worker->worker, item->deferred.context,
					item->deferred.bytes);
	worker->running = false;
}

static void work_run(struct pipeline_worker *worker)
{
	for (unsigned int i = 0; i < worker->queue->len; i++)
		work_item_run(worker, &g_array_index(worker->queue, struct work_item, i));
	g_array_set_size(worker->queue, 0);
}

void work_settle(struct pipeline_worker *worker)
{
	work_run(worker);
	commit_all(worker);
}

void work_add(struct pipeline_worker *worker, struct work_item *item)
{
	struct pipeline *pipeline = worker->pipeline;

	item->position = stream_position(&pipeline->stream);
	if (pipeline->ordered || !pipeline->parallel) {
		commit_all(worker);
		work_item_run(worker, item);
		return;
	}
	g_array_append_vals(worker->queue, item, 1);
}

void work_make_room(struct worker *base)
{
	struct pipeline_worker *worker = worker_of(base);

	if (!worker->running)
		work_run(worker);
	worker_reuse(base);
	if (!htmtap_sites_fit_batch(&base->sites))
		work_clear_sites(worker);
}

/* The table's index has never been used, so its megabytes need no clearing. */
void work_drop_sites(struct worker *base)
{
	struct pipeline_worker *worker = worker_of(base);

	work_merge(worker);
	stages_forget_sites(&worker->stages);
	base->sites.count = 0;
	base->sites.generation++;
}
