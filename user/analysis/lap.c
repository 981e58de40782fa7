// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/lap.h"

static uint64_t line_bit(uint64_t ea)
{
	return 1ULL << ea % SHADOW_PAGE / LINE_BYTES;
}

/* An access is of up to two blocks, and may begin at the start of its address's block. */
void lap_add_range(struct lap *lap, const struct memory_range *range)
{
	uint64_t first = range->ea - 2 * HTMTAP_CACHE_BLOCK;

	for (uint64_t done = 0; done <= 3 * HTMTAP_CACHE_BLOCK + LINE_BYTES; done += LINE_BYTES)
		lap->near |= line_bit(first + done);
}

static bool lap_is_near(const struct lap *lap, const struct htmtap_address *at)
{
	return lap->near & line_bit(at->ea) || !(at->known & HTMTAP_HAS_EA);
}

/* The two visits have one run. */
static bool visits_access_alike(const struct visit *one, const struct visit *other,
				const struct batch *batch, const struct lap *lap)
{
	const struct htmtap_address *own = batch->addresses + one->data;
	const struct htmtap_address *later = batch->addresses + other->data;

	for (unsigned int i = 0; i < one->run->accesses; i++)
		if ((lap_is_near(lap, &own[i]) || lap_is_near(lap, &later[i])) &&
		    memcmp(&own[i], &later[i], sizeof(*own)) != 0)
			return false;
	return !one->run->program->effects.unplaced;
}

/* The visit after a lap counts too, since it may show that a conditional store has failed. */
unsigned int lap_count_alike(const struct lap *lap, const struct replay *replay)
{
	const struct batch *batch = &replay->held->batch;
	const struct visit *visits = batch->visits;
	unsigned int length = lap->last - lap->first, end = lap->first + 2;

	if (!length || lap->last + 1 >= batch->count)
		return 0;
	for (unsigned int i; i = end - 1, end; end--)
		if (visits[i].run != visits[i + length].run ||
		    replay->paths[i] != replay->paths[i + length] ||
		    (lap->near &&
		     !visits_access_alike(&visits[i], &visits[i + length], batch, lap)))
			break;
	return (lap->first - MIN(end, lap->first)) / length;
}
