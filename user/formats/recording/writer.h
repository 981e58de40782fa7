/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gathers items and records into chunks, and keeps the file within its limit. */
#ifndef FORMATS_RECORDING_WRITER_H
#define FORMATS_RECORDING_WRITER_H

#include "formats/recording/chunk.h"
#include "formats/recording/code_writer.h"

struct writer {
	const char *path;
	uint64_t max_size;
	uint64_t chunk_records;
	struct context context; /* the caller counts the items that it has added */
	struct event task;	/* the caller's too: the SWITCH that holds, or another event */

	/* For the caller to read */
	struct out *out;       /* NULL until the first chunk is written */
	uint64_t size;	       /* of the whole chunks in the file */
	uint64_t records_kept; /* in those */
	bool full;	       /* an item did not fit max_size */

	int status;
	struct wire wire;
	ZSTD_CCtx *zstd;
	/* The chunk. Its items are those that restate what came before, and then the others. */
	struct out *opening;
	struct out *items;
	struct segment_item segment; /* is added once something else comes */
	uint64_t next_seq;
	bool translated;
	struct digest_writer *digest;
	struct code_writer *code;
	struct column_writer *columns;
};

/* Writes an item's body. It may be called a second time, for a new chunk. */
typedef void item_body_fn(struct writer *writer, const void *data);

/* The last two are 0 for the default. */
void writer_init(struct writer *writer, const char *path, uint64_t max_size,
		 uint64_t chunk_records);
/* Each event comes here before it is added. */
int writer_see_event(struct writer *writer, const struct event *event);
/* Returns 0, STOP or -1. Once the file is full, it takes only the items that end a recording. */
int writer_add(struct writer *writer, enum item_kind kind, item_body_fn *body, const void *data);
/* The same for the selected records of @batch, whose worker has @memo */
int writer_add_batch(struct writer *writer, struct code_memo *memo, const struct batch *batch);
/* So many records are likely to fit; 0 for any number. */
unsigned int writer_most_records(const struct writer *writer);
/* Ends the chunk, and hands it to the kernel. */
int writer_flush(struct writer *writer);
/* The same, if the chunk has records. */
int writer_end_records(struct writer *writer);
/* Closes the file without another chunk. */
int writer_close(struct writer *writer);
void writer_free(struct writer *writer);

#endif
