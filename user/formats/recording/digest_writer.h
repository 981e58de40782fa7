/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes each chunk's digest, which is its entry of the recording's index. */
#ifndef FORMATS_RECORDING_DIGEST_WRITER_H
#define FORMATS_RECORDING_DIGEST_WRITER_H

#include "base/out.h"
#include "stream/batch.h"
#include "stream/stream.h"

/* What a digest needs of a run, in few bytes */
struct run_digest {
	const uint32_t *reaches; /* for each of its addresses */
	/* Of the file of its first access */
	const char *dso;
	uint64_t bias;
	uint32_t lp;
	uint8_t mode;
};

struct digest_writer;

struct digest_writer *digest_writer_new(void);
void digest_writer_free(struct digest_writer *writer);

/* Pages tell the build ids of their files. */
void digest_writer_see_page(struct digest_writer *writer, const struct page *page);
/* The number of the code that @site is part of, in all digests */
uint32_t digest_writer_code(struct digest_writer *writer, const struct site *site);
/* @reaches has room for the addresses of these @sites. */
void run_digest_init(struct run_digest *run, uint32_t *reaches, const struct site *const *sites,
		     unsigned int length);

/* These add to the chunk's digest. */
void digest_writer_add_code(struct digest_writer *writer, uint32_t code);
void digest_writer_add_batch(struct digest_writer *writer, const struct batch *batch);
/* Of that batch: @count addresses from index @data on. @site is one of the run's. */
void digest_writer_add_accesses(struct digest_writer *writer, const struct run_digest *run,
				const struct site *site, const struct batch *batch,
				unsigned int data, unsigned int count);

/* No less than digest_writer_end() would write now */
size_t digest_writer_bound(const struct digest_writer *writer);
/* Appends the digest to @out, and begins the next. */
void digest_writer_end(struct digest_writer *writer, struct out *out);

#endif
