// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the input of an operation by which a way goes on. */
#include "analysis/way.h"

#define LEAST_POINTER 65536
#define MOST_HOPS 8 /* that are looked back to tell a pointer from an index */

enum pointer_rank {
	RANK_NONE,
	RANK_CONSTANT,
	RANK_INTEGER,
	RANK_POINTER,
};

static enum pointer_rank walker_rank(const struct walker *walker, unsigned int slot)
{
	struct moment moment = walker->moment;
	struct known known = history_register(walker->history, moment, slot);
	bool is_small = known.certainty && known.number + LEAST_POINTER < 2ULL * LEAST_POINTER;

	if (slot == SLOT_ZERO)
		return RANK_NONE;
	for (int hops = 0;
	     hops < MOST_HOPS && !search_register(walker->history, &moment, slot, false); hops++) {
		const struct replayed ran = history_op(walker->history, moment);
		const struct op *op = &ran.op;

		if (op->kind == OP_CONSTANT && is_small)
			return RANK_CONSTANT;
		if ((op_loads(op) && op->size < 8) || op->kind >= OP_COMPARE_BYTES ||
		    op->kind == OP_EXTEND || op->kind == OP_ROTATE_WORD ||
		    (op->kind == OP_ROTATE && (op->c || !(op->imm >> 32))))
			return RANK_INTEGER;
		if (op->kind != OP_COPY && op->kind != OP_ADD_CONSTANT)
			break;
		slot = op->a;
	}
	return is_small ? RANK_INTEGER : RANK_POINTER;
}

/* A step that comes again follows the same input. */
static bool walker_takes_b(struct walker *walker, unsigned int a, unsigned int b,
			   const struct step *step)
{
	const struct step *known = way_find(walker->way, step);

	if (known && ((known->followed == a && known->passed == b) ||
		      (known->followed == b && known->passed == a)))
		return known->followed == b;
	history_want_values(walker->history);
	return !walker->history->lacks_values && walker_rank(walker, b) > walker_rank(walker, a);
}

void walker_choose(struct walker *walker, unsigned int a, unsigned int b, struct step *step)
{
	bool takes_b =
		a == SLOT_ZERO || (b != SLOT_ZERO && a != b && walker_takes_b(walker, a, b, step));

	step->followed = walker->slot = takes_b ? b : a;
	step->passed = takes_b ? a : b;
	if (step->passed != SLOT_ZERO && step->passed != walker->slot && step->passed < SLOT_TEMP)
		step->other = slot_to_string(step->passed);
}

/* The input of an isel, or SLOTS if that is unknown */
static unsigned int replayed_choice(const struct replay *replay, const struct replayed *ran)
{
	struct known condition = replay_known(replay, ran->c);
	struct known result = replay_known(replay, ran->result);
	struct known a = replay_known(replay, ran->a), b = replay_known(replay, ran->b);

	if (condition.certainty && ran->op.size >= CR_EQ)
		return condition.number & ran->op.size ? ran->op.a : ran->op.b;
	if (result.certainty && a.certainty && a.number != result.number)
		return ran->op.b;
	return result.certainty && b.certainty && b.number != result.number ? ran->op.a : SLOTS;
}

/*
 * The slot that byte *@byte of the result is a plain copy from, with the byte there; SLOT_ZERO for
 * a byte that is cleared; or SLOTS for one that is computed.
 */
static unsigned int replayed_source(const struct replay *replay, const struct replayed *ran,
				    unsigned int *byte)
{
	const struct op *op = &ran->op;
	unsigned int mask = op->imm >> 8 * *byte & 0xff;
	struct known picks;

	switch (op->kind) {
	case OP_COPY:
		return op->a;
	case OP_SELECT:
		return replayed_choice(replay, ran);
	case OP_SHUFFLE:
	case OP_PERMUTE:
		picks = op->kind == OP_PERMUTE ? replay_known(replay, ran->c) : known_sure(op->imm);
		return picks.certainty ? op_picked(op, picks.number, byte) : SLOTS;
	case OP_EXTEND:
		return !op->c && *byte < op->size ? op->a : SLOTS;
	case OP_ROTATE:
	case OP_ROTATE_WORD:
		/* It widens a word. */
		return !op->c && op->b == SLOT_ZERO && op->imm == UINT32_MAX && mask ? op->a
										     : SLOTS;
	default:
		return SLOTS;
	}
}

bool walker_may_move(struct walker *walker, const struct op *op, const struct step *step)
{
	if (op->kind != OP_SELECT && op->kind != OP_PERMUTE)
		return true;
	if (way_find(walker->way, step))
		return false;
	history_want_values(walker->history);
	return true;
}

bool walker_take_move(struct walker *walker, const struct replay *replay,
		      const struct replayed *ran)
{
	unsigned int first = walker->first, size = 1;
	unsigned int slot = replayed_source(replay, ran, &first);

	if (slot == SLOTS || slot == SLOT_ZERO)
		return false;
	for (; size < walker->size; size++) {
		unsigned int byte = walker->first + size;

		if (replayed_source(replay, ran, &byte) != slot || byte != first + size)
			break;
	}
	walker->size = size;
	walker->slot = slot;
	walker->first = first;
	return true;
}
