/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the stream ends. */
#ifndef STREAM_SINK_H
#define STREAM_SINK_H

#include "stream/batch.h"
#include "stream/stream.h"

/* The pipeline skips work that nobody will look at. */
#define NEED_SYM (1U << 0) /* sym, symoff, dso */
#define NEED_SRCLINE (1U << 1)
#define NEED_ADDR_SYM (1U << 2)
#define NEED_ADDR_TYPE (1U << 3)
#define NEED_OWNER (1U << 4) /* addr_owner, addr_node */
#define NEED_DATA_NAMES (NEED_ADDR_SYM | NEED_ADDR_TYPE | NEED_OWNER)
#define NEED_NAMES (NEED_SYM | NEED_SRCLINE | NEED_DATA_NAMES)
#define NEED_RAW (1U << 5) /* raw windows as they are; other sinks get them decoded */
#define NEED_ASM (1U << 6)
#define NEED_CORES (1U << 7)	   /* it compares cores, so an input of one is refused */
#define NEED_CALLS (1U << 8)	   /* consumer.call() */
#define NEED_NAMED_CALLS (1U << 9) /* the same, but not where the input has no names at all */
#define NEED_FRAMES (1U << 10)	   /* batch.frames, which makes every consumer ordered */
#define NEED_INLINED (1U << 11)	   /* `inlined` where DWARF is at hand; NEED_SRCLINE includes it */
#define NEED_TIME (1U << 12)	   /* the end of batch.span is known, and the cores come merged */
#define NEED_VALUES (1U << 13)	   /* batch.values have their numbers, and the cores come merged */
#define NEED_HEAP (1U << 14)	   /* and their blocks, and batch.heap_events; with NEED_FRAMES */
#define NEED_CATALOG (1U << 15)	   /* consumer.catalog */
#define NEED_NODES (1U << 16)	   /* frame.node */
#define NEED_OWN_LINE (1U << 17)   /* it goes with NEED_SRCLINE */
#define NEED_PROGRAMS (1U << 18)   /* run.program; values, the heap and the catalog include it */
#define NEED_FOOTPRINTS (1U << 19) /* run.footprint */
#define NEED_JOINTS (1U << 20)	   /* see() without values, and the cores come merged */
#define NEED_STACKS (NEED_CALLS | NEED_NAMED_CALLS | NEED_FRAMES)
/* What these get depends on all records before, selected or not. */
#define NEED_PAST (NEED_STACKS | NEED_VALUES)

struct catalog;
struct register_values;
struct wait;

/*
 * Takes batches: an analysis, or a printer. Embed it, and leave NULL what is of no use.
 *
 * Each worker has a state, which gets the batches that this worker has made. The workers call at
 * the same time, unless the consumer is `ordered` or the selection needs the stream's order.
 *
 * In that order the dumps of a window come one after the other. But with NEED_FRAMES, NEED_TIME or
 * --last they are merged by time: all begin, and then their batches and events take turns.
 */
struct consumer {
	unsigned int needs;
	bool ordered;		   /* all calls come one at a time, in the order of the stream */
	bool code_only;		   /* it looks at no data address, and at no mark's payload */
	bool only_counts;	   /* nor at a position, and it heeds batch.repeats */
	bool by_line;		   /* it only counts accesses by line, and heeds batch.describer */
	unsigned int most_records; /* selected in the next batch, or 0 for any number */

	void *(*state_new)(struct consumer *consumer);
	void (*state_free)(void *state);
	/* Some record is selected. Unless this returns 0, the batch does not count as delivered. */
	int (*batch)(struct consumer *consumer, void *state, const struct batch *batch);
	/* It may come for all states before merge() does, so that those can share their work. */
	void (*gather)(struct consumer *consumer, void *state);
	/* Adds what @state has counted to the result. It comes for each before the sink's end. */
	void (*merge)(struct consumer *consumer, void *state);
	/* A call with delivered records has its final cost. These come one at a time, in order. */
	void (*call)(struct consumer *consumer, const struct frame *frame);
	/* With stacks: a thread has a CPU again. These come one at a time, in order. */
	void (*wait)(struct consumer *consumer, const struct wait *wait);
	/* For an ordered consumer: a dump has ended, or records are missing here. */
	void (*cut)(struct consumer *consumer);
	/* With NEED_VALUES or NEED_JOINTS, for one: gets every batch, before any is held back. */
	void (*see)(struct consumer *consumer, const struct batch *batch,
		    const struct register_values *registers);
	struct model *model;
	/* The pipeline sets it, for NEED_CATALOG. It reads the stream again while the sink
	 * finishes. */
	struct catalog *catalog;
};

