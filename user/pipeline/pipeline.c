// SPDX-License-Identifier: GPL-2.0-or-later
/* What the pipeline does with each call of a source. */
#include "pipeline/state.h"
#include "stream/map.h"

#define DEFAULT_PIECE_BYTES ((size_t)256 * 1024)

static struct pipeline *pipeline_of(struct stream *stream)
{
	return container_of(stream, struct pipeline, stream);
}

static int pipeline_add(struct stream *stream, struct work_item item)
{
	work_add(worker_of(stream->worker), &item);
	return pipeline_status(pipeline_of(stream));
}

static int pipeline_settle(struct stream *stream)
{
	struct pipeline_worker *worker = worker_of(stream->worker);

	work_settle(worker);
	worker->position = stream_position(stream);
	return pipeline_status(pipeline_of(stream));
}

static void pipeline_set_map(struct pipeline *pipeline, const struct htmtap_map *map)
{
	struct htmtap_map copy = map_copy(map);

	map_free(&pipeline->stream.map);
	pipeline->stream.map = copy;
	pipeline->stream.has_map = true;
	pipeline->map_generation++;
}

static void stream_follow_task(struct stream *stream, const struct event *event)
{
	switch (event->kind) {
	case EVENT_ORIGIN:
		stream->own_lp = event->origin.lp;
		break;
	case EVENT_SWITCH:
		stream->task = event->task_switch.task;
		break;
	case EVENT_BEGIN:
	case EVENT_END:
	case EVENT_GAP:
	case EVENT_DAMAGE:
		stream->task = NULL;
		break;
	default:
		break;
	}
}

/* What is cut out of a recording names both selections. */
static const char *origin_filters(const struct origin *origin, const struct selection *selection)
{
	g_autofree char *both = NULL;

	if (origin->live || !selection_is_set(selection))
		return origin->filters;
	both = g_strconcat(origin->filters ?: "unknown", ", then ", selection_words(selection),
			   NULL);
	return g_intern_string(both);
}

static int pipeline_event(struct stream *stream, const struct event *given)
{
	struct pipeline *pipeline = pipeline_of(stream);
	/* These change what other workers use, or hold bytes that last only for this call. */
	bool at_once = symbols_must_wait(stream->symbols, given) || given->kind == EVENT_MAP ||
		       given->kind == EVENT_READINGS || given->kind == EVENT_RAW ||
		       given->kind == EVENT_ORIGIN;
	struct event event = *given;

	if (at_once)
		pipeline_settle(stream);
	if (event.kind == EVENT_MAP) {
		pipeline_set_map(pipeline, &event.map);
		event.map = stream->map;
	} else if (event.kind == EVENT_BEGIN) {
		stream->source = event.source;
		stream->window = event.window;
	} else if (event.kind == EVENT_ORIGIN) {
		event.origin.cut_to_calls = !event.origin.live && event.origin.filters &&
					    strstr(event.origin.filters, "--inside ");
		event.origin.filters = origin_filters(&event.origin, stream->selection);
	} else if (event.kind == EVENT_DAMAGE) {
		event.damage.reason = g_strdup(event.damage.reason);
	}
	stream_follow_task(stream, &event);
	symbols_event(stream->symbols, &event, pipeline->committed_epoch);
	pipeline_add(stream, (struct work_item){ WORK_RESULT, .result = { true, event } });
	if (at_once)
		pipeline_settle(stream);
	return pipeline->sink_status;
}

static int pipeline_queue(struct stream *stream, const struct batch *batch)
{
	return pipeline_add(stream, (struct work_item){ WORK_BATCH, .batch = *batch });
}

static int pipeline_defer(struct stream *stream, deferred_fn *function, void *context,
			  struct bytes bytes)
{
	return pipeline_add(stream, (struct work_item){ WORK_DEFERRED,
							.deferred = { function, context, bytes } });
}

static void pipeline_account(struct stream *stream, uint64_t filtered, uint64_t rejected,
			     uint64_t lost)
{
	struct record_counts counts = { .filtered = filtered, .rejected = rejected, .lost = lost };

	pipeline_add(stream, (struct work_item){ WORK_RESULT, .result.counts = counts });
}

static void pipeline_merge(struct stream *stream)
{
	const GPtrArray *workers = pipeline_of(stream)->workers;

	for (unsigned int i = 0; i < workers->len; i++)
		work_merge(workers->pdata[i]);
	if (pipeline_of(stream)->hold)
		hold_merge(pipeline_of(stream)->hold);
}

