/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the operation that last wrote a register, or some bytes of memory. */
#ifndef ANALYSIS_SEARCH_H
#define ANALYSIS_SEARCH_H

#include "analysis/memory_range.h"

enum finding {
	FOUND,
	FOUND_TRACE_START,
	FOUND_GAP,
	FOUND_HIDDEN_CALL, /* a system call whose instructions are missing */
};

/* What a store has written of a range. A size of 0 is nothing. */
struct overlap {
	unsigned int skipped; /* bytes of the range before it */
	unsigned int first;   /* bytes of the store before it */
	unsigned int size;
	bool spans_hole; /* records are missing after it */
};

/*
 * Each moves *@moment back to that operation. With @is_folded, it may pass over code that only
 * saves and restores @slot.
 */
enum finding search_register(struct history *history, struct moment *moment, unsigned int slot,
			     bool is_folded);
enum finding search_memory(struct history *history, struct moment *moment,
			   const struct memory_range *range, struct overlap *overlap);

/* The same two within the chapter of *@moment. They leave it as it is if they find none. */
HTMTAP_INLINE bool batch_find_slot(const struct batch *batch, struct moment *moment,
				   unsigned int slot)
{
	for (unsigned int visit = MIN(moment->visit + 1U, batch->count); visit--;) {
		const struct program *program = batch->visits[visit].run->program;

		if (!slots_have(program->effects.written, slot))
			continue;
		for (unsigned int op = visit == moment->visit ? moment->op : program->count;
		     op--;) {
			if (program->ops[op].to == slot && op_writes_slot(&program->ops[op])) {
				*moment = (struct moment){ moment->chapter, visit, op };
				return true;
			}
		}
	}
	return false;
}

struct overlap chapter_find_store(struct history *history, struct moment *moment,
				  const struct memory_range *range);

/* The latest chapter before @end that has an address in @range, or -1. It may be of any volume. */
int64_t history_writer_before(struct history *history, uint32_t end,
			      const struct memory_range *range);

/* rivals.c. The chapter of a @store, or of its @load, may be NO_CHAPTER for none. */

/* Whether another core may write @range where marks do not place that before or after the two */
bool search_has_rivals(struct history *history, uint32_t store, uint32_t load,
		       const struct memory_range *range);
/*
 * Whether marks prove that the store is the last before the load. *@rival is a store that may lie
 * between them, or has NO_CHAPTER.
 */
bool search_is_proven(struct history *history, uint32_t store, uint32_t load,
		      const struct memory_range *range, struct moment *rival);

#endif
