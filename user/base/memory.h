/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory for large tables. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "base/base.h"

#define SMALL_PAGE ((uintptr_t)4 << 10)
#define HUGE_PAGE ((uintptr_t)2 << 20)

/* Zeros that take no more memory than @size, to be freed with g_free() */
void *large_malloc0(size_t size);
/* The same for a hash table. Each page is there at once: see memory_touch(). */
void *table_malloc0(size_t size);

/*
 * Returns an array of at least *@size bytes, and sets that to how many it has. It begins with the
 * @kept bytes of @old, which it frees and which may be NULL. The rest are zeros. A large one lies
 * in whole huge pages, which take far less time to get than as many small ones.
 */
void *array_renew(void *old, size_t kept, size_t *size);

static inline void *array_new(size_t size)
{
	return array_renew(NULL, 0, &size);
}

/* @array is from one of these, or NULL. */
void array_free(void *array);

/* For an array with *@capacity elements of @size bytes, so that it has one at @index */
void *array_reach(void *old, uint32_t *capacity, size_t index, size_t size);

#endif
