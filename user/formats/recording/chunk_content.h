/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of one chunk after another. Each is unpacked only if it is asked for. */
#ifndef FORMATS_RECORDING_CHUNK_CONTENT_H
#define FORMATS_RECORDING_CHUNK_CONTENT_H

#include "formats/recording/chunk.h"
#include "formats/recording/item.h"

struct chunk_content {
	ZSTD_DCtx *zstd;
	GByteArray *packed;	  /* the frames of the chunk that is open */
	size_t ends[CHUNK_PARTS]; /* of each, in that */
	struct unpacked_part {
		uint8_t *bytes; /* COLUMN_SLACK more than its size */
		size_t size;
		size_t capacity;
	} parts[CHUNK_PARTS];
};

void content_init(struct chunk_content *content);
void content_release(struct chunk_content *content);

/* Reads and checks the frames. False if they are damaged. */
bool content_open(struct chunk_content *content, const struct chunk_parts *parts,
		  const struct chunk_columns *columns, const struct reader *reader);
/* The wire is bad if the frame is none that a chunk may have. */
struct wire content_unpack(struct chunk_content *content, enum chunk_part part);
/* Likewise, of any chunk. A digest has a checksum of its own, so no other part is read. */
struct wire content_unpack_digest(struct chunk_content *content, const struct chunk_parts *parts,
				  const struct chunk_columns *columns, const struct reader *reader);

/* A part as it was last unpacked */
static inline struct wire content_wire(const struct chunk_content *content, enum chunk_part part)
{
	const struct unpacked_part *own = &content->parts[part];

	return (struct wire){ own->bytes, own->bytes + own->size };
}

#endif
