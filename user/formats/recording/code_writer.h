/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Describes in each chunk the sites and runs that it uses. So a chunk needs no other, and a reader
 * that knows a number need not look at its description again.
 */
#ifndef FORMATS_RECORDING_CODE_WRITER_H
#define FORMATS_RECORDING_CODE_WRITER_H

#include "formats/recording/digest_writer.h"
#include "formats/recording/item.h"

/* By number: 1 more than the place in the chunk, or 0 */
struct places {
	uint32_t *all;
	uint32_t capacity;
	uint32_t end; /* all from here on are 0 */
};

struct code_writer {
	struct column_writer *columns;
	struct digest_writer *digest;	 /* the caller sets it for each chunk */
	struct out *parts[PART_COLUMNS]; /* from PART_STRINGS on */
	struct out *numbers;		 /* PART_NUMBERS */
	struct places runs;
	struct places sites;
	GHashTable *strings; /* their indexes, plus 1 */
	uint32_t site_count;
	size_t block_start;
	struct stored_site stored[2];		/* the last site, and room for the next */
	const struct written_site *last_site;	/* or NULL */
	const char *last_strings[SITE_STRINGS]; /* of that */
	uint32_t codes[SITE_STRINGS];		/* of those */
	/* The last sites have numbers in a row, which is not written yet. */
	uint32_t row_start;
	uint32_t row_length;
	uint32_t last_row_end;
	uint32_t last_place;
	uint32_t last_number; /* of a run */
};

struct code_writer *code_writer_new(struct column_writer *columns);
void code_writer_free(struct code_writer *writer);
/* Whether the chunk is sure to have room for the runs of another batch */
bool code_writer_has_room(const struct code_writer *writer);
/* Completes the chunk's parts. */
void code_writer_end(struct code_writer *writer);
/* Empties them, for the next chunk. */
void code_writer_reset(struct code_writer *writer);

/* For code_writer_place() */
uint32_t code_writer_describe(struct code_writer *writer, const struct written_run *run);

HTMTAP_INLINE uint32_t places_get(const struct places *places, uint32_t number)
{
	return htmtap_likely(number < places->end) ? places->all[number] : 0;
}

/* The number in the chunk's columns of @run, which has one in its table */
HTMTAP_INLINE uint32_t code_writer_place(struct code_writer *writer, const struct written_run *run)
{
	uint32_t place = places_get(&writer->runs, run->number_plus_one - 1);

	return htmtap_likely(place) ? place - 1 : code_writer_describe(writer, run);
}

#endif
