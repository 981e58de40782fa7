/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which page each effective page of each address space has led to, and when */
#ifndef GDB_TRANSLATIONS_H
#define GDB_TRANSLATIONS_H

#include "gdb/scene.h"

#define KERNEL_SPACE 0
#define RECENT_TRANSLATIONS 256

/* It was used from `first` on, and before `end`. */
struct translation {
	uint64_t key;
	uint64_t first;
	uint64_t end;
	bool is_written;
};

struct translations {
	struct counts pages; /* by space and page: a GArray in the order of time */
	struct recent_translation {
		uint64_t page;
		uint64_t space;
		struct translation *last;
	} recent[RECENT_TRANSLATIONS];
};

void translations_init(struct translations *translations);
void translations_release(struct translations *translations);

/* For translations_use() */
struct translation *translations_add(struct translations *translations, uint32_t space, uint64_t ea,
				     uint64_t key, uint64_t instant);

/* Uses come in the order of time. */
HTMTAP_INLINE void translations_use(struct translations *translations, uint32_t space, uint64_t ea,
				    uint64_t key, uint64_t instant, bool stores)
{
	struct recent_translation *recent =
		&translations->recent[(ea >> SHADOW_SHIFT) % RECENT_TRANSLATIONS];

	if (htmtap_unlikely(recent->page != ea >> SHADOW_SHIFT || recent->space != space ||
			    !recent->last || recent->last->key != key))
		*recent = (struct recent_translation){ ea >> SHADOW_SHIFT, space,
						       translations_add(translations, space, ea,
									key, instant) };
	recent->last->end = instant + 1;
	recent->last->is_written |= stores;
}

struct translation_list {
	struct translation *all;
	size_t count;
	size_t begun; /* how many were first used before the instant that was asked about */
};

struct translation_list translations_find(struct translations *translations, uint32_t space,
					  uint64_t ea, uint64_t instant);

#endif
