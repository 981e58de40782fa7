/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes chunks of items and batches. It needs no other chunk, so any worker may run one. */
#ifndef FORMATS_RECORDING_CHUNK_WRITER_H
#define FORMATS_RECORDING_CHUNK_WRITER_H

#include "formats/recording/chunk.h"
#include "formats/recording/code_writer.h"

#define CHUNK_ITEMS ((size_t)4 << 20)
/* No record adds more to a chunk, but for its strings. */
#define RECORD_BYTES 512

/* What a chunk restates of all that came before it */
struct chunk_opening {
	struct context context; /* but for the count of chunks */
	struct event task;	/* the SWITCH that holds, or another event */
	uint64_t next_seq;
};

/* Items, and the batch that follows them. A chunk can begin with any input. */
struct chunk_input {
	struct chunk_opening opening;
	void *items;
	size_t items_size;
	struct compact *compact; /* its runs have numbers; or NULL */
	GHashTable *build_ids;	 /* a reference, with that */
	bool ends_chunk;
};

/* A chunk that lacks only what depends on those before it */
struct sealed_chunk {
	struct chunk_opening opening;
	struct out *items;
	uint64_t records;
	int status;
	/* With records */
	struct code_table *table; /* a reference */
	struct digest_writer *digest;
	struct chunk_columns columns;
	struct out *frames; /* of the parts after the digest */
};

void chunk_input_free(struct chunk_input *input);
void sealed_chunk_free(struct sealed_chunk *chunk);

struct chunk_writer;

/* @path is for messages. */
struct chunk_writer *chunk_writer_new(const char *path);
void chunk_writer_free(struct chunk_writer *writer);

/* Frees @input, and appends to @sealed the chunks that have ended. */
void chunk_writer_add(struct chunk_writer *writer, struct chunk_input *input, GQueue *sealed);
/* Whether the next input would begin another chunk */
bool chunk_writer_is_full(const struct chunk_writer *writer);
/* No less than the open chunk's content, but for its opening */
size_t chunk_writer_content(const struct chunk_writer *writer);

/* Writes an item's body. */
typedef void item_body_fn(struct wire *wire, const void *data);

void item_append(struct out *items, enum item_kind kind, item_body_fn *body, const void *data);
/* As frame_pack(), but it refuses what no reader would take. @path is for that message. */
ssize_t chunk_frame_pack(const char *path, ZSTD_CCtx *zstd, struct out *content, bool checksum,
			 struct out *out);

#endif
