// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/base.h"
#include "base/counts.h"

#define PART_BITS 6

/* All workers name their code at once, so each part has a lock, and a cache line for that. */
static struct part {
	_Alignas(64) GMutex lock;
	/* The key is a string's hash, and above that its place among those with that hash. */
	struct counts strings;
} parts[1 << PART_BITS];

static struct part *part_of(uint64_t hash)
{
	return &parts[hash % G_N_ELEMENTS(parts)];
}

/* NULL if @text is not there; *@key, at first its hash, is then the first that is free. */
static const char *part_find(struct part *part, const char *text, uint64_t *key)
{
	if (!part->strings.slots)
		counts_init(&part->strings, 1, 1);
	for (const uint64_t *known; (known = counts_peek(&part->strings, key)); *key += 1ULL << 32)
		if (g_str_equal(GSIZE_TO_POINTER(*known), text))
			return GSIZE_TO_POINTER(*known);
	return NULL;
}

const char *intern(const char *text)
{
	uint64_t key = g_str_hash(text ?: "");
	struct part *part = part_of(key);
	const char *known;

	if (!text)
		return NULL;
	g_mutex_lock(&part->lock);
	known = part_find(part, text, &key);
	if (!known)
		*counts_at(&part->strings, &key, 1) = GPOINTER_TO_SIZE(known = g_strdup(text));
	g_mutex_unlock(&part->lock);
	return known;
}

const char *intern_find(const char *text)
{
	uint64_t key = g_str_hash(text);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&part_of(key)->lock);

	return part_find(part_of(key), text, &key);
}
