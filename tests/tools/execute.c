// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A filter: the states of samples/run_insn.c in. Out go the instruction's operands, and what the
 * machine makes of the state: its numbers, and then the same with a byte of ones for each known
 * one.
 */
#include <stdio.h>

#include <htmtap/operands.h>

#include "values/machine.h"

#define MEMORY 0x11000000
#define CODE 0x11010000
#define MEMORY_BYTES 256

struct state {
	uint64_t gpr[32];
	uint64_t vsr[128];
	uint64_t cr, lr, ctr, xer, fpscr, vscr;
	uint64_t insn;
	uint8_t memory[MEMORY_BYTES];
};

static uint64_t *state_slot(struct state *state, unsigned int slot)
{
	if (slot < SLOT_ZERO)
		return &state->gpr[slot];
	if (slot >= SLOT_VSR)
		return &state->vsr[slot - SLOT_VSR];
	return slot == SLOT_LR ? &state->lr : slot == SLOT_CTR ? &state->ctr : NULL;
}

static unsigned int field_shift(unsigned int field)
{
	return 28 - 4 * field;
}

static struct mapping *machine_page(struct machine *machine)
{
	struct htmtap_address at = { MEMORY, MEMORY, .known = HTMTAP_TRACED };

	return shadow_map(machine->shadow, MEMORY, address_key(&at));
}

static void machine_set(struct machine *machine, struct state *state)
{
	struct value *slots = machine->core->slots;

	core_forget(machine->core, &machine->unknowns);
	for (unsigned int slot = 0; slot < SLOT_TEMP; slot++)
		if (state_slot(state, slot))
			slots[slot] = value_constant(*state_slot(state, slot));
	for (unsigned int i = 0; i < 8; i++)
		slots[SLOT_CR + i] = value_constant(state->cr >> field_shift(i) & 14);
	for (unsigned int i = 0; i < MEMORY_BYTES; i++)
		shadow_write(machine->shadow, machine_page(machine), i, 1,
			     known_sure(state->memory[i]));
}

static void machine_get(struct machine *machine, struct state *state, struct state *mask)
{
	for (unsigned int slot = 0; slot < SLOT_TEMP; slot++) {
		struct known known = value_known(&machine->unknowns, machine->core->slots[slot]);

		if (known.certainty && state_slot(state, slot)) {
			*state_slot(state, slot) = known.number;
			*state_slot(mask, slot) = UINT64_MAX;
		} else if (known.certainty && slot >= SLOT_CR) {
			state->cr |= known.number << field_shift(slot - SLOT_CR);
			mask->cr |= 14ULL << field_shift(slot - SLOT_CR);
		}
	}
	for (unsigned int i = 0; i < MEMORY_BYTES; i++) {
		struct known known = shadow_read(machine->shadow, machine_page(machine), i, 1);

		state->memory[i] = known.number;
		mask->memory[i] = known.certainty ? 0xff : 0;
	}
}

static struct htmtap_address site_address(const struct htmtap_site *site, const struct state *state)
{
	const struct htmtap_facts *facts = &site->facts;
	uint64_t ea = facts->flags & HTMTAP_HAS_BASE ? state->gpr[facts->base] : 0;

	ea += site->insn >> 32 & HTMTAP_PREFIX_RELATIVE ? site->ip.ea : 0;
	ea += facts->flags & HTMTAP_HAS_INDEX ? state->gpr[facts->index] : 0;
	ea += facts->flags & HTMTAP_HAS_OFFSET ? facts->offset : 0;
	return (struct htmtap_address){ ea, ea, .known = HTMTAP_TRACED };
}

static void execute(struct machine *machine, struct state *state)
{
	struct htmtap_site site = { .insn = state->insn,
				    .parts = 1,
				    .ip = { CODE + !(state->insn >> 32) * 4ULL,
					    .known = HTMTAP_HAS_EA } };
	struct state after[2] = {};
	struct op ops[MAX_INSN_OPS];
	struct htmtap_operands operands;
	struct htmtap_address at;
	struct moved moved;
	uint64_t is_known = htmtap_operands_find(&operands, site.insn);

	htmtap_facts_find(&site.facts, site.insn);
	at = site_address(&site, state);
	machine_set(machine, state);
	machine_run(machine, ops, ops_compile(ops, &site, 0, 0), &at, &moved);
	machine_get(machine, &after[0], &after[1]);
	fwrite(&is_known, sizeof(is_known), 1, stdout);
	fwrite(&operands, sizeof(operands), 1, stdout);
	fwrite(after, sizeof(after), 1, stdout);
}

/* With an argument, it takes only instructions, and gives only their operands. */
static void list_operands(void)
{
	struct htmtap_operands operands;
	uint64_t insn;

	while (fread(&insn, sizeof(insn), 1, stdin)) {
		uint64_t is_known = htmtap_operands_find(&operands, insn);

		fwrite(&is_known, sizeof(is_known), 1, stdout);
		fwrite(&operands, sizeof(operands), 1, stdout);
	}
}

int main(int argc, char **argv)
{
	struct machine machine;
	struct state state;
	struct core core;

	if (argc > 1) {
		list_operands();
		return 0;
	}
	machine_init(&machine, true);
	machine.core = &core;
	shadow_switch(machine.shadow, (struct shadow_process){ .is_alone = true });
	while (fread(&state, sizeof(state), 1, stdin))
		execute(&machine, &state);
	machine_release(&machine);
	return 0;
}
