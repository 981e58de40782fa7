/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What every source, live or a file, writes its stream to. The pipeline implements it. Each call
 * returns 0, STOP or -1, and after anything but 0 the source ends.
 */
#ifndef STREAM_SOURCE_H
#define STREAM_SOURCE_H

#include "stream/digest.h"
#include "stream/selection.h"
#include "stream/sink.h"
#include "stream/worker.h"

struct stream_ops;
struct symbols;

/* What a stream looks at of data addresses, but to count the untranslated ones */
enum data_use {
	DATA_WHOLE,
	DATA_LINES,	/* all of them, but they need no describing beforehand */
	DATA_EFFECTIVE, /* for the stacks */
	DATA_UNUSED,
};

struct stream {
	const struct stream_ops *ops;
	unsigned int needs; /* the sink's */
	bool interactive;   /* likewise */
	enum data_use data_use;
	bool only_counts; /* order is unused too, so a source may sum up the visits of each run */
	bool takes_all;	  /* every record is delivered, so a source may count the untranslated */
	bool is_short;	  /* all of it may wait in memory */
	const struct selection *selection;
	struct htmtap_filter source_filter; /* the part of it that BPF may apply */
	struct symbols *symbols;
	/* At the end: the user has been told of a name in the selection that leaves no record. */
	bool has_unmatched;
	bool has_map;	 /* before a source starts, that means --map */
	bool bare_metal; /* the last dump was from a machine without partitions, so it has no map */
	struct htmtap_map map;
	struct position_form form; /* as far as the source knows it beforehand */
	const char *source;	   /* of the window last begun */
	unsigned int window;
	const struct task *task; /* of the last switch, while that holds */
	uint32_t own_lp;	 /* the partition that has the tasks, or HTMTAP_NO_LP if unknown */
	struct worker *worker;	 /* the one whose turn it is: these calls are made on its thread */
	size_t piece_bytes;	 /* the most of a dump that a worker takes at a time */
	struct summary summary;	 /* each batch writes it, so it lies apart from what each reads */
};

/*
 * An input that several workers read at once. Embed it. Each worker has one job, and takes piece
 * after piece through these calls.
 */
struct pieces {
	uint64_t most; /* of workers that are of any use */
	bool revisits; /* its excerpts can be read later, and more than once */
	void *(*job_new)(struct pieces *pieces);
	void (*job_free)(void *job);
	/* One at a time, in order. False at the end. */
	bool (*take)(struct pieces *pieces, void *job);
	/*
	 * At the same time as others, so it does not call the stream. With one worker, it is
	 * @alone.
	 */
	void (*prepare)(struct pieces *pieces, void *job, struct worker *worker, bool alone);
	/*
	 * One at a time, in order: writes the piece to the stream. What takes long is only queued,
	 * and the worker goes through that while the next one joins.
	 */
	int (*join)(struct pieces *pieces, void *job);
	/*
	 * NULL but for a live source: returns once the next take() is that of the @worker with this
	 * number. Only take() ends such an input; an interrupt or a status does not.
	 */
	void (*await)(struct pieces *pieces, unsigned int worker);
	/* With that: whether it would return at once */
	bool (*is_due)(struct pieces *pieces, unsigned int worker);
};

/* It may deliver batches and report damage, through @worker alone. */
typedef void deferred_fn(struct worker *worker, void *context, struct bytes bytes);

/*
 * Records that a source can leave unread, since it has a digest of them. Events cut them into
 * segments. Embed it.
 */
struct excerpt {
	/* Sets the DIGEST_* @parts. It lasts until the next call. NULL if it is damaged. */
	const struct digest *(*digest)(struct excerpt *excerpt, unsigned int parts);
	/*
	 * As a deferred_fn, on the worker that has joined it. It accounts for what it cannot read.
	 * It leaves out the first batches as long as they end before @first_seq.
	 */
	void (*read)(struct excerpt *excerpt, unsigned int segment, uint64_t first_seq,
		     struct worker *worker);
	void (*free)(struct excerpt *excerpt);
};

struct segment {
	unsigned int index; /* in its excerpt */
	uint64_t records;
	struct htmtap_span seqs;
};

