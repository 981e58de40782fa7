/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the digests of a recording's chunks, in order. A name is only in the first that has it. */
#ifndef FORMATS_RECORDING_DIGEST_READER_H
#define FORMATS_RECORDING_DIGEST_READER_H

#include "formats/recording/wire.h"
#include "stream/digest.h"

struct digest_reader;

struct digest_reader *digest_reader_new(void);
/* Each reference is freed. */
struct digest_reader *digest_reader_ref(struct digest_reader *reader);
void digest_reader_free(struct digest_reader *reader);

/*
 * The DIGEST_* @parts of the next digest, which are the same in each call. NULL if it makes no
 * sense, or has names of a chunk that was lost.
 */
const struct digest *digest_reader_take(struct digest_reader *reader, struct wire wire,
					unsigned int parts);

#endif
