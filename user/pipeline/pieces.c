// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the workers on the pieces of an input. */
#include "base/interrupt.h"
#include "pipeline/state.h"

/* A piece begins with room for the sites of so many, so that it seldom has to make room halfway. */
#define PIECE_BATCHES 3
/* Of a live source, that a worker may have joined and not finished */
#define MOST_OPEN_PIECES 4

struct reading {
	struct pipeline *pipeline;
	struct pieces *pieces;
	GMutex take_lock;
	uint64_t taken;
	bool ended;
	struct sequencer join_gate;
	atomic_int status; /* of the first join that did not return 0 */
};

struct pipeline_worker *pipeline_worker(struct pipeline *pipeline, unsigned int index)
{
	struct pipeline_worker *worker;

	if (index < pipeline->workers->len)
		return pipeline->workers->pdata[index];
	worker = g_new0(struct pipeline_worker, 1);
	worker->pipeline = pipeline;
	worker_init(&worker->worker, &pipeline->stream);
	worker->resolver.stream = &pipeline->stream;
	worker->resolver.exchange = &pipeline->exchange;
	worker->resolver.selector = pipeline->selector;
	worker->resolver.stacks_need_names = pipeline->chain.needs_names;
	worker->accesses.resolver = &worker->resolver;
	worker->accesses.data = worker->worker.data;
	if (pipeline->chain.stacks || pipeline->chain.catalog)
		worker->resolver.functions = &pipeline->functions;
	consumers_start(pipeline->sink, worker->states);
	worker->queue = g_array_new(false, false, sizeof(struct work_item));
	g_ptr_array_add(pipeline->workers, worker);
	return worker;
}

void pipeline_worker_free(void *data)
{
	struct pipeline_worker *worker = data;

	consumers_release(worker->pipeline->sink, worker->states);
	g_array_unref(worker->queue);
	slabs_release(&worker->slabs);
	resolver_release(&worker->resolver);
	worker_release(&worker->worker);
	g_free(worker);
}

/* Returns the piece's number, or -1 at the end. */
static int64_t reading_take(struct reading *reading, void *job, struct turn **turn)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->take_lock);
	struct pipeline *pipeline = reading->pipeline;
	struct pieces *pieces = reading->pieces;
	bool stops = reading->status || pipeline->chain.ledger.status || interrupted();

	reading->ended = reading->ended || (stops && !pieces->await) || !pieces->take(pieces, job);
	if (reading->ended)
		return -1;
	*turn = pipeline->parallel ? turns_open(&pipeline->turns) : NULL;
	return reading->taken++;
}

static void reading_join(struct reading *reading, struct pipeline_worker *worker, void *job,
			 uint64_t piece, struct turn *turn)
{
	struct pipeline *pipeline = reading->pipeline;

	sequencer_enter(&reading->join_gate, piece);
	pipeline->stream.worker = &worker->worker;
	worker->open_pieces++;
	work_add(worker, &(struct work_item){ WORK_OPEN, .turn = turn });
	if (pipeline->in_step)
		commit_wait(worker);
	if (!reading->status)
		reading->status = reading->pieces->join(reading->pieces, job);
	work_add(worker, &(struct work_item){ WORK_CLOSE });
	sequencer_leave(&reading->join_gate);
}

/* Whether the next piece is for worker @index, and all before it are joined */
static bool reading_is_due(struct reading *reading, unsigned int index)
{
	/* Within a take, the source already has the next piece, and `taken` lags. */
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reading->take_lock);

	return reading->pieces->is_due(reading->pieces, index) &&
	       sequencer_is_open(&reading->join_gate, reading->taken);
}

/*
 * A live piece is for one worker, and all later ones wait until that has joined it. So a busy
 * worker does that between two items. It must not wait at the gate, since a join may wait for its
 * work.
 */
static void reading_await(struct reading *reading, struct pipeline_worker *worker,
			  unsigned int index)
{
	for (; worker->open_pieces; work_step(worker))
		if (worker->open_pieces < MOST_OPEN_PIECES && reading_is_due(reading, index))
			return;
	reading->pieces->await(reading->pieces, index);
}

static void reading_work(void *context, unsigned int index)
{
	struct reading *reading = context;
	struct pipeline *pipeline = reading->pipeline;
	struct pipeline_worker *worker = pipeline->workers->pdata[index];
	struct pieces *pieces = reading->pieces;
	void *job = pieces->job_new(pieces);

	for (;;) {
		struct turn *turn;
		int64_t piece;

		if (pieces->await)
			reading_await(reading, worker, index);
		piece = reading_take(reading, job, &turn);
		if (piece < 0)
			break;
		pieces->prepare(pieces, job, &worker->worker, !pipeline->parallel);
		reading_join(reading, worker, job, piece, turn);
		if (pieces->await)
			continue;
		if (!pipeline->postpones || worker->borrows)
			work_run(worker);
		worker_reuse(&worker->worker, PIECE_BATCHES);
	}
	work_run(worker);
	pieces->job_free(job);
	consumers_gather(pipeline->sink, pipeline->chain.early, worker->states);
}

static void merging_work(void *context, unsigned int index)
{
	struct pipeline *pipeline = context;

	consumers_merge(pipeline->sink, pipeline->chain.early,
			pipeline_worker(pipeline, index)->states);
}

int pipeline_read(struct stream *stream, struct pieces *pieces)
{
	struct pipeline *pipeline = container_of(stream, struct pipeline, stream);
	unsigned int count = CLAMP(pieces->most, 1, pipeline->options.threads);
	struct reading reading = { pipeline, pieces };

	pipeline->postpones = pieces->revisits && look_back_helps(pipeline);
	if (pipeline->postpones || (pieces->revisits && pipeline->chain.only_notes))
		count = 1;
	for (unsigned int i = 0; i < count; i++)
		pipeline_worker(pipeline, i);
	pipeline->parallel = count > 1;
	pipeline->turns.workers = count;
	threads_run(count, reading_work, &reading);
	threads_run(count, merging_work, pipeline);
	for (unsigned int i = 0; i < count; i++)
		commit_free_spent(pipeline->workers->pdata[i]);
	pipeline->parallel = pipeline->postpones = false;
	stream->worker = &pipeline_worker(pipeline, 0)->worker;
	sequencer_release(&reading.join_gate);
	return reading.status < 0 ? -1 : pipeline->chain.ledger.status ?: reading.status;
}
