/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One worker's dictionary of a recording. It reads a chunk's descriptions only when they are asked
 * for. */
#ifndef FORMATS_RECORDING_CODE_READER_H
#define FORMATS_RECORDING_CODE_READER_H

#include "formats/recording/chunk_content.h"
#include "formats/recording/stored_site.h"

/* A new run has its sites from a few blocks, and mostly from those that the last runs had. */
#define RECENT_BLOCKS 64

/* The sites of a block, as far as they have been read */
struct site_block {
	uint32_t number_plus_one;
	unsigned int read;
	struct wire rest;
	struct stored_site sites[1 + BLOCK_SITES]; /* the first is all zeros */
};

struct code_reader {
	struct dictionary dictionary;
	uint32_t input;		/* from 1 up, the same for all readers of one recording */
	uint64_t number;	/* the recording's, of that dictionary */
	unsigned int needs;	/* names that nothing needs are left out */
	struct known_run *runs; /* by number */
	uint32_t run_capacity;

	/* Of the chunk */
	struct chunk_content *content;
	bool has_strings; /* they are unpacked */
	bool has_sites;
	GArray *strings;
	GArray *blocks; /* a struct wire for each */
	GArray *names;
	uint32_t *numbers; /* of the sites, by place */
	uint32_t site_count;
	uint32_t number_capacity;
	struct site_block *recent;
};

void code_reader_init(struct code_reader *reader, struct chunk_content *content, uint32_t input);
void code_reader_release(struct code_reader *reader);

/*
 * Begins the chunk that the content has been opened for, of dictionary @number, and defines its
 * runs in @columns. False if they make no sense.
 */
bool code_reader_begin(struct code_reader *reader, uint64_t number, struct column_reader *columns);
/* Gives @columns the chunk's names of data too. */
bool code_reader_name_data(struct code_reader *reader, struct column_reader *columns);

#endif
