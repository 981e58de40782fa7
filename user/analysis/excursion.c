// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/excursion.h"

/* Where an instruction's access is */
struct access_place {
	uint64_t ea;
	uint64_t key; /* of the page that has `ea`, or 0 */
	bool is_traced;
};

static struct access_place op_place(const struct op *op, const struct htmtap_address *addresses)
{
	const struct htmtap_address *at = &addresses[op->data];

	if (!op_is_traced(op, at))
		return (struct access_place){};
	return (struct access_place){ at->ea & -(uint64_t)op->size, address_key(at), true };
}

/* 0 if it is unknown */
static uint64_t place_key(struct access_place place, uint64_t ea)
{
	return (ea ^ place.ea) < SHADOW_PAGE ? place.key : 0;
}

/* The key of its page if @op moves one whole doubleword, or else 0 */
static uint64_t op_doubleword_key(const struct op *op, struct access_place place)
{
	uint64_t ea = place.ea + op->imm;

	return (op->kind == OP_LOAD || op->kind == OP_STORE) && op->size == 8 && !(ea % 8)
		       ? place_key(place, ea)
		       : 0;
}

static unsigned int doubleword_index(uint64_t ea)
{
	return ea / 8 % PAGE_DOUBLEWORDS;
}

static void excursion_store(struct excursion *excursion, const struct op *op,
			    struct access_place place)
{
	uint64_t start = place.ea + op_offset(op);
	unsigned int index;

	/* Only the clearing of a block has no address, and saved registers are not cleared. */
	if (!place.is_traced && op->kind != OP_ZERO)
		memset(excursion->saved_owners, 0, sizeof(excursion->saved_owners));
	for (unsigned int done = 0; place.is_traced && done < start % 8 + op_size(op); done += 8) {
		uint64_t key = place_key(place, start + done);

		index = doubleword_index(start + done);
		if (!key || excursion->saved_keys[index] == key)
			excursion->saved_owners[index] = 0;
	}
	if (!excursion->slot_owners[op->a] || !op_doubleword_key(op, place))
		return;
	index = doubleword_index(start);
	excursion->saved_keys[index] = place.key;
	excursion->saved_owners[index] = excursion->slot_owners[op->a];
}

/* Of what @op writes to its slot */
static unsigned int excursion_owner(const struct excursion *excursion, const struct op *op,
				    struct access_place place)
{
	unsigned int index = doubleword_index(place.ea + op->imm);

	if (op->kind == OP_COPY)
		return excursion->slot_owners[op->a];
	if (op->kind != OP_LOAD || !excursion->saved_owners[index])
		return 0;
	return excursion->saved_keys[index] == op_doubleword_key(op, place)
		       ? excursion->saved_owners[index]
		       : 0;
}

static void excursion_open(struct excursion *excursion)
{
	excursion->is_open = true;
	for (unsigned int slot = 0; slot < SLOTS; slot++)
		excursion->slot_owners[slot] = slot + 1;
	memset(excursion->saved_owners, 0, sizeof(excursion->saved_owners));
}

void excursion_run(struct excursion *excursion, const struct program *program,
		   const struct htmtap_address *addresses)
{
	struct access_place place = {};

	if (!excursion->is_open)
		excursion_open(excursion);
	effects_add(&excursion->effects, &program->effects);
	if (!excursion->is_whole)
		return;
	for (const struct op *op = program->ops; op < program->ops + program->count; op++) {
		if (op_writes_slot(op))
			excursion->slot_owners[op->to] = excursion_owner(excursion, op, place);
		else if (op->kind == OP_ADDRESS)
			place = op_place(op, addresses);
		else if (op_writes_memory(op))
			excursion_store(excursion, op, place);
	}
}

struct effects excursion_break(struct excursion *excursion)
{
	struct effects written = excursion->effects;

	excursion->effects = (struct effects){};
	excursion->is_open = excursion->is_whole = false;
	return written;
}

struct effects excursion_close(struct excursion *excursion)
{
	bool is_whole = excursion->is_whole;
	struct effects changed = excursion_break(excursion);

	for (unsigned int slot = 0; is_whole && slot < SLOTS; slot++)
		if (excursion->slot_owners[slot] == slot + 1)
			changed.written[slot / 64] &= ~(1ULL << slot % 64);
	excursion->is_whole = true;
	return changed;
}
