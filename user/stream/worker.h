/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a source needs to make batches on one thread: a table, and room for columns. */
#ifndef STREAM_WORKER_H
#define STREAM_WORKER_H

#include "base/counts.h"
#include "stream/batch.h"

/* A source's numbers of sites and runs are below this. */
#define MAX_NUMBERS (1U << 21)
#define MAX_REREADERS 4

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

	/* Unless it is 0: other workers' dictionaries that have the same should say the same. */
	uint64_t family;
	/* With that: whether the run has this shape here. A file may contradict itself. */
	bool (*has_shape)(struct dictionary *dictionary, uint32_t number, unsigned int length,
			  unsigned int accesses);
};

/* Its numbers start again. */
void dictionary_renew(struct dictionary *dictionary);

/* A batch as its source has it */
struct traced {
	struct htmtap_visits visits; /* their addresses may be NULL, as stream->data_use allows */
	struct dictionary *dictionary;
	struct data_names *data; /* by address, or NULL */
	bool named;		 /* the source has looked for names */
	const uint32_t *repeats; /* as in struct batch, if stream->only_counts; or NULL */
	bool translated;	 /* by BPF */
	uint64_t *eas;		 /* as in struct batch */
	const char **syms;	 /* likewise */
	uint64_t untranslated;	 /* records so far whose addresses it has left out and counted */
};

struct worker {
	struct stream *stream;
	/* Workers that read one excerpt at the same time differ in it. Below MAX_REREADERS. */
	unsigned int rereader;
	struct htmtap_table table;
	struct counts given;	      /* the numbers of worker_site(), whose sites have a tag */
	GArray *entries;	      /* the way back, from such a number */
	struct dictionary dictionary; /* of the table */

	struct htmtap_visit *visits;
	struct htmtap_address *addresses;
	__u64 *cycles;
	size_t visits_kept;
	size_t addresses_kept;
	uint64_t reuses; /* how often the kept columns were given up */
	struct data_names data[BATCH_ADDRESSES];
};

void worker_init(struct worker *worker, struct stream *stream);
void worker_release(struct worker *worker);

/* Whether the table and the columns have room for another batch */
bool worker_has_room(const struct worker *worker);
/* An empty batch in the free part of the columns, which has room for cycles too */
struct htmtap_visits worker_columns(const struct worker *worker);
/* Keeps so much of that free part, until the piece ends or the worker makes room. */
void worker_keep(struct worker *worker, size_t visits, size_t addresses);
/* Gives the columns up, and makes room in the table for so many @batches. */
void worker_reuse(struct worker *worker, unsigned int batches);

/* The number of @site with these @names, which may be NULL. Its facts and translation count too. */
uint32_t worker_site(struct worker *worker, const struct htmtap_site *site,
		     const struct code_names *names);

#endif
