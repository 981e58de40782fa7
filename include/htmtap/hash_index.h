/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the entries of a table by their hashes. It uses only as much of its memory as it needs, so
 * a small one stays in the cache, and is cleared quickly.
 *
 * A trace can be made to collide. Past HTMTAP_INDEX_REACH an entry is not found, and its table
 * simply gets it a second time.
 */
#ifndef HTMTAP_HASH_INDEX_H
#define HTMTAP_HASH_INDEX_H

#include "types.h"

#define HTMTAP_INDEX_REACH 64

struct htmtap_slot {
	__u32 hash;
	__u32 value; /* 0 in a free one */
};

struct htmtap_index {
	struct htmtap_slot *slots;
	__u32 mask;
	__u32 count;
};

/* For so many entries, a power of two. It is never more than half full. */
static inline size_t htmtap_index_size(__u32 capacity)
{
	return 2 * sizeof(struct htmtap_slot) * capacity;
}

/* @memory is that many zeros. */
void htmtap_index_init(struct htmtap_index *index, void *memory);
void htmtap_index_clear(struct htmtap_index *index);
/* @to is empty, and has no less room. */
void htmtap_index_copy(struct htmtap_index *to, const struct htmtap_index *from);
void htmtap_index_add(struct htmtap_index *index, __u32 hash, __u32 value);

/* Where the search for @hash begins */
HTMTAP_INLINE const struct htmtap_slot *htmtap_index_home(const struct htmtap_index *index,
							  __u32 hash)
{
	return &index->slots[hash & index->mask];
}

/* The next value that has @hash, or 0. *@probe is 0 before the first call. */
HTMTAP_INLINE __u32 htmtap_index_next(const struct htmtap_index *index, __u32 hash, __u32 *probe)
{
	while (*probe < HTMTAP_INDEX_REACH) {
		struct htmtap_slot slot = *htmtap_index_home(index, hash + (*probe)++);

		if (htmtap_likely(slot.hash == hash) || !slot.value)
			return slot.value;
	}
	return 0;
}

#endif