struct stream_ops {
	int (*event)(struct stream *stream, const struct event *event);
	int (*queue)(struct stream *stream, const struct htmtap_visits *visits);
	int (*defer)(struct stream *stream, deferred_fn *function, void *context,
		     struct bytes bytes);
	void (*open)(struct stream *stream, struct excerpt *excerpt);
	int (*segment)(struct stream *stream, struct segment segment);
	void (*close)(struct stream *stream);
	int (*settle)(struct stream *stream);
	uint64_t (*preview)(struct stream *stream, bool on);
	void (*account)(struct stream *stream, uint64_t filtered, uint64_t rejected, uint64_t lost);
	int (*read)(struct stream *stream, struct pieces *pieces);
	void (*merge)(struct stream *stream);
	int (*deliver)(struct worker *worker, const struct traced *traced);
	int (*report)(struct worker *worker, const struct damage *damage, uint64_t lost);
	void (*make_room)(struct worker *worker);
	int (*idle)(struct stream *stream);
	int (*queue_idle)(struct stream *stream);
};

/* A source that stops early still sends the END of its window. */
static inline int stream_event(struct stream *stream, const struct event *event)
{
	return stream->ops->event(stream, event);
}

/* Records of the window last begun, without names, in stream->worker's table and kept columns */
static inline int stream_queue(struct stream *stream, const struct htmtap_visits *visits)
{
	return stream->ops->queue(stream, visits);
}

/* Takes @excerpt over. Its segments follow, each at its place between the events. */
static inline void stream_open_excerpt(struct stream *stream, struct excerpt *excerpt)
{
	stream->ops->open(stream, excerpt);
}

static inline int stream_segment(struct stream *stream, struct segment segment)
{
	return stream->ops->segment(stream, segment);
}

static inline void stream_close_excerpt(struct stream *stream)
{
	stream->ops->close(stream);
}

/*
 * Has @function called at this place in the stream. @bytes must last until the piece ends. It may
 * reuse the sites and columns, so call stream_settle() before making batches to queue behind it.
 */
static inline int stream_defer(struct stream *stream, deferred_fn *function, void *context,
			       struct bytes bytes)
{
	return stream->ops->defer(stream, function, context, bytes);
}

/* Returns once all that came before has reached the sink and the summary. */
static inline int stream_settle(struct stream *stream)
{
	return stream->ops->settle(stream);
}

/*
 * While this is on, the records that the selection keeps before --last are only counted, and no
 * event but MAP goes further than the symbols. Returns the count since the last call. It is for a
 * stream with --last, whose selection needs no stacks, model, landmark or position.
 */
static inline uint64_t stream_preview(struct stream *stream, bool on)
{
	return stream->ops->preview(stream, on);
}

/* Records, at once: inside a deferred call, or after stream_settle(). It changes their columns. */
static inline int worker_deliver(struct worker *worker, const struct traced *traced)
{
	return worker->stream->ops->deliver(worker, traced);
}

/* Likewise, @damage and the records that are @lost. Without a reason there is no damage event. */
static inline int worker_report(struct worker *worker, const struct damage *damage, uint64_t lost)
{
	return worker->stream->ops->report(worker, damage, lost);
}

/* If there is no room for a batch: delivers what is queued, and frees columns and sites. */
static inline void worker_make_room(struct worker *worker)
{
	if (!worker_has_room(worker))
		worker->stream->ops->make_room(worker);
}

/* For sources that have few records, or no sites to speak of. @names may be NULL. */
int stream_records(struct stream *stream, const struct htmtap_record *records,
		   const struct code_names *names, unsigned int count);

/* Not from within a piece. */
static inline int stream_read(struct stream *stream, struct pieces *pieces)
{
	return stream->ops->read(stream, pieces);
}

/* For the idle() of a sink that is `in_step`: merges the states of all workers. */
static inline void stream_merge(struct stream *stream)
{
	stream->ops->merge(stream);
}

/* Call it before waiting for input. */
static inline int stream_idle(struct stream *stream)
{
	return stream->ops->idle(stream);
}

/* For an input that goes on: has the same done once all before has reached the sink. */
static inline int stream_queue_idle(struct stream *stream)
{
	return stream->ops->queue_idle(stream);
}

/* Adds records that were decoded but never came here. */
void stream_account(struct stream *stream, uint64_t filtered, uint64_t lost);
/* Adds records that the filter removed before they came here. */
void stream_rejected(struct stream *stream, uint64_t count);

/* These events belong to the window last begun. @size is 0 if unknown. */
int stream_damage(struct stream *stream, uint64_t offset, uint64_t size, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
int stream_gap(struct stream *stream, struct gap gap);

/* Parses the hypervisor's map blocks, and sends the MAP event. @name is for messages. */
int stream_map(struct stream *stream, const char *name, const void *blocks, size_t size);

/* The partition that --lp selects, or HTMTAP_NO_LP */
uint32_t stream_lp(const struct stream *stream);

#endif
