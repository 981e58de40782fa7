// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/columns.h"

#define SLOTS_AT_ONCE 1024

void column_state_init(struct column_state *state, bool whole)
{
	state->whole = whole;
	state->shapes = g_new(struct column_shape, COLUMN_RUNS_MOST);
	state->slot_capacity = SLOTS_AT_ONCE;
	state->slots = g_new(struct column_slot, state->slot_capacity);
}

void column_state_reset(struct column_state *state)
{
	state->shape_count = state->slot_count = state->slots_cleared = 0;
	state->seq = state->cycles = state->last_ea = 0;
	state->recent = (struct recent_deltas){};
	memset(state->pages, 0, sizeof(state->pages));
	if (state->whole)
		memset(state->translations, 0, sizeof(state->translations));
	memset(state->regions, 0, sizeof(state->regions));
}

void column_state_release(struct column_state *state)
{
	g_free(state->shapes);
	g_free(state->slots);
}

void column_state_clear_slots(struct column_state *state)
{
	if (state->slots_cleared == state->slot_capacity) {
		state->slot_capacity *= 2;
		state->slots = g_renew(struct column_slot, state->slots, state->slot_capacity);
	}
	memset(state->slots + state->slots_cleared, 0, SLOTS_AT_ONCE * sizeof(*state->slots));
	state->slots_cleared += SLOTS_AT_ONCE;
}
