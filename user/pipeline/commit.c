// SPDX-License-Identifier: GPL-2.0-or-later
/* Hands results to the sink and the summary, in the order of the stream. */
#include "pipeline/state.h"

/* A worker with so much text, or so many stretches, waits for its turn. */
#define MAX_TEXT ((size_t)4 << 20)
#define MAX_STRETCHES ((size_t)1 << 17)

int pipeline_status(const struct pipeline *pipeline)
{
	uint64_t limit = pipeline->options.selection.limit;

	if (pipeline->sink_status)
		return pipeline->sink_status;
	return limit && pipeline->stream.summary.delivered >= limit ? STOP : 0;
}

uint64_t pipeline_allowance(const struct pipeline *pipeline)
{
	uint64_t limit = pipeline->options.selection.limit;

	return limit ? limit - pipeline->stream.summary.delivered : UINT64_MAX;
}

void pipeline_note_status(struct pipeline *pipeline, int status)
{
	if (status && pipeline->sink_status >= 0)
		pipeline->sink_status = status;
}

int pipeline_idle(struct stream *stream)
{
	struct pipeline *pipeline = container_of(stream, struct pipeline, stream);
	struct sink *sink = pipeline->sink;

	if (sink->idle && !pipeline->sink_status)
		pipeline_note_status(pipeline, sink->idle(sink, stream));
	return pipeline->sink_status;
}

/* The model is cut where it observes. Other consumers are where held records reach them. */
static void commit_cut(const struct sink *sink, const struct event *event, bool model)
{
	if (event->kind != EVENT_END && event->kind != EVENT_GAP && event->kind != EVENT_DAMAGE)
		return;
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->cut && (sink->consumers[i] == sink->model) == model)
			sink->consumers[i]->cut(sink->consumers[i]);
}

void commit_to_sink(struct pipeline *pipeline, const struct event *event)
{
	/* A sink that has had enough still learns how things ended. */
	bool closing = event->kind == EVENT_END || event->kind == EVENT_COMMAND ||
		       event->kind == EVENT_TRIGGERS;
	struct sink *sink = pipeline->sink;

	commit_cut(sink, event, false);
	if (sink->event && (!pipeline->sink_status || (pipeline->sink_status > 0 && closing)))
		pipeline_note_status(pipeline, sink->event(sink, event));
}

static void commit_event(struct pipeline *pipeline, const struct event *event)
{
	struct monitor *monitor = pipeline->options.monitor;

	if (pipeline->probes)
		probes_event(pipeline->probes, event);
	if (pipeline->stacks)
		stacks_event(pipeline->stacks, event);
	commit_cut(pipeline->sink, event, true);
	tally_event(&pipeline->tally, &pipeline->stream.summary, event);
	if (monitor && monitor->wants(monitor, event) && !pipeline_idle(&pipeline->stream))
		monitor->tell(monitor, event);
	if (pipeline->hold)
		hold_event(pipeline->hold, event);
	else
		commit_to_sink(pipeline, event);
}

void commit_counts(struct pipeline *pipeline, const struct record_counts *counts)
{
	struct summary *summary = &pipeline->stream.summary;

	summary->decoded += counts->delivered + counts->filtered + counts->lost;
	summary->filtered += counts->filtered;
	summary->rejected += counts->rejected;
	summary->lost += counts->lost;
	if (pipeline->sink_status) {
		summary->filtered += counts->delivered;
		return;
	}
	summary->delivered += counts->delivered;
	summary->untranslated += counts->untranslated;
}

/* @text_start is where the result's text begins. */
static void commit_one(struct pipeline_worker *worker, const struct result *result,
		       size_t text_start)
{
	struct pipeline *pipeline = worker->pipeline;

	if (result->is_event) {
		commit_event(pipeline, &result->event);
		if (result->event.kind == EVENT_DAMAGE)
			g_free((char *)result->event.damage.reason);
		return;
	}
	if (result->text_end > text_start && !pipeline->sink_status)
		pipeline_note_status(pipeline, out_at_once(pipeline->sink->out,
							   worker->text->buffer + text_start,
							   result->text_end - text_start));
	pipeline_note_status(pipeline, result->status);
	commit_counts(pipeline, &result->counts);
}

bool commit_is_open(struct pipeline_worker *worker)
{
	struct pipeline *pipeline = worker->pipeline;

	return !pipeline->parallel || sequencer_is_open(&pipeline->commit_gate, worker->piece);
}

void commit_all(struct pipeline_worker *worker)
{
	struct pipeline *pipeline = worker->pipeline;
	const struct stretch *stretches = worker->stretches.all;
	size_t text_start = 0;

	if (pipeline->parallel)
		sequencer_enter(&pipeline->commit_gate, worker->piece);
	for (unsigned int i = 0; i < worker->results->len; i++) {
		const struct result *result = &g_array_index(worker->results, struct result, i);

		if (result->stretches && !pipeline->sink_status) {
			stacks_count(pipeline->stacks, stretches, result->stretches);
			stretches += result->stretches;
		}
		commit_one(worker, result, text_start);
		text_start = MAX(text_start, result->text_end);
	}
	g_array_set_size(worker->results, 0);
	out_discard(worker->text);
	worker->stretches.count = 0;
	pipeline->committed_epoch = worker->position.epoch;
}

void commit_add(struct pipeline_worker *worker, const struct result *result)
{
	g_array_append_vals(worker->results, result, 1);
	if (commit_is_open(worker) || out_size(worker->text) >= MAX_TEXT ||
	    worker->stretches.count >= MAX_STRETCHES)
		commit_all(worker);
}
