/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of one chunk after another. Each is unpacked only if it is asked for. */
#ifndef FORMATS_RECORDING_CHUNK_CONTENT_H
#define FORMATS_RECORDING_CHUNK_CONTENT_H

#include "formats/recording/chunk.h"
#include "formats/recording/item.h"

struct chunk_content {
	ZSTD_DCtx *zstd;
	GByteArray *packed; /* the frames of the chunk that is open */
	bool is_short;	    /* they are fewer bytes than their sizes say */
	struct content_part {
		struct bytes frame;
		size_t offset; /* in the room */
		struct wire unpacked;
	} parts[CHUNK_PARTS];
	uint8_t *room; /* for all parts but the digest, and COLUMN_SLACK more */
	size_t room_size;
	uint8_t *digest;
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
	return content->parts[part].unpacked;
}

#endif
