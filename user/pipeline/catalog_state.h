/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inside of the catalog.
 *
 *	catalog.c		notes the stream
 *	catalog_sections.c	cuts it into sections
 *	catalog_read.c		reads those
 */
#ifndef PIPELINE_CATALOG_STATE_H
#define PIPELINE_CATALOG_STATE_H

#include "pipeline/catalog.h"
#include "pipeline/spool.h"
#include "pipeline/state.h"

/* An event, a batch in the spool, or a segment of an excerpt */
struct catalog_entry {
	struct held *event;
	const struct spool_item *batch;
	struct outlook *outlook; /* a reference */

	/* Of the last two */
	struct segment segment;
	struct mark_span *span; /* a reference */

	/* Of the last */
	struct place_in_stream place;
	const struct htmtap_map *map;
	bool is_told; /* any damage in it */
};

struct catalog_dump {
	const char *source;
	unsigned int window;
	unsigned int first; /* its entries, from its BEGIN up to the next */
	unsigned int end;
	bool is_merged; /* with the dump before it */
	bool is_frozen;
	bool awaits_more; /* dumps of its window */
	bool has_segments;

	unsigned int origin;
	unsigned int first_section;
	GArray *cuts; /* the seq at which each later section begins */
};

struct catalog {
	struct stage stage;
	struct pipeline *pipeline;
	struct spool *spool;
	GArray *entries;
	GArray *dumps;
	GPtrArray *preamble; /* the events that each reading begins with */
	struct counts files; /* the paths and build ids among those */
	GPtrArray *maps;
	uint64_t map_generation; /* of the last of those */

	bool is_closed;
	bool was_interrupted; /* by then */
	GArray *sections;
	bool has_cores;
	const struct htmtap_map *map; /* that the pipeline has been given since, or NULL */
	GMutex telling;		      /* of damage */
	GPtrArray *findings;	      /* of the heaps of catalog_deliver() */
};

static inline struct catalog_entry *catalog_entry(const struct catalog *catalog, unsigned int index)
{
	return &g_array_index(catalog->entries, struct catalog_entry, index);
}

static inline struct catalog_dump *catalog_dump(const struct catalog *catalog, unsigned int index)
{
	return &g_array_index(catalog->dumps, struct catalog_dump, index);
}

static inline uint64_t dump_cut(const struct catalog_dump *dump, unsigned int index)
{
	return index < dump->cuts->len ? g_array_index(dump->cuts, uint64_t, index) : UINT64_MAX;
}

/* How many of its cuts lie at or before @seq */
unsigned int dump_cuts_before(const struct catalog_dump *dump, uint64_t seq);

/* For the worker that has @item, before it reads that segment or instead */
void catalog_announce(struct pipeline_worker *worker, const struct work_item *item, bool is_read);
void catalog_cut(struct catalog *catalog);

#endif
