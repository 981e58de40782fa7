/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of writing a recording that needs the stream's order: numbers the code, chooses where
 * chunks end, appends them to the file, and keeps that within its limit.
 *
 *	any worker	compact.c	takes what is stored of a batch, and finds its code
 *	in order	writer.c	queues it, with the items before it
 *	any worker	chunk_writer.c	makes a chunk's parts, and compresses them
 *	in order	writer.c	adds the context and the digest
 */
#ifndef FORMATS_RECORDING_WRITER_H
#define FORMATS_RECORDING_WRITER_H

#include "formats/recording/chunk_queue.h"

struct writer {
	const char *path;
	uint64_t max_size;
	uint64_t chunk_records;
	struct context context; /* the caller counts the items that it has added */
	struct event task;	/* the caller's too: the SWITCH that holds, or another event */
	struct chunk_queue *queue;

	/* For the caller to read */
	struct out *out;       /* NULL until the first chunk is written */
	uint64_t size;	       /* of the whole chunks in the file */
	uint64_t records_kept; /* in those */
	int64_t written_at;    /* when the last of them came, by g_get_monotonic_time() */
	bool full;	       /* an item did not fit max_size */

	int status;
	ZSTD_CCtx *zstd;
	struct digest_numbers numbers;
	GRWLock table_lock; /* for those who do not run in order */
	struct code_table *table;
	GHashTable *build_ids; /* by path; inputs share it, so it is replaced and not changed */
	uint64_t next_seq;

	/* Since the last chunk was ended */
	bool is_open;
	uint64_t records_before;
	size_t item_bytes;
	size_t opening_bytes; /* only with a max_size */
	/* Of the next input */
	struct chunk_opening opening;
	struct out *items;
};

/* The last two are 0 for the default. */
void writer_init(struct writer *writer, const char *path, uint64_t max_size,
		 uint64_t chunk_records);
/* Any worker may call it at any time. */
struct compact *writer_compact(struct writer *writer, struct compactor *compactor,
			       const struct batch *batch);

/* Each event comes here before it is added. */
int writer_see_event(struct writer *writer, const struct event *event);
/*
 * Returns 0, STOP or -1. Once the file is full, it takes only the items that end a recording. @body
 * may be called a second time, for a new chunk.
 */
int writer_add(struct writer *writer, enum item_kind kind, item_body_fn *body, const void *data);
/* Likewise. It takes @compact over. */
int writer_add_batch(struct writer *writer, struct compact *compact);
/* So many records are likely to fit; 0 for any number. */
unsigned int writer_most_records(const struct writer *writer);
/* Ends the chunk, and hands all to the kernel. */
int writer_flush(struct writer *writer);
/* Ends the chunk if it has records. */
int writer_end_records(struct writer *writer);
/* Closes the file without another chunk. */
int writer_close(struct writer *writer);
void writer_free(struct writer *writer);

#endif
