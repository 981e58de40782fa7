// SPDX-License-Identifier: GPL-2.0-or-later
#include <htmtap/hash_index.h>

#define FIRST_SLOTS 1024

void htmtap_index_init(struct htmtap_index *index, void *memory)
{
	*index = (struct htmtap_index){ memory, FIRST_SLOTS - 1 };
}

void htmtap_index_clear(struct htmtap_index *index)
{
	__builtin_memset(index->slots, 0, (index->mask + 1) * sizeof(*index->slots));
	htmtap_index_init(index, index->slots);
}

void htmtap_index_copy(struct htmtap_index *to, const struct htmtap_index *from)
{
	__builtin_memcpy(to->slots, from->slots, (from->mask + 1) * sizeof(*from->slots));
	to->mask = from->mask;
	to->count = from->count;
}

static void index_place(struct htmtap_index *index, struct htmtap_slot entry)
{
	for (__u32 probe = 0; probe < HTMTAP_INDEX_REACH; probe++) {
		struct htmtap_slot *slot = &index->slots[(entry.hash + probe) & index->mask];

		if (!slot->value) {
			*slot = entry;
			return;
		}
	}
}

/* In place. Entries that had wrapped round the old end now lie just behind it, and move again. */
static void index_double(struct htmtap_index *index)
{
	__u32 old_end = index->mask + 1;

	index->mask += old_end;
	for (__u32 i = 0; i < old_end || (i <= index->mask && index->slots[i].value); i++) {
		struct htmtap_slot entry = index->slots[i];

		index->slots[i] = (struct htmtap_slot){};
		if (entry.value)
			index_place(index, entry);
	}
}

void htmtap_index_add(struct htmtap_index *index, __u32 hash, __u32 value)
{
	if (2 * index->count++ > index->mask)
		index_double(index);
	index_place(index, (struct htmtap_slot){ hash, value });
}
