// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/line_counts.h"

#include "stream/field.h"

#define LINE_MASK (~(uint64_t)(CACHE_LINE - 1))

static void counts_pass(struct line_counts *counts)
{
	static const struct code_names no_names;
	static const struct site site = { .names = &no_names, .traced.parts = 1 };
	static const struct run run = { .with_data = 1, .length = 1, .sites = { &site } };
	struct record_ref list[LINES_AT_ONCE];
	struct visit visits[LINES_AT_ONCE];
	struct batch batch = { .visits = visits,
			       .count = counts->evicted_count,
			       .addresses = counts->evicted,
			       .data = counts->evicted_names };

	for (unsigned int i = 0; i < batch.count; i++) {
		visits[i] = (struct visit){ &run, 1, .data = i };
		list[i].bits = i << REF_VISIT_SHIFT | i << ACCESS_DATA_SHIFT;
	}
	counts->evicted_count = 0;
	counts->take(counts, &batch, list, counts->evicted_counts, batch.count);
}

static void counts_evict(struct line_counts *counts, size_t index)
{
	const struct line_description *line = &counts->descriptions[index];
	struct line_slot *slot = &counts->slots[index];
	unsigned int at = counts->evicted_count;

	counts->evicted[at] = (struct htmtap_address){ 0, slot->key & LINE_MASK, line->logical,
						       line->lp, line->known };
	counts->evicted_names[at] =
		(struct data_names){ slot->sym, NULL, line->owner, line->node_plus_one };
	counts->evicted_counts[at] = slot->count;
	counts->evicted_count += slot->count != 0;
	slot->count = 0;
	if (counts->evicted_count == LINES_AT_ONCE)
		counts_pass(counts);
}

HTMTAP_INLINE uint64_t line_key(const struct htmtap_address *at)
{
	return (at->phys & LINE_MASK) | (at->known & HTMTAP_TRACED);
}

HTMTAP_INLINE size_t line_index(uint64_t key, const char *sym)
{
	return htmtap_hash(0, key + (uintptr_t)sym) >> (64 - LINE_SLOT_BITS);
}

static G_GNUC_NO_INLINE void counts_replace(struct line_counts *counts, size_t index,
					    const struct htmtap_address *at,
					    const struct data_names *names)
{
	counts_evict(counts, index);
	counts->slots[index] = (struct line_slot){ line_key(at), names->sym };
	counts->descriptions[index] =
		(struct line_description){ at->logical & LINE_MASK, at->lp, at->known, names->owner,
					   names->node_plus_one };
}

/* The slot for an access that is described */
HTMTAP_INLINE struct line_slot *counts_slot(struct line_counts *counts,
					    const struct htmtap_address *at,
					    const struct data_names *names)
{
	size_t index = line_index(line_key(at), names->sym);
	const struct line_description *line = &counts->descriptions[index];
	struct line_slot *slot = &counts->slots[index];

	if (htmtap_unlikely((line_key(at) ^ slot->key) |
			    ((at->logical & LINE_MASK) ^ line->logical) | (at->lp ^ line->lp) |
			    (at->known ^ line->known) |
			    ((uintptr_t)names->sym ^ (uintptr_t)slot->sym) |
			    ((uintptr_t)names->owner ^ (uintptr_t)line->owner) |
			    (names->node_plus_one ^ line->node_plus_one)))
		counts_replace(counts, index, at, names);
	return slot;
}

/* Whether there are @names is a constant. */
HTMTAP_INLINE bool counts_add_list(struct line_counts *counts,
				   const struct htmtap_address *addresses,
				   const struct data_names *names, const struct record_ref *list,
				   unsigned int count)
{
	/* Unlike no_data_names, the compiler sees through it. */
	static const struct data_names none;
	bool has_others = false;

	for (const struct record_ref *ref = list; ref < list + count; ref++) {
		const struct htmtap_address *at = &addresses[ref_data(*ref)];

		if (htmtap_likely(at->known))
			counts_slot(counts, at, names ? &names[ref_data(*ref)] : &none)->count++;
		else
			has_others = true;
	}
	return has_others;
}

bool line_counts_add(struct line_counts *counts, const struct batch *batch,
		     const struct record_ref *list, unsigned int count)
{
	if (batch->data)
		return counts_add_list(counts, batch->addresses, batch->data, list, count);
	return counts_add_list(counts, batch->addresses, NULL, list, count);
}

/* The describer has to see each untranslated access. False if this one has no address. */
static G_GNUC_NO_INLINE bool counts_describe(struct line_counts *counts,
					     struct describer *describer, struct htmtap_address at,
					     const char *sym)
{
	struct data_names names = { sym };
	struct line_slot *slot;
	bool is_translated;

	if (!at.known)
		return false;
	is_translated = describer->describe(describer, &at, &names);
	slot = counts_slot(counts, &at, &names);
	slot->terms = is_translated && at.known & HTMTAP_HAS_PHYS ? describer->terms : 0;
	slot->count++;
	return true;
}

/* Whether there are @names, or else @syms, is a constant. */
HTMTAP_INLINE bool counts_add_all(struct line_counts *counts, const struct batch *batch,
				  const struct data_names *names, const char *const *syms)
{
	const size_t first = batch->visits->data, end = first + batch_count_addresses(batch);
	const struct htmtap_address *addresses = batch->addresses;
	const uint64_t terms = batch->describer->terms;
	bool has_others = false;

	for (size_t i = first; i < end; i++) {
		const char *sym = names ? names[i].sym : syms ? syms[i] : NULL;
		uint64_t key = line_key(&addresses[i]);
		struct line_slot *slot = &counts->slots[line_index(key, sym)];

		if (htmtap_likely(slot->key == key && slot->sym == sym && slot->terms == terms))
			slot->count++;
		else
			has_others |= !counts_describe(counts, batch->describer, addresses[i], sym);
	}
	return has_others;
}

bool line_counts_add_all(struct line_counts *counts, const struct batch *batch)
{
	if (batch->data)
		return counts_add_all(counts, batch, batch->data, NULL);
	if (batch->syms)
		return counts_add_all(counts, batch, NULL, batch->syms);
	return counts_add_all(counts, batch, NULL, NULL);
}

void line_counts_flush(struct line_counts *counts)
{
	for (size_t i = 0; i < G_N_ELEMENTS(counts->slots); i++)
		if (counts->slots[i].count)
			counts_evict(counts, i);
	counts_pass(counts);
}