static const struct stream_ops pipeline_ops = {
	.event = pipeline_event,
	.queue = pipeline_queue,
	.defer = pipeline_defer,
	.settle = pipeline_settle,
	.account = pipeline_account,
	.read = pipeline_read,
	.merge = pipeline_merge,
	.deliver = work_deliver,
	.report = work_report,
	.make_room = work_make_room,
	.drop_sites = work_drop_sites,
	.idle = pipeline_idle,
};

static void pipeline_plan(struct pipeline *pipeline)
{
	const struct selection *selection = &pipeline->options.selection;
	const struct sink *sink = pipeline->sink;

	pipeline->ordered = selection->limit || selection->last || pipeline->probes ||
			    selection_has_memory(selection) ||
			    pipeline->stream.needs & (NEED_RAW | NEED_FRAMES);
	pipeline->most_records = HTMTAP_STEPS;
	for (unsigned int i = 0; i < sink->consumer_count; i++) {
		const struct consumer *consumer = sink->consumers[i];

		pipeline->ordered |= consumer->ordered;
		pipeline->most_records =
			MIN(pipeline->most_records, consumer->most_records ?: HTMTAP_STEPS);
	}
}

static unsigned int pipeline_needs(const struct selection *selection, const struct sink *sink)
{
	unsigned int needs = sink->needs | selection_needs(selection);

	/* A record that is held back keeps its frame, to be charged only when it is delivered. */
	return selection->last && needs & NEED_STACKS ? needs | NEED_FRAMES : needs;
}

struct stream *pipeline_new(const struct pipeline_options *options, struct sink *sink)
{
	unsigned int needs = pipeline_needs(&options->selection, sink);
	struct symbols *symbols = symbols_new(&options->symbols, needs);
	struct pipeline *pipeline;

	if (!symbols)
		return NULL;
	pipeline = g_new0(struct pipeline, 1);
	pipeline->options = *options;
	pipeline->sink = sink;
	pipeline->probes = options->selection.probed ? probes_new() : NULL;
	pipeline->selector = selector_new(&pipeline->options.selection, symbols);
	pipeline->stream = (struct stream){
		.ops = &pipeline_ops,
		.needs = needs,
		.interactive = sink->interactive,
		.selection = &pipeline->options.selection,
		.source_filter = selection_source_filter(&options->selection,
							 needs & NEED_STACKS || sink->model ||
								 pipeline->probes),
		.symbols = symbols,
		.own_lp = HTMTAP_NO_LP,
		.piece_bytes = options->piece_bytes ?: DEFAULT_PIECE_BYTES,
	};
	pipeline_plan(pipeline);
	if (pipeline->stream.needs & NEED_STACKS)
		pipeline->stacks =
			stacks_new(sink, &pipeline->options.selection, needs & NEED_FRAMES);
	pipeline->hold = hold_new(pipeline);
	pipeline->workers = g_ptr_array_new_with_free_func(pipeline_worker_free);
	pipeline->stream.worker = &pipeline_worker(pipeline, 0)->worker;
	return &pipeline->stream;
}

int pipeline_finish(struct stream *stream)
{
	struct pipeline *pipeline = pipeline_of(stream);
	struct sink *sink = pipeline->sink;
	int status;

	if (pipeline->stacks)
		stacks_finish(pipeline->stacks);
	if (pipeline->hold)
		hold_finish(pipeline->hold);
	pipeline_merge(stream);
	status = sink->finish ? sink->finish(sink, &stream->summary) : 0;
	/* What has not come before an early stop may still be in the trace. */
	if (pipeline->selector && !pipeline_status(pipeline))
		selector_finish(pipeline->selector);
	return pipeline->sink_status < 0 ? -1 : status;
}

void pipeline_free(struct stream *stream)
{
	struct pipeline *pipeline = pipeline_of(stream);

	g_ptr_array_unref(pipeline->workers);
	probes_free(pipeline->probes);
	hold_free(pipeline->hold);
	stacks_free(pipeline->stacks);
	sequencer_release(&pipeline->commit_gate);
	selector_free(pipeline->selector);
	symbols_free(stream->symbols);
	map_free(&stream->map);
	g_free(pipeline);
}
