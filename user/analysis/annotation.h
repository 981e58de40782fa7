/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts each instruction of the functions that one pattern matches, or of all. */
#ifndef ANALYSIS_ANNOTATION_H
#define ANALYSIS_ANNOTATION_H

#include "analysis/hits.h"
#include "analysis/misses.h"
#include "symbols/listing.h"

struct annotated {
	struct listed listed;
	uint64_t count;
	uint64_t of_line; /* the count of all of the function's instructions of its source line */
	uint64_t taken;
	uint64_t undecided;	 /* runs of a branch whose way the trace does not show */
	uint64_t misses[LEVELS]; /* in the cache model */
	bool has_word;		 /* the trace gave listed.insn */
	bool has_ip;
};

struct annotated_function {
	struct code_names names;
	uint64_t count;
	GTree *instructions; /* struct annotated by symoff */
	bool complete;	     /* it also has those that did not run */
	bool has_lines;	     /* some instruction has a srcline */
	size_t omitted;	     /* instructions that annotation_cut() removed */
};

struct annotation {
	struct consumer consumer;
	const char *pattern; /* NULL for all */
	struct hits_pool pool;
	GMutex lock;
	struct counts index; /* of functions while it counts, by sym and identity */
	GPtrArray *functions;
	GArray *waiting;    /* counts that no instruction has yet, since most may not be kept */
	GHashTable *others; /* the names that did not match */
};

void annotation_init(struct annotation *annotation, const char *pattern);
void annotation_release(struct annotation *annotation);

/* Ends the counting, and puts the most frequent function first. */
void annotation_rank(struct annotation *annotation);
/* Then keeps the first @count functions, and the first @count of those that have source lines. */
void annotation_keep(struct annotation *annotation, unsigned int count);
/* Adds the spellings, the instructions that did not run, and the counts of the lines. */
void annotation_complete(struct annotation *annotation, struct listing *listing);
/* Leaves each function its @limit most frequent instructions. */
void annotation_cut(struct annotation *annotation, size_t limit);

/* Count misses into this table, and then add them to the instructions. */
struct table *annotation_table_new(void);
void annotation_add_misses(struct annotation *annotation, const struct table *table);

#endif
