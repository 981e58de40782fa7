/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a source needs to make batches on one thread: tables of sites and runs, and room for
 * columns. */
#ifndef STREAM_WORKER_H
#define STREAM_WORKER_H

#include <htmtap/site_table.h>

#include "base/counts.h"
#include "stream/batch.h"

/* A source's numbers of sites and runs are below this. */
#define MAX_NUMBERS (1U << 21)

struct stream;

/* A run as its source has it */
struct traced_run {
	unsigned int length;
	unsigned int accesses;
	uint32_t numbers[RUN_SITES];
	uint32_t places[RUN_SITES]; /* for dictionary.site() */
};

/* Says what a source's numbers stand for. The pipeline asks once for each. Embed it. */
struct dictionary {
	uint64_t id; /* from dictionary_renew() */
	bool bad;    /* it makes no sense, so the rest of a batch was not delivered */
	void (*run)(struct dictionary *dictionary, uint32_t number, struct traced_run *run);
	/* Both are zeros. Sites that are no instructions bring their own facts. */
	void (*site)(struct dictionary *dictionary, uint32_t place, struct htmtap_site *site,
		     struct code_names *names);
};

/* Its numbers start again. */
void dictionary_renew(struct dictionary *dictionary);

/* A batch as its source has it */
struct traced {
	struct htmtap_visits visits; /* their addresses may be NULL if stream->code_only */
	struct dictionary *dictionary;
	unsigned int records;
	struct data_names *data; /* by address, or NULL */
	bool named;		 /* the source has looked for names */
	bool translated;	 /* by BPF */
};

struct worker {
	struct stream *stream;
	struct htmtap_sites sites;
	struct counts given; /* the numbers of worker_site(), whose sites have a tag */
	GArray *entries;     /* the way back, from such a number */
	struct htmtap_runs runs;
	struct dictionary dictionary; /* of those */

	struct htmtap_step *steps;
	struct htmtap_address *addresses;
	__u64 *cycles;
	size_t steps_kept;
	size_t addresses_kept;
	uint64_t reuses; /* how often the kept columns were given up */
	struct htmtap_visit visits[HTMTAP_STEPS];
	struct data_names data[BATCH_ADDRESSES];
};

void worker_init(struct worker *worker, struct stream *stream);
void worker_release(struct worker *worker);

/* Whether the sites and the columns have room for another batch */
bool worker_has_room(const struct worker *worker);
/* An empty batch in the free part of the columns, which has room for cycles too */
struct htmtap_batch worker_columns(const struct worker *worker);
/* Keeps so much of that free part, until the piece ends or the worker makes room. */
void worker_keep(struct worker *worker, size_t steps, size_t addresses);
/* Gives the columns up, and the sites too unless they have room for so many @batches. */
void worker_reuse(struct worker *worker, unsigned int batches);
/* Starts the numbers again, for a source that makes up to @most sites with htmtap_sites_add(). */
void worker_drop_sites(struct worker *worker, uint32_t most);

/* The number of @site with these @names, which may be NULL. Its facts and translation count too. */
uint32_t worker_site(struct worker *worker, const struct htmtap_site *site,
		     const struct code_names *names);
/* The runs of @steps, which are in the worker's sites. They last until the next call. */
struct traced worker_fold(struct worker *worker, const struct htmtap_batch *steps);

#endif
