/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stage for NEED_CATALOG. It notes where a stream's records are, so that any part of them can
 * be read again while the sink finishes. A recording's stay in its chunks, and others in a spool.
 *
 * The stream is cut into sections of 65,536 records. They follow one another in the merged
 * order, so one may have records of several dumps, and of several windows.
 */
#ifndef PIPELINE_CATALOG_H
#define PIPELINE_CATALOG_H

#include "pipeline/stage.h"
#include "stream/source.h"

struct catalog;

struct section {
	/* A window begins in this earlier or same one, and nothing before that bears on it. */
	unsigned int origin;
	/* When its records may have run, as far as they are of windows with several dumps */
	uint64_t first_ns;
	uint64_t end_ns;
};

/* From `first` up to, but without, `end` */
struct sections {
	unsigned int first;
	unsigned int end;
};

struct portion {
	struct sections sections;
	struct stage *stage;
};

/* Sets consumer.catalog. */
struct stage *catalog_new(struct stream *stream, struct sink *sink);

/* The rest is for the sink's finish(). */

/* At least one */
unsigned int catalog_count(const struct catalog *catalog);
const struct section *catalog_section(const struct catalog *catalog, unsigned int index);
/* Whether some window has more than one dump */
bool catalog_has_cores(const struct catalog *catalog);
/* Whether the user allows more than one */
bool catalog_has_threads(const struct catalog *catalog);

/*
 * Lists the dumps that may have a record at @position, as its full forms. Returns how many there
 * are, but no more than two.
 */
unsigned int catalog_resolve(const struct catalog *catalog, struct position position,
			     struct position found[2]);
/* The section of a visit that begins at @position, which is in its full form */
unsigned int catalog_locate(const struct catalog *catalog, struct position position);
/* Of a batch that is read again: its section, and the one that is the origin of its dump */
unsigned int catalog_section_of(const struct catalog *catalog, const struct batch *batch);
unsigned int catalog_origin_of(const struct catalog *catalog, const struct batch *batch);

/*
 * The first section in which a function may run whose sym matches one of @patterns, by the index;
 * or else their number. NULL ends the patterns. It can be asked only once.
 */
unsigned int catalog_find_code(struct catalog *catalog, const char *const *patterns);

/*
 * These return 0, or -1 after a message. Each dump has its BEGIN and END, wherever it is cut. The
 * records keep their masks, but what the stream's later stages select has no effect. The stages
 * may run on another thread, while the caller's reads ahead.
 */

/*
 * Gives each stage its sections, one dump after the other, and perhaps several stages at once. Data
 * addresses may lack their names.
 */
int catalog_read(struct catalog *catalog, const struct portion *portions, unsigned int count);
/*
 * Takes them through the stages that @sink needs, to its consumers, which have no states.
 * Data addresses have those names that both @sink and the stream need. Heap events last as long as
 * the pipeline.
 */
int catalog_deliver(struct catalog *catalog, struct sections sections, struct sink *sink);

#endif
