/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbers a recording's sites and runs, and describes in each chunk those that it uses. So a chunk
 * needs no other, and a reader that knows a number need not look at its description again.
 */
#ifndef FORMATS_RECORDING_CODE_WRITER_H
#define FORMATS_RECORDING_CODE_WRITER_H

#include "formats/recording/digest_writer.h"
#include "formats/recording/item.h"
#include "formats/recording/stored_site.h"
#include "stream/memo.h"

/* Selected records of a run that follow each other */
struct written_run {
	uint64_t chunk; /* the last that has used it, plus 1 */
	uint32_t place; /* its number in that chunk's columns */
	uint32_t number;
	uint8_t length;
	uint8_t accesses;
	struct run_digest digest;
	struct written_site *sites[];
};

struct code_writer {
	struct column_writer *columns;
	struct digest_writer *digest;
	uint64_t dictionary;
	GHashTable *sites;
	GHashTable *runs;

	/* Of the chunk */
	uint64_t chunk;
	struct out *parts[PART_COLUMNS]; /* from PART_STRINGS on */
	GHashTable *strings;		 /* their indexes, plus 1 */
	uint32_t site_count;
	size_t block_start;
	struct stored_site last_site;
	const char *last_strings[SITE_STRINGS];
	uint32_t last_place;
	uint32_t last_number;
};

/* What one worker's runs and sites have become */
struct code_memo {
	uint64_t dictionary;
	bool named;
	struct memo runs; /* where all of a run is selected */
	struct memo sites;
};

struct code_writer *code_writer_new(struct column_writer *columns, struct digest_writer *digest);
void code_writer_free(struct code_writer *writer);
/* Whether the chunk is sure to have room for the runs of another batch */
bool code_writer_has_room(const struct code_writer *writer);
/* Completes the chunk's parts. */
void code_writer_end(struct code_writer *writer);
/* Empties them, for the next chunk. */
void code_writer_reset(struct code_writer *writer);

struct code_memo *code_memo_new(void);
void code_memo_free(void *memo);
/* Before each batch, and after each new chunk */
void code_memo_enter(struct code_memo *memo, const struct code_writer *writer,
		     const struct batch *batch);

/* The run that all of @visit has become, or NULL */
static inline struct written_run *code_memo_has(const struct code_memo *memo,
						const struct visit *visit)
{
	if (visit->mask != run_all(visit->run))
		return NULL;
	return (struct written_run *)(uintptr_t)memo_get(&memo->runs, visit->run->number);
}

/* The run of the @length sites of @run from @first on */
struct written_run *code_writer_find(struct code_writer *writer, struct code_memo *memo,
				     const struct run *run, unsigned int first,
				     unsigned int length);
/* For code_writer_place() */
void code_writer_describe(struct code_writer *writer, struct written_run *run);

/* Its number in the chunk's columns */
static inline uint32_t code_writer_place(struct code_writer *writer, struct written_run *run)
{
	if (htmtap_unlikely(run->chunk != writer->chunk + 1))
		code_writer_describe(writer, run);
	return run->place;
}

#endif
