// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/shards.h"

#include "base/memory.h"

#define QUEUE_LENGTH 32
#define FIRST_CAPACITY 16
#define SMALL_CAPACITY 512 /* below that, growing again costs more than the spare memory */

static size_t entry_words(const struct shards *shards)
{
	return 1 + shards->key_words;
}

void shards_init(struct shards *shards, unsigned int key_words, unsigned int group_bits)
{
	*shards = (struct shards){ key_words, group_bits };
}

void shards_clear(struct shards *shards)
{
	for (struct shard *shard = shards->parts; shard < shards->parts + SHARDS; shard++) {
		g_clear_pointer(&shard->entries, g_free);
		shard->capacity = shard->count = 0;
	}
}

/* Places keep their order as a shard grows, so growing reads and writes memory in sequence. */
static uint64_t *shard_first_place(const struct shards *shards, const struct shard *shard,
				   const uint64_t *entry)
{
	uint64_t hash = shards_hash(entry + 1, shards->key_words);

	hash = htmtap_hash(hash, hash) >> 32;
	return shard->entries + (hash * shard->capacity >> 32) * entry_words(shards);
}

static void shard_add(const struct shards *shards, struct shard *shard, uint64_t *place,
		      const uint64_t *entry)
{
	size_t words = entry_words(shards), word;
	const uint64_t *end = shard->entries + shard->capacity * words;

	for (; place[0]; place = place + words < end ? place + words : shard->entries) {
		for (word = 1; word < words && place[word] == entry[word]; word++)
			continue;
		if (word == words) {
			place[0] += entry[0];
			return;
		}
	}
	for (word = 0; word < words; word++)
		place[word] = entry[word];
	shard->count++;
}

/* The shards begin at different sizes, so they are never all newly grown at once. */
static void shard_grow(const struct shards *shards, struct shard *shard)
{
	size_t words = entry_words(shards), capacity = shard->capacity;
	g_autofree uint64_t *old = shard->entries;

	if (!capacity)
		shard->capacity = FIRST_CAPACITY + (size_t)(shard - shards->parts) % 8;
	else
		shard->capacity = capacity < SMALL_CAPACITY ? capacity * 4 : capacity * 3 / 2;
	shard->entries = table_malloc0(shard->capacity * words * sizeof(uint64_t));
	shard->count = 0;
	for (size_t i = 0; i < capacity; i++) {
		const uint64_t *entry = old + i * words;

		if (entry[0])
			shard_add(shards, shard, shard_first_place(shards, shard, entry), entry);
	}
}

static uint64_t *writer_queue(const struct shards_writer *writer, unsigned int index)
{
	return writer->queues + (size_t)index * QUEUE_LENGTH * entry_words(writer->shards);
}

static void writer_drain(struct shards_writer *writer, unsigned int index)
{
	struct shards *shards = writer->shards;
	struct shard *shard = &shards->parts[index];
	const uint64_t *queue = writer_queue(writer, index);
	size_t count = writer->queued[index], words = entry_words(shards);
	uint64_t *places[QUEUE_LENGTH];

	g_mutex_lock(&shard->lock);
	while ((shard->count + count) * 5 > shard->capacity * 4)
		shard_grow(shards, shard);
	/* A large table is in no cache, and this lets the misses overlap. */
	for (size_t i = 0; i < count; i++) {
		places[i] = shard_first_place(shards, shard, queue + i * words);
		__builtin_prefetch(places[i], 1);
		__builtin_prefetch(places[i] + 8, 1);
	}
	for (size_t i = 0; i < count; i++)
		shard_add(shards, shard, places[i], queue + i * words);
	g_mutex_unlock(&shard->lock);
	writer->queued[index] = 0;
}

void shards_queue(struct shards_writer *writer, const uint64_t *entry)
{
	const struct shards *shards = writer->shards;
	uint64_t group = entry[shards->key_words] >> shards->group_bits;
	unsigned int index = htmtap_hash(0, group) >> (64 - SHARD_BITS);
	uint64_t *place = writer_queue(writer, index) + writer->queued[index] * entry_words(shards);

	for (size_t word = 0; word < entry_words(shards); word++)
		place[word] = entry[word];
	if (++writer->queued[index] == QUEUE_LENGTH)
		writer_drain(writer, index);
}

void shards_flush(struct shards_writer *writer)
{
	for (size_t slot = 0; slot < 1U << SHARDS_RECENT_BITS; slot++) {
		uint64_t *entry = writer->recent + slot * entry_words(writer->shards);

		if (entry[0]) {
			shards_queue(writer, entry);
			entry[0] = 0;
		}
	}
	for (unsigned int index = 0; index < SHARDS; index++)
		if (writer->queued[index])
			writer_drain(writer, index);
}

void shards_writer_init(struct shards_writer *writer, struct shards *shards)
{
	*writer = (struct shards_writer){
		.shards = shards,
		.recent =
			table_malloc0(entry_words(shards) * sizeof(uint64_t) << SHARDS_RECENT_BITS),
		.queues = g_new(uint64_t, entry_words(shards) * SHARDS * QUEUE_LENGTH),
	};
}

void shards_writer_release(struct shards_writer *writer)
{
	g_free(writer->recent);
	g_free(writer->queues);
}

const uint64_t *shards_next(const struct shards *shards, unsigned int index, const uint64_t *entry)
{
	const struct shard *shard = &shards->parts[index];
	size_t words = entry_words(shards),
	       at = entry ? (size_t)(entry - shard->entries) + words : 0;

	for (; at < shard->capacity * words; at += words)
		if (shard->entries[at])
			return shard->entries + at;
	return NULL;
}
