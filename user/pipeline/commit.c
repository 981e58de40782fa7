// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands results to the summary and the chain, in the order of the stream. */
#include "pipeline/held.h"
#include "pipeline/state.h"
#include "pipeline/variables.h"

/* Text that waits long is in no cache when it is written, so a worker may hold less of it. */
#define TEXT_WEIGHT 10

struct result {
	struct queued queued;
	struct record_counts counts;
	int status; /* of the early consumers */
	uint64_t epoch;
	struct out *text;	 /* theirs, or NULL */
	struct product *product; /* likewise */
	struct held *held;	 /* or NULL */
	struct pipeline_worker *maker;
	struct result *next; /* of its maker's that are spent */
};

int pipeline_idle(struct stream *stream)
{
	struct pipeline *pipeline = container_of(stream, struct pipeline, stream);
	struct ledger *ledger = &pipeline->chain.ledger;
	struct sink *sink = pipeline->sink;

	if (sink->idle && !ledger->status)
		ledger_note(ledger, sink->idle(sink, stream));
	return ledger->status;
}

static void take_event(struct pipeline *pipeline, const struct event *event)
{
	struct monitor *monitor = pipeline->options.monitor;

	if (pipeline->previewing && event->kind != EVENT_MAP)
		return;
	tally_event(&pipeline->tally, &pipeline->stream.summary, event);
	mark_clock_event(&pipeline->clock, event);
	if (monitor && monitor->wants(monitor, event) && !pipeline_idle(&pipeline->stream))
		monitor->tell(monitor, event);
	pipeline->chain.first->event(pipeline->chain.first, event);
}

static void take_batch(struct pipeline *pipeline, struct batch batch)
{
	struct summary *summary = &pipeline->stream.summary;
	struct chain *chain = &pipeline->chain;
	int status = pipeline_status(pipeline);

	if (pipeline->previewing) {
		if (chain->variables)
			variables_select(chain->variables, &batch);
		pipeline->previewed += batch.selected;
		return;
	}
	summary->decoded += chain->counts ? batch.selected : 0;
	summary->filtered += chain->counts && status ? batch.selected : 0;
	batch.span = pipeline->clock.span;
	if (!status)
		chain->first->batch(chain->first, &batch);
}

static void take_result(struct pipeline *pipeline, const struct result *result)
{
	struct summary *summary = &pipeline->stream.summary;
	const struct record_counts *counts = &result->counts;
	struct ledger *ledger = &pipeline->chain.ledger;

	if (pipeline->committed_epoch != result->epoch)
		pipeline->committed_epoch = result->epoch;
	if (pipeline->previewing)
		return;
	if (result->text && !ledger->status)
		ledger_note(ledger, out_at_once(pipeline->sink->out, result->text->buffer,
						out_size(result->text)));
	if (result->product && !ledger->status)
		ledger_note(ledger, pipeline->sink->take(pipeline->sink, result->product));
	else if (result->product)
		result->product->free(result->product);
	ledger_note(ledger, result->status);
	summary->decoded += counts->delivered + counts->filtered + counts->lost;
	summary->filtered += counts->filtered + (ledger->status ? counts->delivered : 0);
	summary->rejected += counts->rejected;
	summary->lost += counts->lost;
	if (!ledger->status) {
		summary->delivered += counts->delivered;
		summary->untranslated += counts->untranslated;
		summary->unread |= counts->unread;
	}
	if (counts->idle)
		pipeline_idle(&pipeline->stream);
}

static void take_queued(struct turns *turns, struct queued *queued)
{
	struct pipeline *pipeline = container_of(turns, struct pipeline, turns);
	struct result *result = container_of(queued, struct result, queued);

	take_result(pipeline, result);
	if (result->text) {
		out_discard(result->text);
		g_async_queue_push_front(pipeline->texts, result->text);
	}
	if (result->held && result->held->is_event) {
		take_event(pipeline, &result->held->event);
		held_free(g_steal_pointer(&result->held));
	} else if (result->held) {
		take_batch(pipeline, result->held->batch);
	}
	do
		result->next = g_atomic_pointer_get(&result->maker->spent);
	while (!g_atomic_pointer_compare_and_exchange(&result->maker->spent, result->next, result));
}

