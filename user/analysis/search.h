/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the operation that last wrote a register, or some bytes of memory. */
#ifndef ANALYSIS_SEARCH_H
#define ANALYSIS_SEARCH_H

#include "analysis/history.h"

enum finding {
	FOUND,
	FOUND_TRACE_START,
	FOUND_GAP,
	FOUND_HIDDEN_CALL, /* a system call whose instructions are missing */
};

/* Up to 8 bytes within one page */
struct memory_range {
	uint64_t key; /* of the page, or 0 if the trace names none */
	uint64_t ea;
	uint32_t pid;
	unsigned int size;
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

/*
 * Whether marks prove that the store in the chapter @store is the last before the load in @load.
 * Either may be NO_CHAPTER, for none. *@rival is a store that may lie between them, or NO_CHAPTER.
 */
bool search_is_proven(struct history *history, uint32_t store, uint32_t load,
		      const struct memory_range *range, struct moment *rival);

/* The bytes from @offset on of what a load or store accesses */
struct memory_range replayed_range(const struct replay *replay, const struct replayed *ran,
				   unsigned int offset, unsigned int size);
/* How many bytes it moves, or at most */
unsigned int replayed_size(const struct replay *replay, const struct replayed *ran);

#endif