/*
 * Judges every record of a core in order, selected or not, and one dump after the other. Embed it.
 * An ordered consumer finds what it has said in record_verdict().
 */
struct model {
	/* Returns true if it will change a verdict of this batch once it has seen more. */
	bool (*observe)(struct model *model, const struct batch *batch);
	/* A dump has ended, or records are missing here. */
	void (*cut)(struct model *model);
	/* If not NULL: settles the verdicts that observe() has left open. */
	void (*settle)(struct model *model);
};

/* What a consumer has made of a batch, for its sink to take in the stream's order. Embed it. */
struct product {
	size_t size; /* in bytes */
	void (*free)(struct product *product);
};

#define MAX_CONSUMERS 8

struct stream;

/* Embed it, and leave NULL what is of no interest. Its own calls come one at a time, in order. */
struct sink {
	unsigned int needs;
	/* It shows windows, gaps and the summary itself, so standard error need not. */
	bool reports;
	/* Its output is read as it comes, so Ctrl-C should not wait for a long dump. */
	bool interactive;
	/* It may stop the stream, or merge the states, so no worker runs ahead of it. */
	bool in_step;
	bool for_people; /* positions are as short as they can be */
	bool by_core; /* it needs one dump after the other, also where the selection merges them */
	struct consumer *consumers[MAX_CONSUMERS];
	unsigned int consumer_count;
	struct model *model; /* of one of those, or NULL */
	/* What the consumers write to batch->out arrives here, in the order of the stream. */
	struct out *out;
	unsigned int threads; /* the pipeline sets it: how many finish() may use */

	int (*event)(struct sink *sink, const struct event *event);
	/* Takes @product over. Unless this returns 0, its batch does not count as delivered. */
	int (*take)(struct sink *sink, struct product *product);
	/* Before the input waits, before a message, and at least every 100 ms when live. */
	int (*idle)(struct sink *sink, struct stream *stream);
	/* Once, at the end; also after a failure, unless nothing had come yet. */
	int (*finish)(struct sink *sink, const struct summary *summary);
	/* After that, for a sink that repeats the @warnings of the whole run. NULL ends them. */
	int (*conclude)(struct sink *sink, const struct stream *stream,
			const char *const *warnings);
};

/* For one consumer, once for each batch. It returns what that is to return. */
static inline int sink_give(struct sink *sink, const struct batch *batch, struct product *product)
{
	if (!batch->product)
		return sink->take(sink, product);
	*batch->product = product;
	return 0;
}

/* The consumer that has see(), or NULL */
static inline struct consumer *sink_seer(const struct sink *sink)
{
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->see)
			return sink->consumers[i];
	return NULL;
}

static inline void sink_add(struct sink *sink, struct consumer *consumer)
{
	g_assert(sink->consumer_count < MAX_CONSUMERS);
	sink->consumers[sink->consumer_count++] = consumer;
	sink->needs |= consumer->needs;
	if (sink->needs & NEED_HEAP)
		sink->needs |= NEED_SRCLINE | NEED_FRAMES;
	if (sink->needs & (NEED_VALUES | NEED_HEAP))
		sink->needs |= NEED_SYM;
	if (sink->needs & (NEED_VALUES | NEED_HEAP | NEED_CATALOG))
		sink->needs |= NEED_PROGRAMS;
	if (consumer->model) {
		g_assert(!sink->model);
		sink->model = consumer->model;
	}
}

#endif
