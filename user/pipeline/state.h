/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inside of the pipeline.
 *
 * A piece of the input passes two gates, each in the order of the stream. At the first, its source
 * joins it to the stream, which queues work. Its worker then does that alongside other workers,
 * which gives results. At the second gate, the results are committed to the sink and the summary.
 *
 *	pipeline.c	the calls of a source
 *	work.c		from work to results
 *	commit.c	from results to the sink
 *	pieces.c	the workers and the gates
 */
#ifndef PIPELINE_STATE_H
#define PIPELINE_STATE_H

#include "base/out.h"
#include "base/threads.h"
#include "pipeline/consumers.h"
#include "pipeline/hold.h"
#include "pipeline/pipeline.h"
#include "pipeline/probes.h"
#include "pipeline/stacks.h"
#include "pipeline/stages.h"
#include "pipeline/tally.h"

/* Where in the stream an item stands */
struct position {
	const char *source;
	unsigned int window;
	uint64_t epoch; /* of the pages */
	const struct task *task;
};

static inline struct position stream_position(const struct stream *stream)
{
	return (struct position){ stream->source, stream->window, symbols_epoch(stream->symbols),
				  stream->task };
}

/* What became of some records */
struct record_counts {
	uint64_t delivered;
	uint64_t untranslated;
	uint64_t filtered;
	uint64_t rejected;
	uint64_t lost;
};

struct result {
	bool is_event;
	struct event event; /* it owns the reason of a damage */
	struct record_counts counts;
	size_t text_end;  /* in the worker's text */
	int status;	  /* of the consumers */
	size_t stretches; /* the next so many of the worker's */
};

enum work_kind {
	WORK_RESULT,
	WORK_BATCH,
	WORK_DEFERRED,
};

struct work_item {
	enum work_kind kind;
	struct position position;
	union {
		struct result result;
		struct batch batch;
		struct {
			deferred_fn *function;
			void *context;
			struct bytes bytes;
		} deferred;
	};
};

struct pipeline_worker {
	struct worker worker;
	struct pipeline *pipeline;
	struct stages stages;
	void *states[MAX_CONSUMERS];

	uint64_t piece;
	GArray *queue;
	bool running;		  /* its queue */
	struct position position; /* of the item that runs, or else of the stream */
	GArray *results;
	struct out *text;	    /* of those results */
	struct stretches stretches; /* likewise */
};

struct pipeline {
	struct stream stream;
	struct pipeline_options options;
	struct sink *sink;
	struct probes *probes;	   /* or NULL */
	struct selector *selector; /* or NULL */
	struct hold *hold;	   /* or NULL */
	struct tally tally;
	struct stacks *stacks; /* NULL unless they are needed */
	bool ordered;
	unsigned int most_records; /* in a consumer's batch */
	uint64_t map_generation;
	GPtrArray *workers;

	bool parallel; /* several workers run */
	struct sequencer commit_gate;
	atomic_ullong committed_epoch;
	atomic_int sink_status; /* not 0 once the sink wants no more */
};

static inline struct pipeline_worker *worker_of(struct worker *worker)
{
	return container_of(worker, struct pipeline_worker, worker);
}

/* pieces.c */
struct pipeline_worker *pipeline_worker(struct pipeline *pipeline, unsigned int index);
void pipeline_worker_free(void *data);
int pipeline_read(struct stream *stream, struct pieces *pieces);

/* work.c */
/* Queues @item at the stream's position. Where nothing is gained by that, it runs at once. */
void work_add(struct pipeline_worker *worker, struct work_item *item);
/* Runs the queue and commits the results, which waits for the pieces before. */
void work_settle(struct pipeline_worker *worker);
void work_merge(struct pipeline_worker *worker);
void work_clear_sites(struct pipeline_worker *worker);
int work_deliver(struct worker *base, const struct batch *batch);
int work_report(struct worker *base, const struct damage *damage);
void work_make_room(struct worker *base);
void work_drop_sites(struct worker *base);

/* commit.c */
/* 0 to go on; STOP also once -n is reached. */
int pipeline_status(const struct pipeline *pipeline);
/* How many more records -n allows. With a limit, all results so far have been committed. */
uint64_t pipeline_allowance(const struct pipeline *pipeline);
/* A failure outweighs a STOP. */
void pipeline_note_status(struct pipeline *pipeline, int status);
void commit_to_sink(struct pipeline *pipeline, const struct event *event);
void commit_counts(struct pipeline *pipeline, const struct record_counts *counts);
int pipeline_idle(struct stream *stream);
/* Whether the pieces before @worker's have been committed */
bool commit_is_open(struct pipeline_worker *worker);
void commit_add(struct pipeline_worker *worker, const struct result *result);
/* Waits until it is open. */
void commit_all(struct pipeline_worker *worker);

#endif
