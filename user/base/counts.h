/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hash table of entries made of 64-bit words: a key, then counters. It is fast enough per record.
 */
#ifndef BASE_COUNTS_H
#define BASE_COUNTS_H

#include <stdint.h>

#include <htmtap/types.h>

struct counts {
	uint64_t *entries; /* in the order of their arrival; they move as it grows */
	uint32_t *slots;   /* an entry's index plus 1, or 0 */
	size_t count;
	unsigned int bits; /* of the number of slots */
	unsigned int key_words;
	unsigned int words;
};

void counts_init(struct counts *counts, unsigned int key_words, unsigned int counters);
void counts_release(struct counts *counts);
void counts_clear(struct counts *counts);
/* The same, but it keeps its size, for as many entries again. */
void counts_empty(struct counts *counts);
/* For a table that is in no cache, before the keys of @keys are looked up. Those may be longer. */
void counts_prefetch(const struct counts *counts, const struct counts *keys);

/* The counters for @key, or NULL if it has no entry */
const uint64_t *counts_peek(const struct counts *counts, const uint64_t *key);

/* For counts_find(): appends an entry for @key, which is not there yet. */
size_t counts_append(struct counts *counts, const uint64_t *key);

HTMTAP_INLINE uint64_t *counts_key(const struct counts *counts, size_t index)
{
	return counts->entries + index * counts->words;
}

HTMTAP_INLINE uint64_t *counts_values(const struct counts *counts, size_t index)
{
	return counts_key(counts, index) + counts->key_words;
}

HTMTAP_INLINE size_t counts_first_slot(const struct counts *counts, const uint64_t *key,
				       unsigned int key_words)
{
	uint64_t hash = 0;

#pragma GCC unroll 8
	for (unsigned int i = 0; i < key_words; i++)
		hash = htmtap_hash(hash, key[i]);
	return hash >> (64 - counts->bits);
}

HTMTAP_INLINE size_t counts_next_slot(const struct counts *counts, size_t slot)
{
	return (slot + 1) & (((size_t)1 << counts->bits) - 1);
}

/*
 * The index of the entry for @key. A new entry's counters are 0. @key_words is the table's own:
 * where it is a constant, the loops over the key unroll.
 */
HTMTAP_INLINE size_t counts_find(struct counts *counts, const uint64_t *key, unsigned int key_words)
{
	size_t slot = counts_first_slot(counts, key, key_words);

	for (; htmtap_likely(counts->slots[slot]); slot = counts_next_slot(counts, slot)) {
		size_t index = counts->slots[slot] - 1;
		const uint64_t *other = counts_key(counts, index);
		uint64_t difference = 0;

#pragma GCC unroll 8
		for (unsigned int i = 0; i < key_words; i++)
			difference |= key[i] ^ other[i];
		if (htmtap_likely(!difference))
			return index;
	}
	return counts_append(counts, key);
}

/* The counters for @key, until the next call. */
HTMTAP_INLINE uint64_t *counts_at(struct counts *counts, const uint64_t *key,
				  unsigned int key_words)
{
	size_t index = counts_find(counts, key, key_words);

	return counts_key(counts, index) + key_words;
}

#endif
