/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes that a load or store of a chapter moves. A search asks this of nearly every visit. */
#ifndef ANALYSIS_MEMORY_RANGE_H
#define ANALYSIS_MEMORY_RANGE_H

#include "analysis/history.h"

/* Where the access of the operation at @moment goes. @batch is history_visits() of its chapter. */
HTMTAP_INLINE struct known history_ea(struct history *history, const struct batch *batch,
				      struct moment moment)
{
	const struct op *address = op_address(batch_op(batch, moment));
	const struct htmtap_address *at =
		&batch->addresses[batch->visits[moment.visit].data + address->data];

	if (htmtap_likely(op_is_traced(address, at)))
		return known_sure(at->ea & -(uint64_t)address->size);
	return history_op(history, moment).ea;
}

/* Up to @size bytes from @ea on, which the record of @op accesses in the visit of that number */
HTMTAP_INLINE struct memory_range batch_range(const struct batch *batch, unsigned int visit,
					      const struct op *op, uint64_t ea, unsigned int size)
{
	struct record rec = visit_record(batch, &batch->visits[visit], op->site);
	const struct htmtap_address *second = record_addr2(&rec);
	uint64_t key = address_key(rec.addr);

	if (!rec.site->parts && rec.site->ip.known & HTMTAP_HAS_LOGICAL)
		key = linear_key(ea, rec.site->ip.lp);
	else if (second->known && second->ea >> SHADOW_SHIFT == ea >> SHADOW_SHIFT)
		key = address_key(second);
	else if (key && rec.addr->ea >> SHADOW_SHIFT != ea >> SHADOW_SHIFT)
		key++;
	return (struct memory_range){ key, ea, batch->thread ? batch->thread->pid : 0,
				      MIN(size, SHADOW_PAGE - ea % SHADOW_PAGE) };
}

/* The same from @offset on of what @ran moves. Without its address, the size is 0. */
static inline struct memory_range replayed_range(const struct replay *replay,
						 const struct replayed *ran, unsigned int offset,
						 unsigned int size)
{
	if (!ran->ea.certainty)
		return (struct memory_range){};
	return batch_range(&replay->held->batch, ran->visit, &ran->op,
			   ran->ea.number + op_offset(&ran->op) + offset, size);
}

/* How many bytes it moves, or at most */
static inline unsigned int replayed_size(const struct replay *replay, const struct replayed *ran)
{
	struct known length = replay_known(replay, ran->b);

	if ((ran->op.kind == OP_STORE_LENGTH || ran->op.kind == OP_LOAD_LENGTH) && length.certainty)
		return op_length(&ran->op, length.number);
	return op_size(&ran->op);
}

#endif
