// SPDX-License-Identifier: GPL-2.0-or-later
/* Resolves a source's batch, and translates, selects and names what differs from visit to visit. */
#include <string.h>

#include "pipeline/state.h"

#define NEED_DATA_NAMES (NEED_ADDR_SYM | NEED_ADDR_TYPE | NEED_OWNER)

static void prepare_translate(struct pipeline_worker *worker, struct batch *batch, bool by_bpf)
{
	const struct htmtap_map map = worker->pipeline->stream.map;
	struct htmtap_address *at = batch->addresses + batch->visits->data;
	const struct htmtap_address *stop = at + batch_count_addresses(batch);
	bool all = true;

	if (by_bpf)
		for (; at < stop; at++)
			all &= !htmtap_untranslated(at);
	else
		for (; at < stop; at++)
			all &= htmtap_translate(&map, &worker->resolver.recent, at);
	batch->untranslated = !all;
}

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

static void prepare_select(const struct selection *selection, struct batch *batch)
{
	bool in_task = task_selected(&selection->tasks, batch->task);

	if (in_task && !selection->by_seq && !(batch->flags & RUN_ASKS))
		return;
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

static void prepare_name_data(struct pipeline_worker *worker, struct batch *batch)
{
	if (!batch->data) {
		batch->data = worker->worker.data;
		memset(batch->data + batch->visits->data, 0,
		       batch_count_addresses(batch) * sizeof(*batch->data));
	}
	namer_name_data(worker->resolver.namer, batch, worker->accesses);
}

/* @batch is all one task's, or none's. */
static void prepare_part(struct pipeline_worker *worker, struct batch batch, unsigned int records,
			 bool by_bpf)
{
	const struct stream *stream = &worker->pipeline->stream;

	batch.task = batch.flags & RUN_FOREIGN ? NULL : batch.thread;
	if (batch.addresses)
		prepare_translate(worker, &batch, by_bpf);
	prepare_select(stream->selection, &batch);
	if (worker->resolver.namer && stream->needs & NEED_DATA_NAMES && batch.addresses &&
	    batch.selected)
		prepare_name_data(worker, &batch);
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
		prepare_part(worker, batch, part->records, traced->translated);
		batch_advance(&batch, batch.count);
		start = part->end;
	}
	return worker_status(worker);
}
