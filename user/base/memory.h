/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory for large tables. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <sys/mman.h>

#include "base/base.h"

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

#endif
