// SPDX-License-Identifier: GPL-2.0-or-later
/* What the pipeline does with each call of a source. */
#include "pipeline/interval.h"
#include "pipeline/stacks.h"
#include "pipeline/state.h"
#include "pipeline/variables.h"
#include "stream/map.h"

#define PIECE_BYTES ((size_t)1 << 20)
/* A piece's text has to wait for its turn, and is many times as large. */
#define PRINTED_PIECE_BYTES ((size_t)256 << 10)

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
	worker->place = stream_place(stream);
	return pipeline_status(pipeline_of(stream));
}

static uint64_t pipeline_preview(struct stream *stream, bool on)
{
	struct pipeline *pipeline = pipeline_of(stream);
	uint64_t count;

	pipeline_settle(stream);
	count = pipeline->previewed;
	pipeline->previewed = 0;
	pipeline->previewing = on;
	return count;
}

void pipeline_set_map(struct pipeline *pipeline, const struct htmtap_map *map)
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
	return intern(both);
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
		event.origin.keeps_code =
			event.origin.live || filters_keep_code(event.origin.filters);
		event.origin.filters = origin_filters(&event.origin, stream->selection);
	} else if (event.kind == EVENT_DAMAGE) {
		event.damage.reason = g_strdup(event.damage.reason);
	}
	stream_follow_task(stream, &event);
	symbols_event(stream->symbols, &event,
		      pipeline->chain.catalog ? 0 : pipeline->committed_epoch);
	pipeline_add(stream, (struct work_item){ WORK_EVENT, .event = event });
	if (at_once)
		pipeline_settle(stream);
	return pipeline->chain.ledger.status;
}

static int pipeline_queue(struct stream *stream, const struct htmtap_visits *visits)
{
	return pipeline_add(stream, (struct work_item){ WORK_VISITS, .visits = *visits });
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

	pipeline_add(stream, (struct work_item){ WORK_COUNTS, .counts = counts });
}

static int pipeline_queue_idle(struct stream *stream)
{
	return pipeline_add(stream, (struct work_item){ WORK_COUNTS, .counts.idle = true });
}

static void pipeline_open(struct stream *stream, struct excerpt *excerpt)
{
	pipeline_of(stream)->outlook = outlook_new(excerpt);
}

static int pipeline_segment(struct stream *stream, struct segment segment)
{
	struct pipeline *pipeline = pipeline_of(stream);

	if (pipeline->planner && !pipeline->outlook->looked)
		planner_look(pipeline->planner, pipeline->outlook);
	return pipeline_add(stream, (struct work_item){ WORK_SEGMENT,
							.outlook = outlook_ref(pipeline->outlook),
							.segment = segment });
}

static void pipeline_close(struct stream *stream)
{
	g_clear_pointer(&pipeline_of(stream)->outlook, outlook_unref);
}

static void pipeline_merge(struct stream *stream)
{
	const struct pipeline *pipeline = pipeline_of(stream);

	for (unsigned int i = 0; i < pipeline->workers->len; i++)
		consumers_merge(pipeline->sink, ALL_CONSUMERS,
				((struct pipeline_worker *)pipeline->workers->pdata[i])->states);
}

static const struct stream_ops pipeline_ops = {
	.event = pipeline_event,
	.queue = pipeline_queue,
	.defer = pipeline_defer,
	.open = pipeline_open,
	.segment = pipeline_segment,
	.close = pipeline_close,
	.settle = pipeline_settle,
	.preview = pipeline_preview,
	.account = pipeline_account,
	.read = pipeline_read,
	.merge = pipeline_merge,
	.deliver = prepare_deliver,
	.report = work_report,
	.make_room = work_make_room,
	.idle = pipeline_idle,
	.queue_idle = pipeline_queue_idle,
};

static enum data_use stream_data_use(const struct stream *stream, const struct sink *sink,
				     const struct chain *chain)
{
	const struct selection *selection = stream->selection;
	bool by_line = false;

	if (stream->needs & (NEED_VALUES | NEED_HEAP | NEED_CATALOG) ||
	    selection->filter.tests & HTMTAP_ACCESS_TESTS || selection_has_memory(selection))
		return DATA_WHOLE;
	for (unsigned int i = 0; i < sink->consumer_count; i++) {
		const struct consumer *consumer = sink->consumers[i];

		if (!consumer->batch || consumer->code_only)
			continue;
		if (!consumer->by_line)
			return DATA_WHOLE;
		by_line = true;
	}
	if (by_line)
		return chain->takes_data ? DATA_WHOLE : DATA_LINES;
	if (stream->needs & (NEED_ADDR_SYM | NEED_ADDR_TYPE))
		return DATA_WHOLE;
	return stream->needs & NEED_STACKS ? DATA_EFFECTIVE : DATA_UNUSED;
}