void commit_free_spent(struct pipeline_worker *worker)
{
	struct result *result = __atomic_exchange_n(&worker->spent, NULL, __ATOMIC_ACQUIRE), *next;

	for (; result; result = next) {
		next = result->next;
		g_clear_pointer(&result->held, held_free);
		g_free(result);
	}
}

void commit_init(struct pipeline *pipeline)
{
	pipeline->turns.commit = take_queued;
	pipeline->texts = g_async_queue_new_full((GDestroyNotify)out_free);
	mark_clock_init(&pipeline->clock);
}

void commit_release(struct pipeline *pipeline)
{
	mark_clock_release(&pipeline->clock);
	g_async_queue_unref(pipeline->texts);
	turns_release(&pipeline->turns);
}

/* With @insists, it is too little work to leave to another. */
static bool commit_is_due(struct pipeline_worker *worker, bool insists)
{
	struct pipeline *pipeline = worker->pipeline;

	return !worker->turn ||
	       turn_is_due(&pipeline->turns, worker->turn, insists || pipeline->in_step);
}

static void commit_queue(struct pipeline_worker *worker, struct result result)
{
	result.maker = worker;
	result.queued.size =
		sizeof(result) + (result.held ? result.held->size : 0) +
		(result.product ? result.product->size : 0) +
		(result.text ? TEXT_WEIGHT * (result.text->limit - result.text->buffer) : 0);
	turn_add(&worker->pipeline->turns, worker->turn, g_memdup2(&result, sizeof(result)));
}

void commit_counts(struct pipeline_worker *worker, struct record_counts counts)
{
	struct result result = { .counts = counts, .epoch = worker->place.epoch };

	if (commit_is_due(worker, true))
		take_result(worker->pipeline, &result);
	else
		commit_queue(worker, result);
}

void commit_event(struct pipeline_worker *worker, const struct event *event)
{
	struct result result = { .epoch = worker->place.epoch };

	if (commit_is_due(worker, true)) {
		take_result(worker->pipeline, &result);
		take_event(worker->pipeline, event);
	} else {
		result.held = held_event(event);
		commit_queue(worker, result);
	}
}

void commit_batch(struct pipeline_worker *worker, struct batch *batch, unsigned int records)
{
	struct pipeline *pipeline = worker->pipeline;
	const struct chain *chain = &pipeline->chain;
	bool goes_on = chain->takes_batches && (batch->selected || chain->sees_all) &&
		       (batch->named || !chain->needs_names);
	bool is_due = commit_is_due(worker, !goes_on);
	struct result result = { .epoch = worker->place.epoch };

	commit_free_spent(worker);
	result.counts.filtered = result.counts.rejected = records - batch->selected;
	if (!chain->counts && batch->selected) {
		batch->out = pipeline->sink->out;
		if (batch->out && !is_due)
			batch->out = result.text =
				g_async_queue_try_pop(pipeline->texts) ?: out_new_memory();
		result.counts.delivered = batch->selected;
		batch->product = &result.product;
		result.status = consumers_take(pipeline->sink, chain->early, batch);
		batch->product = NULL;
		accesses_catch_up(&worker->accesses, batch);
		result.counts.untranslated = batch_count_untranslated(batch);
	}
	if (!chain->takes_data) {
		batch->data = NULL;
		batch->cycles = NULL;
	}
	if (!is_due) {
		if (goes_on && !chain->takes_data)
			result.held = held_narrow_in(&worker->slabs, batch);
		else if (goes_on)
			result.held =
				held_batch_in(&worker->slabs, batch,
					      !chain->sees_all && batch->selected < records / 2);
		commit_queue(worker, result);
		return;
	}
	take_result(pipeline, &result);
	if (goes_on)
		take_batch(pipeline, *batch);
}

void commit_begin(struct pipeline_worker *worker, struct turn *turn)
{
	worker->turn = turn;
	if (turn)
		turn_begin(&worker->pipeline->turns, turn);
}

void commit_close(struct pipeline_worker *worker)
{
	commit_free_spent(worker);
	if (worker->turn)
		turn_close(&worker->pipeline->turns, g_steal_pointer(&worker->turn));
}

void commit_wait(struct pipeline_worker *worker)
{
	if (worker->turn)
		turn_settle(&worker->pipeline->turns, worker->turn);
}
