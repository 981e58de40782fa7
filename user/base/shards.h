/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counters by key, for more keys than each thread could keep a table of. All threads share one
 * table, in parts that each have a lock. An entry is a count, then the words of its key, and the
 * table takes about one and a half times what its entries do.
 */
#ifndef BASE_SHARDS_H
#define BASE_SHARDS_H

#include "base/base.h"

#define SHARD_BITS 8
#define SHARDS (1U << SHARD_BITS)

struct shard {
	GMutex lock;
	uint64_t *entries; /* an empty one has the count 0 */
	size_t capacity;
	size_t count;
};

/*
 * The last word of a key chooses the shard, less its low `group_bits`. So keys that share the rest
 * of that word can be looked at together, a shard at a time.
 */
struct shards {
	unsigned int key_words;
	unsigned int group_bits;
	struct shard parts[SHARDS];
};

/* One thread's way in. It gathers what is added, so that a lock is seldom taken. */
struct shards_writer {
	struct shards *shards;
	uint64_t *recent; /* entries of keys that may come again soon */
	uint64_t *queues; /* for each shard, entries that those have pushed out */
	uint8_t queued[SHARDS];
};

#define SHARDS_RECENT_BITS 14

void shards_init(struct shards *shards, unsigned int key_words, unsigned int group_bits);
/* Empties the table, which also frees all that it holds. */
void shards_clear(struct shards *shards);

void shards_writer_init(struct shards_writer *writer, struct shards *shards);
void shards_writer_release(struct shards_writer *writer);
/* What the writer has gathered shows in the table only after this. */
void shards_flush(struct shards_writer *writer);
/* Adds @entry, whose key is not likely to come again soon. */
void shards_queue(struct shards_writer *writer, const uint64_t *entry);

HTMTAP_INLINE uint64_t shards_hash(const uint64_t *key, unsigned int key_words)
{
	uint64_t hash = 0;

	for (unsigned int i = 0; i < key_words; i++)
		hash = htmtap_hash(hash, key[i]);
	return hash;
}

/* @key_words is the table's own: where it is a constant, the loops over the key unroll. */
HTMTAP_INLINE void shards_add(struct shards_writer *writer, const uint64_t *key,
			      unsigned int key_words, uint64_t count)
{
	size_t slot = shards_hash(key, key_words) >> (64 - SHARDS_RECENT_BITS);
	uint64_t *entry = writer->recent + slot * (1 + key_words), difference = 0;

	for (unsigned int i = 0; i < key_words; i++)
		difference |= key[i] ^ entry[1 + i];
	if (difference) {
		if (entry[0])
			shards_queue(writer, entry);
		entry[0] = 0;
		for (unsigned int i = 0; i < key_words; i++)
			entry[1 + i] = key[i];
	}
	entry[0] += count;
}

/* The entry after @entry in shard @index, or with NULL its first. NULL at the end. */
const uint64_t *shards_next(const struct shards *shards, unsigned int index, const uint64_t *entry);

#define shards_for_each(entry, shards, index)                                                      \
	for (const uint64_t *(entry) = NULL; ((entry) = shards_next(shards, index, entry));)

#endif
