// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>

#define LARGE_BYTES (HUGE_PAGE / 4)
#define FIRST_ELEMENTS 1024
#define CACHE_ALIGNMENT 128

/* Such memory is read all over, so with small pages most reads miss the TLB. */
static void memory_advise(char *memory, size_t size)
{
	size_t skipped = -(uintptr_t)memory % HUGE_PAGE;

	if (size >= skipped + HUGE_PAGE)
		madvise(memory + skipped, (size - skipped) & -HUGE_PAGE, MADV_HUGEPAGE);
}

/*
 * For zeros that will be read before they are written. The read would map the page of zeros, and to
 * replace that the kernel interrupts every CPU that runs a worker.
 */
static void memory_touch(volatile char *memory, size_t size)
{
	for (size_t at = 0; at < size; at += SMALL_PAGE)
		memory[at] = 0;
}

void *large_malloc0(size_t size)
{
	char *memory = g_malloc0(size);

	memory_advise(memory, size);
	return memory;
}

void *table_malloc0(size_t size)
{
	char *table = large_malloc0(size);

	memory_touch(table, size);
	return table;
}

/* The word before an array is where its block begins. */
void *array_renew(void *old, size_t kept, size_t *size)
{
	size_t alignment = *size < LARGE_BYTES ? CACHE_ALIGNMENT : HUGE_PAGE;
	char *block, *array;

	*size += -*size % alignment;
	block = g_malloc0(*size + alignment);
	array = block + alignment - (uintptr_t)block % alignment;
	((void **)array)[-1] = block;
	memory_advise(array, *size);
	if (kept)
		memcpy(array, old, kept);
	array_free(old);
	return array;
}

void array_free(void *array)
{
	if (array)
		g_free(((void **)array)[-1]);
}

void *array_reach(void *old, uint32_t *capacity, size_t index, size_t size)
{
	size_t bytes = MAX(2 * index, FIRST_ELEMENTS) * size, kept = *capacity * size;
	char *array = array_renew(old, kept, &bytes);

	memory_touch(array + kept, bytes - kept);
	*capacity = MIN(bytes / size, UINT32_MAX);
	return array;
}
