/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The items that a chunk holds, and their layouts. docs/recording.md describes them. */
#ifndef FORMATS_RECORDING_ITEM_H
#define FORMATS_RECORDING_ITEM_H

#include <htmtap/filter.h>

#include "formats/recording/columns.h"

/* These numbers are in the files: never change one. */
enum item_kind {
	ITEM_CONTEXT = 1,
	ITEM_TOTALS = 2,
	ITEM_FINISH = 3,
	ITEM_WRITER = 4,
	ITEM_RECORDS = 5, /* in versions 1 and 2 */
	ITEM_MAP = 6,
	ITEM_READINGS = 7,
	ITEM_ORIGIN = 8,
	ITEM_PAGE = 9,
	ITEM_BEGIN = 10,
	ITEM_RAW = 11,
	ITEM_END = 12,
	ITEM_GAP = 13,
	ITEM_DAMAGE = 14,
	ITEM_COMMAND = 15,
	ITEM_SWITCH = 16,
	ITEM_TRIGGERS = 17,
	ITEM_CHECKSUM = 18,
	ITEM_COLUMNS = 19,
	ITEM_SEGMENT = 20,
	ITEM_TASK = 21,
};

#define ITEM_HEADER_SIZE 5 /* the kind, and the body's size */

/* Opens each chunk. By what came before it, a reader can tell which of its knowledge is stale. */
struct context {
	uint64_t recording; /* random, and the same in all of its chunks */
	uint64_t chunks;
	uint64_t records;
	uint64_t maps;
	uint64_t readings;
	uint64_t pages;
	uint64_t windows; /* BEGIN items */
	bool in_window;
	struct event begin; /* of that window */
};

/* Records that the capture decoded but did not keep, so far */
struct totals {
	uint64_t filtered;
	uint64_t lost;
};

/* How the stream ended. The first release left this item empty. */
struct finish {
	enum early_end early_end;
	uint64_t elapsed_ns;
};

/* Who wrote the file */
struct writer_identity {
	const char *version;
	const char *host;
	const char *command_line;
	bool live; /* it made the capture too, so the origin says all this */
};

/* A map, or a pair of readings, may not fit one chunk. It counts ranges, or bytes of both. */
struct part {
	uint64_t offset;
	uint64_t total;
};

/* The frames that follow a chunk's items, in their order. The columns are those of columns.h. */
enum chunk_part {
	PART_DIGEST,
	PART_STRINGS,
	PART_SITES,
	PART_WORDS,
	PART_RUNS,
	PART_NAMES,
	PART_COLUMNS,
	PART_NUMBERS = PART_COLUMNS + COLUMNS, /* a chunk may lack it */
	CHUNK_PARTS
};

struct chunk_columns {
	uint64_t dictionary; /* chunks with the same one give a site or a run the same number */
	/* With the recording's map, only untranslated instructions have untranslated data. */
	bool translated;
	uint32_t sizes[CHUNK_PARTS];
};

/* The chunk's next visits */
struct segment_item {
	uint64_t visits;
	uint64_t records;
	struct htmtap_span seqs;
	bool named;
	bool timed;
	uint64_t untranslated; /* records with the recording's map, by their data alone */
};

/* Takes the next item out of @chunk, and returns its kind. Sets body->bad if it does not fit. */
unsigned int item_next(struct wire *chunk, struct wire *body);

void item_context(struct wire *wire, struct context *context);
void item_totals(struct wire *wire, struct totals *totals);
void item_finish(struct wire *wire, struct finish *finish);
void item_writer(struct wire *wire, struct writer_identity *writer);
void item_columns(struct wire *wire, struct chunk_columns *columns);
void item_segment(struct wire *wire, struct segment_item *segment);
void item_part(struct wire *wire, struct part *part);
/* *@end is where the item's last range ended, at first 0. */
void item_range(struct wire *wire, struct htmtap_range *range, uint64_t *end);

/* The events that are one item each: all but MAP and READINGS. */
enum item_kind item_of_event(enum event_kind kind);
/* False if @kind is no such item. */
bool item_event(struct wire *wire, unsigned int kind, struct event *event);

#endif
