// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/registers.h"

#include <htmtap/operands.h>

#define OPCODE(word) htmtap_bits32(word, 0, 5)
#define RT(word) htmtap_bits32(word, 6, 10) /* also RS */
#define RA(word) htmtap_bits32(word, 11, 15)
#define RB(word) htmtap_bits32(word, 16, 20)
#define XO(word) htmtap_bits32(word, 21, 30)
#define SI(word) ((uint64_t)(int16_t)(word))
#define SH6(word) (RB(word) | htmtap_bits32(word, 30, 30) << 5)
#define MASK6(word) (htmtap_bits32(word, 21, 25) | htmtap_bits32(word, 26, 26) << 5)

#define REGISTER_STACK 1
#define LAST_VOLATILE 12
#define ALL_REGISTERS UINT32_MAX

static void registers_set(struct registers *registers, unsigned int reg, struct pointer value)
{
	registers->value[reg] = value;
	if (reg == registers->shift.result || reg == registers->shift.source)
		registers->shift.factor = 0;
}

static void registers_clobber(struct registers *registers, uint32_t mask)
{
	for (; mask; mask &= mask - 1)
		registers_set(registers, __builtin_ctz(mask), POINTER_UNKNOWN);
}

void registers_forget(struct registers *registers)
{
	registers_clobber(registers, ALL_REGISTERS);
}

/* (RA|0) of the ISA */
static struct pointer base_value(const struct registers *registers, uint32_t word)
{
	return RA(word) ? registers->value[RA(word)] : pointer_constant(0);
}

static void registers_clobber_results(struct registers *registers, uint64_t insn)
{
	struct htmtap_operands operands;

	if (htmtap_operands_find(&operands, insn))
		registers_clobber(registers, operands.writes.gpr);
}

static struct pointer load_pointer(const struct memory_types *memory, struct pointer address,
				   struct pointee pointee)
{
	if (pointer_is_constant(address)) {
		pointee.offset = address.offset;
		pointee.type = memory->global(memory->owner, &pointee.offset);
	}
	return pointer_stored_in(memory->types, pointee.from_later ? NULL : pointee.type,
				 pointee.offset);
}

static struct pointee run_access(struct registers *registers, const struct memory_types *memory,
				 struct pointer address, uint64_t insn,
				 const struct htmtap_facts *facts)
{
	struct pointee pointee;

	if (facts->flags & HTMTAP_HAS_INDEX)
		address = pointer_add(address, registers->value[facts->index]);
	if (facts->flags & HTMTAP_HAS_OFFSET)
		address = pointer_add(address, pointer_constant(facts->offset));
	pointee = pointer_access(address, facts->size);
	if (facts->flags & HTMTAP_UPDATE)
		registers_set(registers, facts->base, address);
	if (facts->op != HTMTAP_OP_LOAD || htmtap_access_file(insn) != HTMTAP_FILE_GPR)
		return pointee;
	if (!facts->size || facts->size > POINTER_SIZE || OPCODE(insn) == 46 /* lmw */)
		registers_forget(registers);
	else if (facts->size < POINTER_SIZE)
		registers_clobber(registers, 1U << RT(insn));
	else
		registers_set(registers, RT(insn), load_pointer(memory, address, pointee));
	/* What was added to an index before it was spilled is lost. */
	if (facts->base == REGISTER_STACK)
		registers->value[RT(insn)].spread = UINT64_MAX;
	return pointee;
}

static void run_shift(struct registers *registers, uint32_t word, unsigned int shift)
{
	registers_set(registers, RA(word),
		      pointer_multiply(registers->value[RT(word)], 1ULL << shift));
	registers->shift.result = RA(word);
	registers->shift.source = RT(word);
	registers->shift.factor = RA(word) != RT(word) ? 1ULL << shift : 0;
}

/* An index fits 32 bits, so widening it changes nothing. */
static void run_widen(struct registers *registers, uint32_t word, unsigned int shift)
{
	if (pointer_is_constant(registers->value[RT(word)]) &&
	    registers->value[RT(word)].offset >> 31)
		registers_set(registers, RA(word), (struct pointer){ .step = 1ULL << shift });
	else
		run_shift(registers, word, shift);
}

static void run_mask(struct registers *registers, uint32_t word, unsigned int low_zeros)
{
	registers_set(registers, RA(word), (struct pointer){ .step = 1ULL << low_zeros });
}

