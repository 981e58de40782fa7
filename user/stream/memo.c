// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/memo.h"

#include <string.h>

#include "base/memory.h"

#define DENSE 32
#define AHEAD 32

void memo_clear(struct memo *memo)
{
	/* The numbers are in no cache. */
	if (memo->used_count > memo->capacity / DENSE) {
		memset(memo->words, 0, memo->capacity * sizeof(*memo->words));
		memo->used_count = 0;
	}
	while (memo->used_count)
		memo->words[*memo->used[--memo->used_count]] = 0;
}

void memo_release(struct memo *memo)
{
	run_table_unref(memo->table);
	array_free(memo->words);
	array_free(memo->used);
}

void memo_switch(struct memo *memo, struct run_table *table)
{
	memo_clear(memo);
	run_table_unref(memo->table);
	memo->table = run_table_ref(table);
}

uint64_t memo_set(struct memo *memo, const uint32_t *number, uint64_t word)
{
	if (*number >= memo->capacity)
		memo->words = array_reach(memo->words, &memo->capacity, *number, sizeof(word));
	if (memo->used_count == memo->used_capacity)
		memo->used = array_reach(memo->used, &memo->used_capacity, memo->used_count,
					 sizeof(number));
	memo->used[memo->used_count++] = number;
	return memo->words[*number] = word;
}

void memo_add_all(struct memo *memo, const struct memo *more)
{
	for (uint32_t i = 0; i < more->used_count; i++) {
		__builtin_prefetch(memo_used(more, i + AHEAD));
		memo_add(memo, more->used[i], more->words[*more->used[i]]);
	}
}
