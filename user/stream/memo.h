/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A word for each run, or for each site, of one table at a time. All zeros is an empty one. */
#ifndef STREAM_MEMO_H
#define STREAM_MEMO_H

#include "stream/batch.h"

struct memo {
	struct run_table *table; /* a reference, or NULL */
	uint64_t *words;	 /* by number; 0 until it is set */
	uint32_t capacity;
	/* The `number` members of those that have a word, in the order in which they got it */
	const uint32_t **used;
	uint32_t used_count;
	uint32_t used_capacity;
};

/* Forgets all words, which takes as long as setting them did. */
void memo_clear(struct memo *memo);
void memo_release(struct memo *memo);
void memo_switch(struct memo *memo, struct run_table *table);

/* Returns true if it has had to clear the memo, because @batch has another table. */
static inline bool memo_enter(struct memo *memo, const struct batch *batch)
{
	if (htmtap_likely(memo->table == batch->table))
		return false;
	memo_switch(memo, batch->table);
	return true;
}

HTMTAP_INLINE uint64_t memo_get(const struct memo *memo, uint32_t number)
{
	return htmtap_likely(number < memo->capacity) ? memo->words[number] : 0;
}

HTMTAP_INLINE void memo_prefetch(const struct memo *memo, uint32_t number)
{
	if (number < memo->capacity)
		__builtin_prefetch(&memo->words[number], 1);
}

/* An entry of `used`, which has some. Past its end this is the last, so a loop can look ahead. */
static inline const uint32_t *memo_used(const struct memo *memo, uint32_t index)
{
	return memo->used[MIN(index, memo->used_count - 1)];
}

static inline const struct run *memo_run(const struct memo *memo, uint32_t index)
{
	return container_of(memo_used(memo, index), struct run, number);
}

static inline const struct site *memo_site(const struct memo *memo, uint32_t index)
{
	return container_of(memo_used(memo, index), struct site, number);
}

/* @number is the member of a run or site that has no word yet. Returns @word, which is not 0. */
uint64_t memo_set(struct memo *memo, const uint32_t *number, uint64_t word);

/* Adds each word of @more, whose table is a sibling of its own. */
void memo_add_all(struct memo *memo, const struct memo *more);

HTMTAP_INLINE void memo_add(struct memo *memo, const uint32_t *number, uint64_t amount)
{
	if (htmtap_likely(memo_get(memo, *number)))
		memo->words[*number] += amount;
	else
		memo_set(memo, number, amount);
}

#endif
