// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/op.h"

#include <htmtap/operands.h>

#define LAST_VOLATILE_GPR 12

static uint64_t rotate_left(uint64_t value, unsigned int bits)
{
	return value << bits | value >> (-bits & 63);
}

static uint64_t op_widen(const struct op *op, uint64_t value)
{
	if (op->size == 8)
		return value;
	return op->c ? (uint64_t)(int32_t)value : (uint32_t)value;
}

static uint64_t compare_bytes(uint64_t a, uint64_t b)
{
	uint64_t equal = 0;

	for (uint64_t byte = 0xff; byte; byte <<= 8)
		equal |= (a ^ b) & byte ? 0 : byte;
	return equal;
}

/* A word's quotient has undefined high bits, so the compiler leaves those opaque. */
static bool op_divide(const struct op *op, uint64_t a, uint64_t b, uint64_t *result)
{
	if (!b || (op->c && b == UINT64_MAX))
		return false;
	if (op->kind == OP_DIVIDE)
		*result = op->c ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
	else
		*result = op->c ? (uint64_t)((int64_t)a % (int64_t)b) : a % b;
	return true;
}

/* @a and @b have been widened. */
static uint64_t op_compute_sized(const struct op *op, uint64_t a, uint64_t b)
{
	unsigned int bits = 8 * op->size, shift = b & (2 * bits - 1);

	switch (op->kind) {
	case OP_COMPARE:
		if (a == b)
			return CR_EQ;
		return (op->c ? (int64_t)a < (int64_t)b : a < b) ? CR_LT : CR_GT;
	case OP_MULTIPLY:
		return a * b;
	case OP_MULTIPLY_HIGH:
		if (op->c)
			return (__int128)(int64_t)a * (int64_t)b >> 64;
		return (unsigned __int128)a * b >> 64;
	case OP_SHIFT_LEFT:
		return shift < bits ? a << shift & low_bytes(op->size) : 0;
	case OP_SHIFT_RIGHT:
		if (op->c)
			return (int64_t)a >> MIN(shift, 63);
		return shift < bits ? a >> shift : 0;
	case OP_LEADING_ZEROS:
		return a ? __builtin_clzll(a) + bits - 64 : bits;
	default:
		return a ? (unsigned int)__builtin_ctzll(a) : bits;
	}
}

static uint64_t op_compute_bits(const struct op *op, uint64_t a, uint64_t b)
{
	switch (op->kind) {
	case OP_EXTEND:
		return (uint64_t)htmtap_sign_extend(a, 8 * op->size) << op->c;
	case OP_AND:
		return a & b;
	case OP_AND_NOT:
		return a & ~b;
	case OP_OR:
		return a | b;
	case OP_OR_NOT:
		return a | ~b;
	case OP_XOR:
		return a ^ b;
	case OP_NAND:
		return ~(a & b);
	case OP_NOR:
		return ~(a | b);
	case OP_EQUIVALENT:
		return ~(a ^ b);
	case OP_COMPARE_BYTES:
		return compare_bytes(a, b);
	default:
		return __builtin_popcountll(a);
	}
}

bool op_compute(const struct op *op, uint64_t a, uint64_t b, uint64_t *result)
{
	switch (op->kind) {
	case OP_ROTATE_WORD:
		a = a << 32 | (uint32_t)a;
		G_GNUC_FALLTHROUGH;
	case OP_ROTATE:
		*result = (rotate_left(a, op->c) & op->imm) | (b & ~op->imm);
		return true;
	case OP_EXTEND ... OP_COUNT_ONES:
		*result = op_compute_bits(op, a, b + op->imm);
		return true;
	case OP_DIVIDE:
	case OP_MODULO:
		return op_divide(op, op_widen(op, a), op_widen(op, b + op->imm), result);
	default:
		*result = op_compute_sized(op, op_widen(op, a), op_widen(op, b + op->imm));
		return true;
	}
}

/* Linux and the hypervisor keep r1, r2 and r13 to r31. Neither promises the rest in every call. */
bool slot_is_volatile(unsigned int slot)
{
	if (slot < SLOT_ZERO)
		return !slot || (slot >= 3 && slot <= LAST_VOLATILE_GPR);
	return slot == SLOT_LR || slot == SLOT_CTR || (slot >= SLOT_CR && slot < SLOT_VSR);
}

static const char *slot_spell(unsigned int slot)
{
	static const char *const specials[] = { "0",	 "lr",	  "ctr",   "tar",    "sprg0",
						"sprg1", "sprg2", "sprg3", "hsprg0", "hsprg1" };
	unsigned int vsr = (slot - SLOT_VSR) / 2;
	char text[16];

	if (slot < SLOT_ZERO)
		g_snprintf(text, sizeof(text), "r%u", slot);
	else if (slot < SLOT_CR)
		g_strlcpy(text, specials[slot - SLOT_ZERO], sizeof(text));
	else if (slot < SLOT_VSR)
		g_snprintf(text, sizeof(text), "cr%u", slot - SLOT_CR);
	else
		g_snprintf(text, sizeof(text), "vs%u%s", vsr, (slot - SLOT_VSR) % 2 ? ".1" : "");
	return intern(text);
}

const char *slot_to_string(unsigned int slot)
{
	static _Thread_local const char *spelled[SLOTS];

	return spelled[slot] = spelled[slot] ?: slot_spell(slot);
}

bool slot_parse(const char *text, unsigned int *slot)
{
	g_autofree char *name = g_ascii_strdown(text + (*text == '%' || *text == '$'), -1);
	guint64 number;

	if (g_str_equal(name, "sp")) {
		*slot = SLOT_STACK;
		return true;
	}
	if ((*name == 'f' || *name == 'v') &&
	    g_ascii_string_to_unsigned(name + 1, 10, 0, 31, &number, NULL)) {
		*slot = slot_of_vsr(number + (*name == 'v' ? HTMTAP_FIRST_VR : 0), 0);
		return true;
	}
	for (*slot = 0; *slot < SLOT_TEMP; ++*slot)
		if (*slot != SLOT_ZERO && g_str_equal(name, slot_to_string(*slot)))
			return true;
	return false;
}
