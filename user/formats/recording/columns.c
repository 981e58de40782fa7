// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/columns.h"

#include "base/memory.h"

#define SLOTS_AT_ONCE 1024

void column_state_reset(struct column_state *state)
{
	state->shape_count = state->slot_count = state->slots_cleared = 0;
	state->seq = state->cycles = state->last_ea = 0;
	state->recent = (struct recent_deltas){};
	memset(state->pages, 0, sizeof(state->pages));
	g_free(state->translations);
	state->translations =
		state->whole ? g_new0(struct column_translation, 1 << COLUMN_PAGE_BITS) : NULL;
	memset(state->regions, 0, sizeof(state->regions));
}

void column_state_release(struct column_state *state)
{
	g_free(state->translations);
	array_free(state->shapes);
	array_free(state->slots);
}

void column_state_grow(struct column_state *state)
{
	uint32_t end = state->slots_cleared + SLOTS_AT_ONCE;

	if (state->shape_count == state->shape_capacity)
		state->shapes = array_reach(state->shapes, &state->shape_capacity,
					    state->shape_count, sizeof(*state->shapes));
	if (end > state->slot_capacity)
		state->slots = array_reach(state->slots, &state->slot_capacity, end,
					   sizeof(*state->slots));
	if (state->slot_count <= state->slots_cleared)
		return;
	memset(state->slots + state->slots_cleared, 0, SLOTS_AT_ONCE * sizeof(*state->slots));
	state->slots_cleared = end;
}
