// SPDX-License-Identifier: GPL-2.0-or-later
/* Resolves a source's batch, and translates, selects and names what differs from visit to visit. */
#include "pipeline/state.h"

static uint32_t visit_filter(const struct htmtap_filter *filter, const struct batch *batch,
			     const struct visit *visit)
{
	uint32_t mask = visit->mask;

	for (uint32_t left = visit_mask(visit, WALK_WITH_DATA); left; left &= left - 1) {
		struct record rec = visit_record(batch, visit, __builtin_ctz(left));

		if (record_site(&rec)->choice == HTMTAP_ASK_ACCESS &&
		    !htmtap_filter_keeps_access(filter, &rec.site->facts, &rec.site->ip, rec.addr,
						record_addr2(&rec)))
			mask &= ~(left & -left);
	}
	return mask;
}

static bool selection_spares(const struct selection *selection, const struct batch *batch)
{
	return task_selected(&selection->tasks, batch->task) && !selection->by_seq &&
	       !(batch->flags & RUN_ASKS);
}

static void prepare_select(const struct selection *selection, struct batch *batch)
{
	bool in_task = task_selected(&selection->tasks, batch->task);

	batch_for_each_visit(visit, batch) {
		if (!in_task)
			batch_narrow(batch, visit, 0);
		if (selection->by_seq)
			batch_narrow(batch, visit,
				     visit_within(batch, visit, selection->seq.first,
						  selection->seq.last));
		if (visit->run->flags & RUN_ASKS)
			batch_narrow(batch, visit, visit_filter(&selection->filter, batch, visit));
	}
}

/* @batch is all one task's, or none's. */
static void prepare_part(struct pipeline_worker *worker, struct batch batch, unsigned int records)
{
	const struct selection *selection = worker->pipeline->stream.selection;
	bool is_spared;

	batch.task = batch.flags & RUN_FOREIGN ? NULL : batch.thread;
	is_spared = selection_spares(selection, &batch);
	if (worker->trial || batch.selected < records || !is_spared ||
	    !accesses_put_off(&worker->accesses, &batch)) {
		accesses_translate(&worker->accesses, &batch);
		if (!is_spared)
			prepare_select(selection, &batch);
		accesses_name(&worker->accesses, &batch);
	}
	if (worker->trial)
		worker->trial->batch(worker->trial, &batch);
	else
		commit_batch(worker, &batch, records);
}

static int worker_status(const struct pipeline_worker *worker)
{
	return worker->trial ? worker->trial->status : pipeline_status(worker->pipeline);
}

int prepare_deliver(struct worker *base, const struct traced *traced)
{
	struct pipeline_worker *worker = worker_of(base);
	struct pipeline *pipeline = worker->pipeline;
	struct batch batch = {
		.source = worker->place.source,
		.window = worker->place.window,
		.epoch = worker->place.epoch,
		.thread = worker->place.task,
		.form = pipeline->sink->for_people ? pipeline->stream.form
						   : (struct position_form){},
		.states = worker->states,
	};
	unsigned int records;

	if (!worker->trial && pipeline_status(pipeline)) {
		commit_counts(worker, (struct record_counts){ .filtered = traced->visits.records });
		return worker_status(worker);
	}
	if (pipeline->planner && !worker->trial && traced->visits.count &&
	    planner_passes_over(pipeline->planner, &worker->place, &traced->visits)) {
		commit_counts(worker, (struct record_counts){ .filtered = traced->visits.records,
							      .rejected = traced->visits.records });
		return worker_status(worker);
	}
	records = resolver_run(&worker->resolver, traced, pipeline->map_generation, &batch);
	worker->accesses.by_bpf = traced->translated;
	if (records < traced->visits.records)
		work_report(base, &(struct damage){}, traced->visits.records - records);
	else if (traced->untranslated)
		commit_counts(worker,
			      (struct record_counts){ .untranslated = traced->untranslated });
	for (unsigned int i = 0, start = 0; i < worker->resolver.part_count; i++) {
		const struct resolved_part *part = &worker->resolver.parts[i];

		batch.count = part->end - start;
		batch.selected = part->selected;
		batch.flags = part->flags;
		prepare_part(worker, batch, part->records);
		batch_advance(&batch, batch.count);
		start = part->end;
	}
	return worker_status(worker);
}
