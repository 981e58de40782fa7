// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/line_counts.h"

#include "stream/field.h"

#define LINE_MASK (~(uint64_t)(CACHE_LINE - 1))

static void counts_pass(struct line_counts *counts)
{
	static const struct code_names no_names;
	static const struct site site = { .names = &no_names, .traced.parts = 1 };
	static const struct run run = { .with_data = 1, .length = 1, .sites = { &site } };
	struct htmtap_address addresses[LINES_AT_ONCE];
	struct data_names names[LINES_AT_ONCE];
	struct record_ref list[LINES_AT_ONCE];
	struct visit visits[LINES_AT_ONCE];
	uint64_t repeats[LINES_AT_ONCE];
	struct batch batch = { .visits = visits, .addresses = addresses, .data = names };

	for (unsigned int i = 0; i < counts->evicted_count; i++) {
		const struct counted_line *line = &counts->evicted[i];

		visits[i] = (struct visit){ &run, 1, .data = i };
		addresses[i] = line->line;
		names[i] = (struct data_names){ line->sym, NULL, line->owner, line->node_plus_one };
		list[i].bits = i << REF_VISIT_SHIFT | i << ACCESS_DATA_SHIFT;
		repeats[i] = line->count;
	}
	batch.count = counts->evicted_count;
	counts->evicted_count = 0;
	counts->take(counts, &batch, list, repeats, batch.count);
}

static void counts_evict(struct line_counts *counts, struct counted_line *slot)
{
	counts->evicted[counts->evicted_count] = *slot;
	counts->evicted_count += slot->count != 0;
	slot->count = 0;
	if (counts->evicted_count == LINES_AT_ONCE)
		counts_pass(counts);
}

static G_GNUC_NO_INLINE void counts_replace(struct line_counts *counts, struct counted_line *slot,
					    const struct htmtap_address *at,
					    const struct data_names *names)
{
	counts_evict(counts, slot);
	*slot = (struct counted_line){
		{ 0, at->phys & LINE_MASK, at->logical & LINE_MASK, at->lp, at->known },
		names->sym,
		names->owner,
		names->node_plus_one,
	};
}

/* Whether there are @names is a constant. */
HTMTAP_INLINE bool counts_add_list(struct line_counts *counts,
				   const struct htmtap_address *addresses,
				   const struct data_names *names, const struct record_ref *list,
				   unsigned int count)
{
	static const struct data_names
		none; /* unlike no_data_names, the compiler sees through it */
	bool has_others = false;

	for (const struct record_ref *ref = list; ref < list + count; ref++) {
		const struct htmtap_address *at = &addresses[ref_data(*ref)];
		const struct data_names *own = names ? &names[ref_data(*ref)] : &none;
		uint64_t hash = htmtap_hash(0, at->phys / CACHE_LINE + (uintptr_t)own->sym);
		struct counted_line *slot = &counts->slots[hash >> (64 - LINE_SLOT_BITS)];

		if (htmtap_unlikely(!at->known)) {
			has_others = true;
			continue;
		}
		if (htmtap_unlikely(
			    (((at->phys ^ slot->line.phys) | (at->logical ^ slot->line.logical)) &
			     LINE_MASK) |
			    (at->lp ^ slot->line.lp) | (at->known ^ slot->line.known) |
			    ((uintptr_t)own->sym ^ (uintptr_t)slot->sym) |
			    ((uintptr_t)own->owner ^ (uintptr_t)slot->owner) |
			    (own->node_plus_one ^ slot->node_plus_one)))
			counts_replace(counts, slot, at, own);
		slot->count++;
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

void line_counts_flush(struct line_counts *counts)
{
	for (unsigned int i = 0; i < G_N_ELEMENTS(counts->slots); i++)
		if (counts->slots[i].count)
			counts_evict(counts, &counts->slots[i]);
	counts_pass(counts);
}
