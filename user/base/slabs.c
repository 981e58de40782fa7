// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/slabs.h"

#include "base/memory.h"

#define ITEM_ALIGNMENT ((size_t)64)

/* It begins its huge page. */
struct slab {
	struct slabs *owner;
	struct slab *next; /* of the spare ones */
	size_t used;	   /* in bytes */
	size_t items;
};

G_STATIC_ASSERT(sizeof(struct slab) <= ITEM_ALIGNMENT);

static void slabs_open(struct slabs *slabs)
{
	struct slab *slab = slabs->spare ?: array_new(HUGE_PAGE);

	slabs->spare = slab->next;
	*slab = (struct slab){ slabs, .used = ITEM_ALIGNMENT };
	slabs->open = slab;
}

void *slabs_alloc(struct slabs *slabs, size_t size)
{
	g_assert(size <= HUGE_PAGE / 2);
	size += -size % ITEM_ALIGNMENT;
	if (!slabs->open || slabs->open->used + size > HUGE_PAGE)
		slabs_open(slabs);
	slabs->open->items++;
	slabs->open->used += size;
	return (char *)slabs->open + slabs->open->used - size;
}

void slabs_free(void *item)
{
	struct slab *slab = (struct slab *)((char *)item - (uintptr_t)item % HUGE_PAGE);

	if (--slab->items)
		return;
	slab->used = ITEM_ALIGNMENT;
	if (slab == slab->owner->open)
		return;
	slab->next = slab->owner->spare;
	slab->owner->spare = slab;
}

void slabs_release(struct slabs *slabs)
{
	array_free(slabs->open);
	for (struct slab *slab = slabs->spare, *next; slab; slab = next) {
		next = slab->next;
		array_free(slab);
	}
}
