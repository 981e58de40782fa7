// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/footprint.h"

#define VISITS_AHEAD 8

static uint8_t site_span(const struct htmtap_site *site, uint64_t space)
{
	const struct htmtap_facts *facts = &site->facts;

	if (site->type != HTMTAP_INSN)
		return SPAN_NONE;
	if (facts->op == HTMTAP_OP_CACHE || facts->flags & HTMTAP_ALIGNS ||
	    facts->size > HTMTAP_CACHE_BLOCK || site_space(site) != space)
		return SPAN_ODD;
	return MAX(facts->size, 1);
}

const struct footprint *footprint_new(const struct run *run, struct run_table *table)
{
	size_t groups = (MAX(run->accesses, 1) + FOOTPRINT_GROUP - 1) / FOOTPRINT_GROUP;
	struct footprint *footprint =
		run_table_alloc(table, sizeof(*footprint) + groups * sizeof(*footprint->groups));
	uint64_t *line = run_table_alloc(table, __builtin_popcount(run->new_lines) * sizeof(*line));

	footprint->space = site_space(&run->sites[0]->traced);
	footprint->lines = line;
	for (unsigned int i = 0; i < run->length; i++) {
		const struct htmtap_site *site = &run->sites[i]->traced;
		struct footprint_group *group =
			&footprint->groups[run->first_access[i] / FOOTPRINT_GROUP];

		if (run->new_lines >> i & 1)
			*line++ = site->type == HTMTAP_INSN && site->ip.known & HTMTAP_HAS_PHYS
					  ? site->ip.phys / HTMTAP_CACHE_BLOCK
					  : NO_LINE;
		if (!site->parts)
			continue;
		group->spans[run->first_access[i] % FOOTPRINT_GROUP] =
			site_span(site, footprint->space);
		group->indexes[run->first_access[i] % FOOTPRINT_GROUP] = i;
	}
	return footprint;
}

void access_columns_fill(struct access_columns *restrict columns, const struct batch *batch,
			 bool only_selected)
{
	const struct visit *visits = batch->visits;
	unsigned int end = visits->data;

	for (unsigned int i = 0, count = batch->count; i < count; i++) {
		const struct run *run = visits[i].run;
		const struct footprint_group *group = run->footprint->groups;
		unsigned int data = visits[i].data;

		if (i + 2 * VISITS_AHEAD < count) {
			__builtin_prefetch(visits[i + 2 * VISITS_AHEAD].run);
			__builtin_prefetch(&visits[i + 2 * VISITS_AHEAD].run->footprint);
			__builtin_prefetch(visits[i + VISITS_AHEAD].run->footprint);
		}
		if (htmtap_unlikely(data > end))
			memset(columns->spans + end, SPAN_NONE, data - end);
		end = data + run->accesses;
		columns->spaces[i] = run->footprint->space;
		/* A group at a time, since how many there are is hard to predict. */
		do {
			memcpy(columns->spans + data, group->spans, FOOTPRINT_GROUP);
			memcpy(columns->indexes + data, group++->indexes, FOOTPRINT_GROUP);
			for (unsigned int k = 0; k < FOOTPRINT_GROUP; k++)
				(columns->visits + data)[k] = i;
		} while (htmtap_unlikely((data += FOOTPRINT_GROUP) < end));
		for (uint32_t left = only_selected ? run->with_data & ~visits[i].mask : 0; left;
		     left &= left - 1)
			columns->spans[visits[i].data + run->first_access[__builtin_ctz(left)]] =
				SPAN_NONE;
	}
}
