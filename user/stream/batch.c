// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/batch.h"

const struct htmtap_address no_address;
const struct data_names no_data_names;
const struct access_value no_access_value;

G_STATIC_ASSERT(BATCH_ADDRESSES << ACCESS_DATA_SHIFT <= 1 << REF_VISIT_SHIFT);

unsigned int batch_list(const struct batch *batch, enum walk walk, struct record_ref *list)
{
	struct record_ref *ref = list;

	for (unsigned int i = 0, count = batch->count; i < count; i++) {
		const struct visit visit = batch->visits[i];
		const struct run *run = visit.run;
		uint32_t first = i << REF_VISIT_SHIFT | visit.data << ACCESS_DATA_SHIFT;
		uint32_t mask = visit_mask(&visit, walk);
		uint8_t listed[RUN_LISTED]; /* the compiler knows that the list is not in this */

		memcpy(listed, run->listed, sizeof(listed));
		/* All at once, since how many there are is hard to predict. */
		if (htmtap_likely(mask == run->with_data && run->data_count <= RUN_LISTED &&
				  run->data_count == run->accesses)) {
			for (unsigned int k = 0; k < RUN_LISTED; k++)
				ref[k].bits = first + (k << ACCESS_DATA_SHIFT) + listed[k];
			ref += run->data_count;
			continue;
		}
		for (; mask; mask &= mask - 1) {
			unsigned int index = __builtin_ctz(mask);

			ref++->bits =
				first + (run->first_access[index] << ACCESS_DATA_SHIFT) + index;
		}
	}
	return ref - list;
}

uint32_t visit_within(const struct batch *batch, const struct visit *visit, uint64_t first,
		      uint64_t last)
{
	uint64_t seq = visit_seq(batch, visit);
	uint32_t mask = run_all(visit->run);

	if (last < seq || (first > seq && first - seq >= RUN_SITES))
		return 0;
	if (first > seq)
		mask &= UINT32_MAX << (first - seq);
	if (last - seq < RUN_SITES)
		mask &= UINT32_MAX >> (RUN_SITES - 1 - (last - seq));
	return mask;
}

void batch_advance(struct batch *batch, unsigned int count)
{
	batch->visits += count;
	batch->count -= count;
	if (batch->cycles)
		batch->cycles += count;
	if (batch->repeats)
		batch->repeats += count;
	if (batch->frames)
		batch->frames += count;
	if (batch->heap_events)
		batch->heap_events += count;
}

struct batch batch_split(struct batch *batch, unsigned int count)
{
	struct batch front = *batch;

	front.count = count;
	if (count < batch->count) {
		front.selected = 0;
		batch_for_each_visit(visit, &front)
			front.selected += visit_selected(visit) * visit_repeats(batch, visit);
	}
	batch->selected -= front.selected;
	batch_advance(batch, count);
	return front;
}

/* @mask without its lowest @count bits */
static uint32_t mask_after(uint32_t mask, unsigned int count)
{
	while (count--)
		mask &= mask - 1;
	return mask;
}

void batch_drop(struct batch *batch, unsigned int count)
{
	struct visit *visit = batch->visits, *end = visit + batch->count;

	batch->selected -= count;
	for (; visit < end && visit_selected(visit) <= count; visit++)
		count -= visit_selected(visit);
	if (count)
		visit->mask = mask_after(visit->mask, count);
	batch_advance(batch, visit - batch->visits);
}

uint32_t batch_truncate(struct batch *batch, unsigned int count)
{
	struct visit *visit = batch->visits;
	uint32_t lost;

	if (count == batch->selected)
		return 0;
	batch->selected = count;
	for (; visit_selected(visit) < count; visit++)
		count -= visit_selected(visit);
	lost = mask_after(visit->mask, count);
	visit->mask &= ~lost;
	batch->count = visit + 1 - batch->visits;
	return lost;
}

static unsigned int visit_count_untranslated(const struct batch *batch, const struct visit *visit)
{
	uint32_t by_site = visit->mask & visit->run->untranslated;
	uint32_t by_data = batch->untranslated ? visit_mask(visit, WALK_WITH_DATA) & ~by_site : 0;
	unsigned int count = by_site == visit->mask ? visit_selected(visit)
						    : (unsigned int)__builtin_popcount(by_site);

	for (; by_data; by_data &= by_data - 1) {
		struct record rec = visit_record(batch, visit, __builtin_ctz(by_data));

		count += htmtap_untranslated(rec.addr) || htmtap_untranslated(record_addr2(&rec));
	}
	return count;
}

unsigned int batch_count_untranslated(const struct batch *batch)
{
	unsigned int count = 0;

	if (!(batch->flags & RUN_TRANSLATED))
		return batch->selected;
	if (batch->untranslated || batch->flags & RUN_UNTRANSLATED)
		batch_for_each_visit(visit, batch)
			count += visit_count_untranslated(batch, visit) *
				 visit_repeats(batch, visit);
	return count;
}
