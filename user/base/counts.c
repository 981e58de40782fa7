// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/counts.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define FIRST_BITS 8
#define MAX_BITS 32

static size_t counts_capacity(const struct counts *counts)
{
	return (size_t)1 << (counts->bits - 1);
}

static void counts_place(struct counts *counts, size_t index)
{
	size_t slot = counts_first_slot(counts, counts_key(counts, index), counts->key_words);

	while (counts->slots[slot])
		slot = counts_next_slot(counts, slot);
	counts->slots[slot] = index + 1;
}

static void counts_resize(struct counts *counts, unsigned int bits)
{
	g_free(counts->slots);
	counts->bits = bits;
	/* A slot has 32 bits. If the table needs more, ask for a size that is sure to fail. */
	counts->slots = table_malloc0(bits <= MAX_BITS ? sizeof(uint32_t) << bits : SIZE_MAX / 2);
	counts->entries = g_realloc_n(counts->entries, counts_capacity(counts),
				      counts->words * sizeof(uint64_t));
	for (size_t i = 0; i < counts->count; i++)
		counts_place(counts, i);
}

void counts_init(struct counts *counts, unsigned int key_words, unsigned int counters)
{
	*counts = (struct counts){ .key_words = key_words, .words = key_words + counters };
	counts_resize(counts, FIRST_BITS);
}

void counts_release(struct counts *counts)
{
	g_free(counts->entries);
	g_free(counts->slots);
}

void counts_clear(struct counts *counts)
{
	counts->count = 0;
	counts_resize(counts, FIRST_BITS);
}

void counts_empty(struct counts *counts)
{
	counts->count = 0;
	memset(counts->slots, 0, sizeof(*counts->slots) << counts->bits);
}

void counts_prefetch(const struct counts *counts, const struct counts *keys)
{
	for (size_t i = 0; i < keys->count; i++) {
		uint32_t entry = counts->slots[counts_first_slot(counts, counts_key(keys, i),
								 counts->key_words)];

		__builtin_prefetch(counts_key(counts, entry - !!entry));
	}
}

size_t counts_append(struct counts *counts, const uint64_t *key)
{
	uint64_t *entry;

	if (counts->count == counts_capacity(counts))
		counts_resize(counts, counts->bits + 1);
	entry = counts_key(counts, counts->count);
	memset(entry, 0, counts->words * sizeof(*entry));
	memcpy(entry, key, counts->key_words * sizeof(*entry));
	counts_place(counts, counts->count);
	return counts->count++;
}

const uint64_t *counts_peek(const struct counts *counts, const uint64_t *key)
{
	size_t slot = counts_first_slot(counts, key, counts->key_words);

	for (; counts->slots[slot]; slot = counts_next_slot(counts, slot))
		if (!memcmp(counts_key(counts, counts->slots[slot] - 1), key,
			    counts->key_words * sizeof(*key)))
			return counts_values(counts, counts->slots[slot] - 1);
	return NULL;
}
