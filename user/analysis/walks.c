// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/walks.h"

static const struct sum_layout walks_layout = { { "count", "reads" }, WALKS_SUMS, WALKS_COUNT };

static int walks_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct sums *walks = container_of(consumer, struct sums, consumer);

	batch_for_each(rec, batch) {
		const struct htmtap_site *site = rec.site;
		uint64_t *sums;

		if (!(site->flags & HTMTAP_WALKED))
			continue;
		sums = sums_of_row(walks, sums_find(walks, state, batch, &rec));
		sums[WALKS_COUNT] += __builtin_popcount(site->flags & HTMTAP_WALKED);
		sums[WALKS_READS] += site->walk_reads;
	}
	return 0;
}

void walks_init(struct sums *walks, struct table *table)
{
	sums_init(walks, table, &walks_layout, walks_batch);
}