static bool run_rotate(struct registers *registers, uint32_t word)
{
	unsigned int shift = SH6(word), mask = MASK6(word);

	switch (htmtap_bits32(word, 27, 29)) {
	case 0: /* rldicl, as clrldi 32 */
		if (shift || mask != 32)
			return false;
		run_widen(registers, word, 0);
		return true;
	case 1: /* rldicr */
		if (mask == 63 - shift)
			run_shift(registers, word, shift);
		else
			run_mask(registers, word, 63 - mask);
		return true;
	case 2: /* rldic */
		if (mask + shift <= 32)
			run_widen(registers, word, shift);
		else if (mask + shift <= 63)
			run_mask(registers, word, shift);
		return mask + shift <= 63;
	}
	return false;
}

/* @a plus or minus @b */
static struct pointer sum_value(const struct registers *registers, unsigned int a, unsigned int b,
				int64_t sign)
{
	const struct pointer *value = registers->value;
	uint64_t factor = registers->shift.factor;

	if (factor && a == registers->shift.result && b == registers->shift.source &&
	    !value[b].type)
		return pointer_multiply(value[b], factor + sign);
	if (factor && b == registers->shift.result && a == registers->shift.source &&
	    !value[a].type)
		return pointer_multiply(value[a], 1 + sign * factor);
	if (sign < 0 && value[b].type)
		return POINTER_UNKNOWN;
	return pointer_add(value[a], sign < 0 ? pointer_multiply(value[b], sign) : value[b]);
}

static struct pointer product_value(const struct registers *registers, uint32_t word)
{
	struct pointer a = registers->value[RA(word)], b = registers->value[RB(word)];

	if (pointer_is_constant(a))
		return pointer_multiply(b, a.offset);
	return pointer_is_constant(b) ? pointer_multiply(a, b.offset) : POINTER_UNKNOWN;
}

static bool run_extended(struct registers *registers, uint32_t word)
{
	struct pointer chosen = base_value(registers, word);

	if (htmtap_is_isel(word)) {
		pointer_join(&chosen, registers->value[RB(word)]);
		registers_set(registers, RT(word), chosen);
		return true;
	}
	switch (XO(word)) {
	case 40: /* subf */
		registers_set(registers, RT(word), sum_value(registers, RB(word), RA(word), -1));
		return true;
	case 233: /* mulld */
		registers_set(registers, RT(word), product_value(registers, word));
		return true;
	case 266: /* add */
		registers_set(registers, RT(word), sum_value(registers, RA(word), RB(word), 1));
		return true;
	case 444: /* or, as mr */
		if (RT(word) == RB(word))
			registers_set(registers, RA(word), registers->value[RT(word)]);
		return RT(word) == RB(word);
	case 890 ... 891: /* extswsli */
		run_widen(registers, word, SH6(word));
		return true;
	case 986: /* extsw */
		run_widen(registers, word, 0);
		return true;
	}
	return false;
}

/* False for an instruction that does not compute addresses. */
static bool run_arithmetic(struct registers *registers, uint32_t word)
{
	uint64_t addend = OPCODE(word) == 15 ? SI(word) << 16 : SI(word);

	switch (OPCODE(word)) {
	case 7: /* mulli */
		registers_set(registers, RT(word),
			      pointer_multiply(registers->value[RA(word)], SI(word)));
		return true;
	case 14: /* addi */
	case 15: /* addis */
		registers_set(registers, RT(word),
			      pointer_add(base_value(registers, word), pointer_constant(addend)));
		return true;
	case 21: /* rlwinm, unless its mask wraps */
		if (htmtap_bits32(word, 21, 25) > htmtap_bits32(word, 26, 30))
			return false;
		run_mask(registers, word, 31 - htmtap_bits32(word, 26, 30));
		return true;
	case 24: /* ori, as nop */
		return RT(word) == RA(word) && !SI(word);
	case 30:
		return run_rotate(registers, word);
	case 31:
		return run_extended(registers, word);
	}
	return false;
}

struct pointee registers_run(struct registers *registers, const struct memory_types *memory,
			     uint64_t address, uint64_t insn)
{
	struct pointer base = insn >> 32 & HTMTAP_PREFIX_RELATIVE ? pointer_constant(address)
								  : base_value(registers, insn);
	struct htmtap_facts facts;

	htmtap_facts_find(&facts, insn);
	if (facts.op == HTMTAP_OP_LOAD || facts.op == HTMTAP_OP_STORE ||
	    facts.op == HTMTAP_OP_CACHE)
		return run_access(registers, memory, base, insn, &facts);
	if (facts.branch == HTMTAP_BRANCH_CALL || facts.branch == HTMTAP_BRANCH_SYSCALL)
		registers_clobber(registers, (2U << LAST_VOLATILE) - 1);
	else if (insn >> 32 || !run_arithmetic(registers, insn))
		registers_clobber_results(registers, insn);
	return (struct pointee){};
}
