/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sites and runs of one dictionary of a recording. All workers add to it at once, and equal
 * ones become one. They get their numbers later, in the stream's order, so those do not depend on
 * which worker came first.
 */
#ifndef FORMATS_RECORDING_CODE_TABLE_H
#define FORMATS_RECORDING_CODE_TABLE_H

#include "formats/recording/stored_site.h"
#include "stream/memo.h"

/* What a site mostly has in common with its neighbours. It has no padding. */
struct written_names {
	const char *strings[SITE_STRINGS];
	const char *aliases;
	const char *srcsum;
	uint64_t sym_start;
	uint64_t dso_bias;
	struct htmtap_facts facts; /* zeros for an instruction */
	uint32_t has_dso_ip;
	uint32_t named;
};

/* written_site.reach is an access's size, over these. It is 0 for a mark. */
#define REACH_OP 0x07
#define REACH_ALIGNS 0x08
#define REACH_SIZE_SHIFT 4

struct written_site {
	/* All that is stored of it */
	const struct written_names *names;
	uint64_t ea, phys, insn, target;
	uint16_t flags, known;
	uint8_t type, mode, parts, walk_reads;

	uint32_t reach;
	uint32_t lp;
	uint32_t number_plus_one; /* 0 until code_table_number() */
};

/* Selected records of a run that follow each other */
struct written_run {
	uint32_t number_plus_one; /* likewise */
	uint32_t accesses;
	uint64_t length;
	struct written_site *sites[];
};

struct code_table;

/* It has one reference. Any thread may call these. */
struct code_table *code_table_new(uint64_t dictionary);
struct code_table *code_table_ref(struct code_table *table);
/* @table may be NULL. */
void code_table_unref(struct code_table *table);
uint64_t code_table_dictionary(const struct code_table *table);
/* The run of @table that equals @run, which is another table's */
struct written_run *code_table_adopt(struct code_table *table, const struct written_run *run);

/* These two are called in the stream's order. */
void code_table_number(struct code_table *table, struct written_run *run);
/* Of sites or of runs, whichever are more */
uint32_t code_table_numbers(const struct code_table *table);

/* What one worker's runs and sites have become. All zeros is an empty one. */
struct code_memo {
	struct code_table *table; /* a reference */
	bool named;
	struct memo runs; /* where all of a run is selected */
	struct memo sites;
	const struct written_names *last_names;
};

void code_memo_release(struct code_memo *memo);
/* Before each batch */
void code_memo_enter(struct code_memo *memo, struct code_table *table, const struct batch *batch);

/* The run that all of @visit has become, or NULL */
static inline struct written_run *code_memo_has(const struct code_memo *memo,
						const struct visit *visit)
{
	if (visit->mask != run_all(visit->run))
		return NULL;
	return (struct written_run *)(uintptr_t)memo_get(&memo->runs, visit->run->number);
}

/* The run of the @length sites of @run from @first on */
struct written_run *code_memo_find(struct code_memo *memo, const struct run *run,
				   unsigned int first, unsigned int length);

#endif
