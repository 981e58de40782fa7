/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies of batches and events, which outlive a worker's sites and columns. */
#ifndef PIPELINE_PARCEL_H
#define PIPELINE_PARCEL_H

#include "pipeline/record_time.h"
#include "stream/sink.h"

/* All that the records of a site have in common */
struct kept_site {
	struct htmtap_site site;
	struct code_names names;
	const char *spelling; /* interned */
	/* Where the unpacker has it, if `stamp` is the unpacker's. These are no part of the key. */
	uint64_t stamp;
	uint32_t number;
};

struct parcel {
	GList link;
	struct event event; /* if it has never had records */
	/* Its steps and frames are the parcel's own, and the steps' site numbers mean nothing. */
	struct batch batch;
	struct kept_site **sites; /* one for each step */
	bool named;
	struct frame *call;	/* the owner's; a reference, or NULL */
	struct mark_span *span; /* likewise */
};

/* Packs parcels, and gives them site numbers again */
struct parcels {
	GHashTable *sites;
	/* By the numbers of the worker whose table is `worker_sites` */
	const struct htmtap_site *worker_sites;
	GPtrArray *known;

	uint64_t stamp;
	uint32_t count;
	struct htmtap_site *unpacked_sites;
	struct code_names *unpacked_names;
	const char **unpacked_spellings;
};

void parcels_init(struct parcels *parcels);
void parcels_release(struct parcels *parcels);
/* A worker's site numbers are about to change. */
void parcels_forget_packed(struct parcels *parcels);
/* Frees the numbers that parcel_unpack() has given. */
void parcels_forget_unpacked(struct parcels *parcels);

struct parcel *parcel_of_batch(struct parcels *parcels, const struct batch *batch);
struct parcel *parcel_of_event(const struct event *event);
/* Drops the first @count records. */
void parcel_skip(struct parcel *parcel, unsigned int count);
/* The batch lasts as long as @parcel. It needs room for HTMTAP_STEPS more numbers. */
struct batch parcel_unpack(struct parcels *parcels, struct parcel *parcel);
void parcel_free(struct parcel *parcel);

static inline bool parcel_is_event(const struct parcel *parcel)
{
	return !parcel->sites;
}

#endif
