// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/base.h"

#define PART_BITS 6

/* Each has a lock of its own, since all workers name their code at once. */
static struct part {
	GMutex lock;
	GHashTable *strings; /* a set, or NULL */
} parts[1 << PART_BITS];

static struct part *part_of(const char *text)
{
	return &parts[htmtap_hash(0, g_str_hash(text)) >> (64 - PART_BITS)];
}

const char *intern(const char *text)
{
	struct part *part;
	char *known;

	if (!text)
		return NULL;
	part = part_of(text);
	g_mutex_lock(&part->lock);
	part->strings = part->strings ?: g_hash_table_new(g_str_hash, g_str_equal);
	known = g_hash_table_lookup(part->strings, text);
	if (!known)
		g_hash_table_add(part->strings, known = g_strdup(text));
	g_mutex_unlock(&part->lock);
	return known;
}

const char *intern_find(const char *text)
{
	struct part *part = part_of(text);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&part->lock);

	return part->strings ? g_hash_table_lookup(part->strings, text) : NULL;
}
