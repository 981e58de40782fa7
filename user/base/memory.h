/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory for large tables. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <sys/mman.h>

#include "base/base.h"

#define SMALL_PAGE ((uintptr_t)4 << 10)
#define HUGE_PAGE ((uintptr_t)2 << 20)

/* A table is read all over, so with small pages most reads miss the TLB. Returns @memory. */
static inline void *table_advise(void *memory, size_t size)
{
	size_t skipped = -(uintptr_t)memory % HUGE_PAGE;

	if (size >= skipped + HUGE_PAGE)
		madvise((char *)memory + skipped, (size - skipped) & -HUGE_PAGE, MADV_HUGEPAGE);
	return memory;
}

static inline void *table_malloc0(size_t size)
{
	return table_advise(g_malloc0(size), size);
}

/*
 * For zeros that will be read before they are written. The read would map the page of zeros, and to
 * replace that the kernel interrupts every CPU that runs a worker. Returns @memory.
 */
static inline void *table_touch(void *memory, size_t size)
{
	for (size_t at = 0; at < size; at += SMALL_PAGE)
		((volatile char *)memory)[at] = 0;
	return memory;
}

/*
 * Returns an array of at least *@size bytes, and sets that to how many it has. It begins with the
 * @kept bytes of @old, which it frees and which may be NULL. The rest are zeros. A large one lies
 * in whole huge pages, which take far less time to get than as many small ones.
 */
void *array_renew(void *old, size_t kept, size_t *size);
/* @array is from that, or NULL. */
void array_free(void *array);

/* For an array with *@capacity elements of @size bytes, so that it has one at @index */
void *array_reach(void *old, uint32_t *capacity, size_t index, size_t size);

#endif
