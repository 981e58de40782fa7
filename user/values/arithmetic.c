// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/arithmetic.h"

#define MOST_ALIGNMENT 128 /* a pointer that is rounded further has left its block */
#define LEAST_POINTER (1ULL << 24)

bool value_is_integer(const struct unknowns *unknowns, struct value value)
{
	struct known known = value_known(unknowns, value);

	if (value.tag >= TAG_FIRST_BLOCK)
		return false;
	if (known.certainty)
		return known.number + LEAST_POINTER < 2 * LEAST_POINTER;
	return value_has_shape(unknowns, value, SHAPE_INTEGER);
}

static unsigned int shape_of_both(const struct unknowns *unknowns, struct value a, struct value b)
{
	return value_is_integer(unknowns, a) && value_is_integer(unknowns, b) ? SHAPE_INTEGER : 0;
}

/* Neither is sure. */
struct value value_add_unknowns(struct unknowns *unknowns, struct value a, struct value b)
{
	struct known of_a = value_known(unknowns, a), of_b = value_known(unknowns, b);
	struct value sum = of_b.certainty ? a : b;

	if (!of_a.certainty && !of_b.certainty)
		return value_unknown(unknowns, shape_of_both(unknowns, a, b));
	sum.offset += of_b.certainty ? of_b.number : of_a.number;
	sum = value_assume(unknowns, sum);
	unknowns->all[sum.unknown].shape = shape_of_both(unknowns, a, b);
	return sum;
}

static uint32_t difference_tag(const struct unknowns *unknowns, struct value a, struct value b)
{
	struct known subtracted = value_known(unknowns, b);

	if (b.tag)
		return a.tag == b.tag && b.tag != TAG_DISTANCE ? TAG_NONE : TAG_DISTANCE;
	return a.tag && subtracted.certainty && !value_is_integer(unknowns, b) ? TAG_DISTANCE
									       : a.tag;
}

struct value value_subtract(struct unknowns *unknowns, struct value a, struct value b)
{
	struct known negated = value_known(unknowns, b);
	uint32_t tag = difference_tag(unknowns, a, b);
	struct value difference;

	negated.number = -negated.number;
	if (a.unknown == b.unknown)
		difference = value_constant(a.offset - b.offset);
	else if (negated.certainty)
		difference = value_add(unknowns, a, value_from(unknowns, negated, 0));
	else
		difference = value_unknown(unknowns, value_is_integer(unknowns, b) &&
								     !value_is_integer(unknowns, a)
							     ? 0
							     : SHAPE_INTEGER);
	difference.tag = tag;
	return difference;
}

static unsigned int shape_of_mask(uint64_t mask)
{
	if (mask >> 32)
		return SHAPE_INTEGER;
	return mask >> 31 ? SHAPE_U32 : SHAPE_U31;
}

static unsigned int op_shape(const struct op *op)
{
	bool has_b = op->b != SLOT_ZERO;

	switch (op->kind) {
	case OP_ROTATE:
	case OP_ROTATE_WORD:
		if (has_b || (!op->c && op->imm >> 32))
			return 0;
		return shape_of_mask(op->imm);
	case OP_EXTEND:
		return op->c ? SHAPE_INTEGER : SHAPE_S32;
	case OP_AND:
		return has_b ? 0 : shape_of_mask(op->imm);
	case OP_AND_NOT:
	case OP_OR:
	case OP_XOR:
		return 0;
	default:
		return SHAPE_INTEGER;
	}
}

/* Whether @op changes no more than the lowest bits of a, as when a pointer is aligned or marked */
static bool op_keeps_pointer(const struct op *op, struct known b)
{
	if (!b.certainty)
		return false;
	switch (op->kind) {
	case OP_ROTATE:
		return !op->c && ~op->imm < MOST_ALIGNMENT;
	case OP_AND:
		return ~(b.number + op->imm) < MOST_ALIGNMENT;
	case OP_AND_NOT:
	case OP_OR:
		return b.number + op->imm < MOST_ALIGNMENT;
	default:
		return false;
	}
}

/* Whether @op widens a word that is as wide already */
static bool op_changes_nothing(const struct unknowns *unknowns, const struct op *op, struct value a)
{
	if (op->c || op->b != SLOT_ZERO)
		return false;
	if (op->kind == OP_EXTEND)
		return op->size == 4 && value_has_shape(unknowns, a, SHAPE_S32);
	return (op->kind == OP_ROTATE || op->kind == OP_ROTATE_WORD) && op->imm == UINT32_MAX &&
	       value_has_shape(unknowns, a, SHAPE_U32);
}

struct value value_compute(struct unknowns *unknowns, const struct op *op, struct value a,
			   struct value b)
{
	struct known of_a = value_known(unknowns, a), of_b = value_known(unknowns, b);
	struct known known = { 0, MIN(of_a.certainty, of_b.certainty) };
	struct value result;

	if (known.certainty && !op_compute(op, of_a.number, of_b.number, &known.number))
		known = (struct known){};
	if (known.certainty != SURE && op_changes_nothing(unknowns, op, a))
		return a;
	result = value_from(unknowns, known, known.certainty == SURE ? 0 : op_shape(op));
	if (a.tag && !b.tag && op_keeps_pointer(op, of_b) && !unknowns->all[a.unknown].refuted)
		result.tag = a.tag;
	return result;
}

static bool value_is_null(const struct unknowns *unknowns, struct value value)
{
	struct known known = value_known(unknowns, value);

	return known.certainty == SURE && !known.number;
}

struct value value_select(struct unknowns *unknowns, const struct op *op, const struct value *slots)
{
	struct known condition = value_known(unknowns, slots[op->c]);
	struct value a = slots[op->a], b = slots[op->b], result;

	if (condition.certainty && op->size >= CR_EQ) {
		result = condition.number & op->size ? a : b;
		return condition.certainty == SURE ? result : value_assume(unknowns, result);
	}
	result = value_unknown(unknowns, shape_of_both(unknowns, a, b));
	/* No access goes through the null pointer, so any access has the other one's block. */
	if (a.tag == b.tag || value_is_null(unknowns, b))
		result.tag = a.tag;
	else if (value_is_null(unknowns, a))
		result.tag = b.tag;
	return result;
}

struct value value_shuffle(struct unknowns *unknowns, const struct op *op,
			   const struct value *slots)
{
	bool permutes = op->kind == OP_PERMUTE;
	struct known picks = permutes ? value_known(unknowns, slots[op->c]) : known_sure(op->imm);
	struct known known = { 0, picks.certainty };

	for (unsigned int i = 0; i < 8 && known.certainty; i++) {
		unsigned int byte = i;
		unsigned int slot = op_picked(op, picks.number, &byte);
		struct known from = value_known(unknowns, slots[slot]);

		known.number |= (from.number >> 8 * byte & 0xff) << 8 * i;
		known.certainty = MIN(known.certainty, from.certainty);
	}
	return value_from(unknowns, known.certainty ? known : (struct known){}, 0);
}
