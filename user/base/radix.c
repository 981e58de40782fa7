// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/radix.h"

#include <string.h>

#include "base/memory.h"

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)

static void radix_pass(const struct ranked *from, struct ranked *to, size_t count,
		       unsigned int word, unsigned int shift)
{
	size_t starts[DIGITS + 1] = {};

	for (size_t i = 0; i < count; i++)
		starts[(from[i].ranks[word] >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].ranks[word] >> shift) % DIGITS]++] = from[i];
}

void radix_sort(struct ranked *all, size_t count)
{
	struct ranked *spare = array_new(count * sizeof(*spare));
	struct ranked *from = all, *to = spare, *done;
	uint64_t varying[RANK_WORDS] = {};

	for (size_t i = 0; i < count; i++)
		for (unsigned int word = 0; word < RANK_WORDS; word++)
			varying[word] |= all[i].ranks[word] ^ all[0].ranks[word];
	for (unsigned int word = RANK_WORDS; word--;) {
		while (varying[word]) {
			unsigned int shift = __builtin_ctzll(varying[word]);

			radix_pass(from, to, count, word, shift);
			varying[word] &= ~((DIGITS - 1ULL) << shift);
			done = to;
			to = from;
			from = done;
		}
	}
	if (from != all)
		memcpy(all, from, count * sizeof(*all));
	array_free(spare);
}
