/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Facts by instruction word: a trace repeats few words, very often. */
#ifndef HTMTAP_FACTS_CACHE_H
#define HTMTAP_FACTS_CACHE_H

#include "facts.h"

#define HTMTAP_FACTS_CACHE_BITS 14

struct htmtap_facts_slot {
	__u64 insn;
	struct htmtap_facts facts;
};

/* All zeros is a valid cache: word 0 is no instruction, and has no facts. */
struct htmtap_facts_cache {
	struct htmtap_facts_slot slots[1U << HTMTAP_FACTS_CACHE_BITS];
};

HTMTAP_INLINE struct htmtap_facts_slot *htmtap_facts_slot(struct htmtap_facts_cache *cache,
							  __u64 insn)
{
	return &cache->slots[(insn * 0x9e3779b97f4a7c15ULL) >> (64 - HTMTAP_FACTS_CACHE_BITS)];
}

HTMTAP_INLINE void htmtap_facts_learn(struct htmtap_facts_slot *slot, __u64 insn)
{
	slot->insn = insn;
	htmtap_facts_find(&slot->facts, insn);
}

#endif
