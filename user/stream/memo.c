// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/memo.h"

#include <string.h>

#define FIRST_CAPACITY 1024
#define DENSE 32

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
	g_free(memo->words);
	g_free(memo->used);
}

void memo_switch(struct memo *memo, struct run_table *table)
{
	memo_clear(memo);
	run_table_unref(memo->table);
	memo->table = run_table_ref(table);
}

uint64_t memo_set(struct memo *memo, const uint32_t *number, uint64_t word)
{
	if (*number >= memo->capacity) {
		uint32_t capacity = MAX(2 * *number, FIRST_CAPACITY);

		memo->words = g_renew(uint64_t, memo->words, capacity);
		memset(memo->words + memo->capacity, 0, (capacity - memo->capacity) * sizeof(word));
		memo->used = g_renew(const uint32_t *, memo->used, capacity);
		memo->capacity = capacity;
	}
	memo->used[memo->used_count++] = number;
	return memo->words[*number] = word;
}