static bool stream_only_counts(const struct stream *stream, const struct sink *sink,
			       const struct chain *chain)
{
	bool only_counts = stream->data_use == DATA_UNUSED && !chain->takes_batches &&
			   !stream->selection->by_seq;

	for (unsigned int i = 0; i < sink->consumer_count; i++)
		only_counts &= sink->consumers[i]->only_counts;
	return only_counts;
}

struct stream *pipeline_new(const struct pipeline_options *options, struct sink *sink)
{
	unsigned int needs = chain_needs(&options->selection, sink);
	struct symbols *symbols = symbols_new(&options->symbols, needs);
	struct pipeline *pipeline;
	struct stream *stream;

	if (!symbols)
		return NULL;
	pipeline = g_new0(struct pipeline, 1);
	stream = &pipeline->stream;
	pipeline->options = *options;
	pipeline->options.threads = sink->threads = options->threads ?: threads_default();
	pipeline->sink = sink;
	*stream = (struct stream){
		.ops = &pipeline_ops,
		.needs = needs,
		.interactive = sink->interactive,
		.selection = &pipeline->options.selection,
		.symbols = symbols,
		.own_lp = HTMTAP_NO_LP,
		.piece_bytes = options->piece_bytes
				       ?: sink->out ? PRINTED_PIECE_BYTES
						    : PIECE_BYTES,
	};
	functions_init(&pipeline->functions);
	chain_init(&pipeline->chain, stream, sink, &pipeline->functions);
	stream->data_use = stream_data_use(stream, sink, &pipeline->chain);
	stream->only_counts = stream_only_counts(stream, sink, &pipeline->chain);
	stream->takes_all =
		!selection_is_set(stream->selection) && !pipeline->chain.counts && !sink->out;
	stream->source_filter =
		selection_source_filter(stream->selection, pipeline->chain.sees_all);
	commit_init(pipeline);
	pipeline->in_step = sink->in_step || options->selection.limit || needs & NEED_RAW;
	pipeline->selector = selector_new(stream->selection);
	pipeline->planner = planner_new(stream, sink, &pipeline->chain, pipeline->selector);
	pipeline->workers = g_ptr_array_new_with_free_func(pipeline_worker_free);
	stream->worker = &pipeline_worker(pipeline, 0)->worker;
	return stream;
}

/* Tells of each name and landmark that has matched nothing. True if that leaves no record. */
static bool pipeline_tell_unmatched(struct pipeline *pipeline)
{
	const struct chain *chain = &pipeline->chain;
	struct selector *selector = pipeline->selector;
	bool empties = selector && selector_tell(selector);

	if (chain->variables)
		empties |= variables_tell(chain->variables);
	if (chain->interval && !(selector && selector_settles_landmarks(selector)))
		empties |= interval_tell(chain->interval);
	return empties;
}

int pipeline_finish(struct stream *stream)
{
	struct pipeline *pipeline = pipeline_of(stream);
	struct sink *sink = pipeline->sink;
	int status;

	chain_finish(&pipeline->chain);
	if (pipeline->chain.stacks)
		stacks_tell(pipeline->chain.stacks);
	pipeline_merge(stream);
	status = sink->finish ? sink->finish(sink, &stream->summary) : 0;
	/* What has not come before an early stop may still be in the trace. */
	if (!pipeline_status(pipeline))
		stream->has_unmatched = pipeline_tell_unmatched(pipeline);
	symbols_tell(stream->symbols);
	return pipeline->chain.ledger.status < 0 ? -1 : status;
}

void pipeline_free(struct stream *stream)
{
	struct pipeline *pipeline = pipeline_of(stream);

	g_ptr_array_unref(pipeline->workers);
	planner_free(pipeline->planner);
	chain_release(&pipeline->chain);
	functions_release(&pipeline->functions);
	commit_release(pipeline);
	selector_free(pipeline->selector);
	symbols_free(stream->symbols);
	map_free(&stream->map);
	g_free(pipeline);
}
