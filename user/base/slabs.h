/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Memory for one thread's items that wait by the megabyte, and go in about the order in which they
 * came. It lies in huge pages, which malloc() does not give, and is used again and again.
 */
#ifndef BASE_SLABS_H
#define BASE_SLABS_H

#include "base/base.h"

/* All zeros is an empty one. */
struct slabs {
	struct slab *open; /* or NULL */
	struct slab *spare;
};

/* @size is at most 1 MiB. */
void *slabs_alloc(struct slabs *slabs, size_t size);
void slabs_free(void *item);
/* All items have been freed. */
void slabs_release(struct slabs *slabs);

#endif
