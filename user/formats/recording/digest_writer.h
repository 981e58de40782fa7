/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a chunk's digest, which is its entry of the recording's index. */
#ifndef FORMATS_RECORDING_DIGEST_WRITER_H
#define FORMATS_RECORDING_DIGEST_WRITER_H

#include "formats/recording/compact.h"

/* The code and the variables that the digests of a file have defined so far */
struct digest_numbers {
	struct counts code;
	struct counts variables;
};

void digest_numbers_init(struct digest_numbers *numbers);
void digest_numbers_release(struct digest_numbers *numbers);

struct digest_writer;

/* It points into the code table of its batches. */
struct digest_writer *digest_writer_new(void);
/* @writer may be NULL. */
void digest_writer_free(struct digest_writer *writer);

/* @build_ids has those of files, by path. The next four calls are for this batch. */
void digest_writer_add_batch(struct digest_writer *writer, const struct compact *compact,
			     GHashTable *build_ids);
/* The code that @site is part of has run. */
void digest_writer_add_code(struct digest_writer *writer, const struct written_site *site);
/* @run has the chunk's next place, and its next slots. */
void digest_writer_define(struct digest_writer *writer, const struct written_run *run);
void digest_writer_add_visits(struct digest_writer *writer, const uint32_t *places,
			      unsigned int count);
/* Those of these visits */
void digest_writer_add_accesses(struct digest_writer *writer,
				const struct column_accesses *accesses, const uint32_t *slots);

/* No less than digest_writer_put() would write now */
size_t digest_writer_bound(const struct digest_writer *writer);
/* Nothing more is added. */
void digest_writer_seal(struct digest_writer *writer);
/* Appends the sealed digest to @out. The digests of a file come here in their order. */
void digest_writer_put(struct digest_writer *writer, struct digest_numbers *numbers,
		       struct out *out);

#endif
