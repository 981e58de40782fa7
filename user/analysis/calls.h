/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What calls cost, by function, by caller, as a tree, or by system call and interrupt. */
#ifndef ANALYSIS_CALLS_H
#define ANALYSIS_CALLS_H

#include "pipeline/call_scope.h"
#include "analysis/function_costs.h"
#include "analysis/spread.h"

enum calls_question {
	CALLS_NONE,
	CALLS_FUNCTIONS,
	CALLS_CALLERS,
	CALLS_TREE,
	CALLS_ENTRIES,
	/* These have analyses of their own. */
	CALLS_EACH,
	CALLS_OUTLIER,
	CALLS_WAITS,
};

/* The columns that rows can be sorted by */
enum call_key {
	CALL_KEY_CALLS,
	CALL_KEY_PARTIAL,
	CALL_KEY_SELF,
	CALL_KEY_TOTAL,
	CALL_KEY_MIN,
	CALL_KEY_MEDIAN,
	CALL_KEY_MAX,
	CALL_KEY_SLEPT,
	CALL_KEY_PREEMPTED,
	/* The rest go up, and not down. */
	CALL_KEY_MAX_AT,
	CALL_KEY_MAX_SEQ,
	CALL_KEY_NAME,
	CALL_KEY_DSO,
	CALL_KEYS,
};

extern const char *const call_key_names[CALL_KEYS];

struct calls_query {
	enum calls_question question;
	const char *function; /* that the question is about, or NULL */
	uint32_t levels;      /* one more than --depth, or 0 */
	const char *inside; /* CALLS_FUNCTIONS leaves out the callers of this, unless it is NULL */
	enum call_key keys[CALL_KEYS];
	unsigned int key_count;
};

struct call_row {
	const struct function *function; /* NULL for callers that are unknown */
	uint32_t depth;
	struct call_cost cost; /* total has recursive calls once */
	struct spread spread;
	struct off_cpu off_cpu; /* of CALLS_ENTRIES */
};

struct calls {
	struct consumer consumer;
	struct calls_query query;
	struct call_scope scope; /* of query.inside */
	struct call_tree tree;
	GArray *functions;  /* struct function_cost, for CALLS_FUNCTIONS in place of the tree */
	GHashTable *rounds; /* by function number or node likewise */
	struct spreads spreads;
	struct counts entries; /* struct call_cost by cause */
	struct counts off_cpu; /* struct off_cpu likewise */
	GHashTable *nested;    /* by entry frame: the cost of the entries inside it so far */
};

void calls_init(struct calls *calls, struct calls_query query);
void calls_release(struct calls *calls);
/* A GArray of struct call_row: by the query's keys and then the costliest first, or as a tree */
GArray *calls_rows(struct calls *calls);

#endif
