/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inside of the pipeline.
 *
 * A piece of the input is joined to the stream in its order, which queues work. Its worker then
 * does that alongside other workers, which gives results. Those are committed in order again, to
 * the summary and through the chain of stages to the sink.
 *
 *	pipeline.c	the calls of a source
 *	pieces.c	the workers
 *	work.c		a worker's queue
 *	look_back.c	leaves out of a queue what --last and --context would drop
 *	prepare.c	from a source's batch to the stages' batches
 *	commit.c	from results to the chain
 */
#ifndef PIPELINE_STATE_H
#define PIPELINE_STATE_H

#include "base/out.h"
#include "base/slabs.h"
#include "base/threads.h"
#include "pipeline/accesses.h"
#include "pipeline/consumers.h"
#include "pipeline/outlook.h"
#include "pipeline/pipeline.h"
#include "pipeline/resolver.h"
#include "pipeline/tally.h"
#include "pipeline/turns.h"
#include "stream/record_time.h"

/* What became of some records */
struct record_counts {
	uint64_t delivered;
	uint64_t untranslated;
	uint64_t filtered;
	uint64_t rejected;
	uint64_t lost;
	bool unread; /* as in struct summary */
	bool idle;   /* the sink's idle() follows them */
};

enum work_kind {
	WORK_OPEN, /* these two enclose a piece */
	WORK_CLOSE,
	WORK_EVENT,
	WORK_COUNTS,
	WORK_VISITS,
	WORK_DEFERRED,
	WORK_SEGMENT,
};

struct work_item {
	enum work_kind kind;
	struct place_in_stream place;
	union {
		struct turn *turn;
		struct event event; /* it owns the reason of a damage */
		struct record_counts counts;
		struct htmtap_visits visits;
		struct {
			deferred_fn *function;
			void *context;
			struct bytes bytes;
		} deferred;
		struct {
			struct outlook *outlook; /* a reference */
			struct segment segment;
		};
	};
};

/* Takes the place of the consumers and the stages while a segment is read on trial. Embed it. */
struct trial {
	void (*batch)(struct trial *trial, struct batch *batch);
	int status; /* STOP ends the segment */
	bool damaged;
	struct damage damage; /* the last */
};

struct pipeline_worker {
	struct worker worker;
	struct pipeline *pipeline;
	struct resolver resolver;
	void *states[MAX_CONSUMERS];
	struct accesses accesses;

	struct turn *turn; /* of the piece that it works on, while several workers run */
	/* Its results that are committed. If another freed them, both would wait for malloc's lock.
	 */
	struct result *spent;
	struct slabs slabs; /* for their batches */
	GArray *queue;
	unsigned int next_item;	      /* of that */
	unsigned int open_pieces;     /* whose WORK_CLOSE has not run */
	bool borrows;		      /* some item of that lasts only as long as its piece */
	bool running;		      /* its queue */
	struct place_in_stream place; /* of the item that runs, or else of the stream */
	struct trial *trial;	      /* or NULL */
};

struct pipeline {
	struct stream stream;
	struct pipeline_options options;
	struct sink *sink;
	struct selector *selector; /* or NULL */
	struct planner *planner;   /* or NULL */
	struct outlook *outlook;   /* of the open excerpt, or NULL */
	uint64_t map_generation;
	GPtrArray *workers;
	bool in_step;	 /* a piece is joined only when all before it has been committed */
	bool parallel;	 /* several workers run */
	bool postpones;	 /* the only worker lets its queue grow from piece to piece */
	bool previewing; /* see stream_preview() */
	uint64_t previewed;

	struct turns turns;
	GAsyncQueue *texts; /* spare buffers for results */
	struct tally tally;
	struct mark_clock clock;
	struct functions functions;
	struct code_exchange exchange;
	struct chain chain;
	atomic_ullong committed_epoch;
};

static inline struct pipeline_worker *worker_of(struct worker *worker)
{
	return container_of(worker, struct pipeline_worker, worker);
}

static inline struct place_in_stream stream_place(const struct stream *stream)
{
	return (struct place_in_stream){ stream->source, stream->window,
					 symbols_epoch(stream->symbols), stream->task };
}

/* With a limit it is `in_step`, so no other thread is counting. */
static inline int pipeline_status(const struct pipeline *pipeline)
{
	return ledger_status(&pipeline->chain.ledger);
}

/* pipeline.c */
void pipeline_set_map(struct pipeline *pipeline, const struct htmtap_map *map);

/* pieces.c */
struct pipeline_worker *pipeline_worker(struct pipeline *pipeline, unsigned int index);
void pipeline_worker_free(void *data);
int pipeline_read(struct stream *stream, struct pieces *pieces);

/* work.c */
/* Queues @item at the stream's place. Where nothing is gained by that, it runs at once. */
void work_add(struct pipeline_worker *worker, struct work_item *item);
/* Runs the next item, which there is. */
void work_step(struct pipeline_worker *worker);
void work_run(struct pipeline_worker *worker);
/* Runs the queue, and waits until all so far has been committed. */
void work_settle(struct pipeline_worker *worker);
/* @first_seq is as for excerpt.read(). */
void work_read_segment(struct pipeline_worker *worker, const struct work_item *item,
		       uint64_t first_seq);
int work_report(struct worker *base, const struct damage *damage, uint64_t lost);
void work_make_room(struct worker *base);

/* look_back.c */
/* Whether look_back() can leave anything out for this stream */
bool look_back_helps(const struct pipeline *pipeline);
/* Sets outlook.left_out for the excerpts in the queue that need no reading. */
void look_back(struct pipeline_worker *worker);

/* prepare.c */
int prepare_deliver(struct worker *base, const struct traced *traced);

/* commit.c */
void commit_init(struct pipeline *pipeline);
void commit_release(struct pipeline *pipeline);
/* These commit at once if the worker's turn is due, and queue a result otherwise. */
void commit_counts(struct pipeline_worker *worker, struct record_counts counts);
void commit_event(struct pipeline_worker *worker, const struct event *event);
/* Gives @batch to the early consumers too. It has so many @records, selected or not. */
void commit_batch(struct pipeline_worker *worker, struct batch *batch, unsigned int records);
/* These enclose the results of a piece. @turn is NULL unless several workers run. */
void commit_begin(struct pipeline_worker *worker, struct turn *turn);
void commit_close(struct pipeline_worker *worker);
void commit_free_spent(struct pipeline_worker *worker);
/* Returns once all that @worker has given has been committed. */
void commit_wait(struct pipeline_worker *worker);
int pipeline_idle(struct stream *stream);

#endif
