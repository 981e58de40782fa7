// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/columns.h"

void column_state_init(struct column_state *state, bool whole)
{
	state->whole = whole;
	state->shapes = g_array_new(false, false, sizeof(struct column_shape));
	state->slots = g_array_new(false, true, sizeof(struct column_slot));
}

void column_state_reset(struct column_state *state)
{
	g_array_set_size(state->shapes, 0);
	g_array_set_size(state->slots, 0);
	state->seq = state->cycles = state->last_ea = 0;
	state->recent = (struct recent_deltas){};
	memset(state->pages, 0, sizeof(state->pages));
	memset(state->regions, 0, sizeof(state->regions));
}

void column_state_release(struct column_state *state)
{
	g_array_unref(state->shapes);
	g_array_unref(state->slots);
}

uint32_t column_state_define(struct column_state *state, uint32_t number, unsigned int length,
			     unsigned int accesses)
{
	struct column_shape shape = { number, state->slots->len, length, accesses };

	g_array_append_val(state->shapes, shape);
	g_array_set_size(state->slots, state->slots->len + accesses);
	return state->shapes->len - 1;
}
