/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The outer layer of a recording: checksummed chunks, each of which can be found on its own. */
#ifndef FORMATS_RECORDING_CHUNK_H
#define FORMATS_RECORDING_CHUNK_H

#include <zstd.h>

#include "base/out.h"
#include "base/reader.h"

#define RECORDING_VERSION 3
#define CHUNK_HEADER_SIZE 24
/* Of one frame */
#define CHUNK_MAX_CONTENT ((size_t)16 << 20)
/* Of a chunk with so much content in all of its frames */
#define CHUNK_BOUND(content_size) (CHUNK_HEADER_SIZE + 256 + ZSTD_COMPRESSBOUND(content_size))

/* Appends a frame of @content to @out, and returns its size; or -1. No content needs no frame. */
ssize_t frame_pack(ZSTD_CCtx *zstd, struct out *content, bool checksum, struct out *out);
bool frame_has_checksum(const uint8_t *frame, size_t size);
/* Appends a chunk of these frames to @out, and returns its size. */
size_t chunk_write(struct out *out, struct out *items, struct out *parts);

/* Whether a file that begins so is made of chunks. */
bool chunk_probe(const uint8_t *head, size_t size);

/* Whether a chunk begins within one chunk's size, as it does in a recording that lacks its head. */
bool chunk_lies_ahead(struct reader *reader);

/* From version 3 on, the frames that follow that of the items */
struct chunk_parts {
	uint64_t offset; /* in the input */
	uint32_t size;
	uint32_t crc;
	GBytes *bytes; /* NULL if the input is a plain file, in which they stay */
};

struct chunk {
	unsigned int version;
	uint64_t offset; /* of its header in the input */
	uint64_t end;
	struct chunk_parts parts;
	GByteArray *packed; /* its items */
	ZSTD_DCtx *unpacker;
	uint8_t *content;
	size_t size; /* 0 until they are unpacked, and if they are damaged */
};

void chunk_init(struct chunk *chunk);
void chunk_release(struct chunk *chunk);

/*
 * Reads what may be the next chunk, past anything that is none. Returns 0, STOP at the end, or -1.
 * Unless @at_once, it waits for a few bytes more, and may leave the unpacking to chunk_unpack().
 */
int chunk_take(struct chunk *chunk, struct reader *reader, bool at_once);
/* False if it is damaged. */
bool chunk_unpack(struct chunk *chunk);

/* Reads the first @size bytes of @parts; false if it cannot. Any thread may ask. */
bool chunk_parts_read(const struct chunk_parts *parts, const struct reader *reader, size_t size,
		      GByteArray *into);
/* Reads all of them; false if they are damaged too. */
bool chunk_parts_check(const struct chunk_parts *parts, const struct reader *reader,
		       GByteArray *into);

/* The version of the first chunk, or 0 if the input begins with none */
unsigned int chunk_peek_version(struct reader *reader);
/* Unpacks the last chunk of a plain file, if it is short. False if there is none such. */
bool chunk_take_last(struct chunk *chunk, const struct reader *reader);

#endif
