// SPDX-License-Identifier: GPL-2.0-or-later
/* Fixed-point arithmetic. What depends on the carry, or has undefined bits, is left opaque. */
#include "values/compiler.h"

#define SIGNED 1

/* Instructions of opcode 31 that are one operation on two registers */
static const struct simple {
	uint16_t xo;
	uint8_t kind;
	uint8_t size;
	uint8_t is_signed;
} arithmetic[] = {
	{ 266, OP_ADD },
	{ 10, OP_ADD }, /* addc */
	{ 233, OP_MULTIPLY, 8 },
	{ 235, OP_MULTIPLY, 4, SIGNED },
	{ 9, OP_MULTIPLY_HIGH, 8 },
	{ 73, OP_MULTIPLY_HIGH, 8, SIGNED },
	{ 457, OP_DIVIDE, 8 },
	{ 489, OP_DIVIDE, 8, SIGNED },
	{ 265, OP_MODULO, 8 },
	{ 777, OP_MODULO, 8, SIGNED },
}, logic[] = {
	{ 28, OP_AND },
	{ 60, OP_AND_NOT },
	{ 444, OP_OR },
	{ 412, OP_OR_NOT },
	{ 316, OP_XOR },
	{ 476, OP_NAND },
	{ 124, OP_NOR },
	{ 284, OP_EQUIVALENT },
	{ 508, OP_COMPARE_BYTES },
	{ 24, OP_SHIFT_LEFT, 4 },
	{ 27, OP_SHIFT_LEFT, 8 },
	{ 536, OP_SHIFT_RIGHT, 4 },
	{ 539, OP_SHIFT_RIGHT, 8 },
	{ 792, OP_SHIFT_RIGHT, 4, SIGNED },
	{ 794, OP_SHIFT_RIGHT, 8, SIGNED },
}, unary[] = {
	{ 954, OP_EXTEND, 1 },
	{ 922, OP_EXTEND, 2 },
	{ 986, OP_EXTEND, 4 },
	{ 26, OP_LEADING_ZEROS, 4 },
	{ 58, OP_LEADING_ZEROS, 8 },
	{ 538, OP_TRAILING_ZEROS, 4 },
	{ 570, OP_TRAILING_ZEROS, 8 },
	{ 506, OP_COUNT_ONES },
};

static void emit_simple(struct compiler *compiler, const struct simple *rows, size_t count,
			struct op op)
{
	for (const struct simple *row = rows; row < rows + count; row++)
		if (row->xo == compiler->xo)
			emit(compiler, (struct op){ row->kind, op.to, op.a, op.b, row->is_signed,
						    row->size });
}

/* Bits @first to @last, IBM's way. They wrap round if @first is the greater. */
static uint64_t mask_of(unsigned int first, unsigned int last)
{
	uint64_t from = UINT64_MAX >> first, to = UINT64_MAX << (63 - last);

	return first <= last ? from & to : from | to;
}

static unsigned int compiler_long_shift(const struct compiler *compiler)
{
	return compiler->rb | (compiler->word & 2) << 4;
}

static void emit_rotate(struct compiler *compiler, enum op_kind kind, unsigned int shift,
			uint64_t mask, bool inserts)
{
	emit(compiler, (struct op){ kind, compiler->ra, compiler->rt,
				    inserts ? compiler->ra : SLOT_ZERO, shift, .imm = mask });
}

static void compile_long_rotate(struct compiler *compiler)
{
	unsigned int shift = compiler_long_shift(compiler);
	unsigned int edge = htmtap_field(compiler->word, 3) | (compiler->word & 32);
	unsigned int form = htmtap_bits32(compiler->word, 27, 29);

	if (form == 0) /* rldicl */
		emit_rotate(compiler, OP_ROTATE, shift, mask_of(edge, 63), false);
	else if (form == 1) /* rldicr */
		emit_rotate(compiler, OP_ROTATE, shift, mask_of(0, edge), false);
	else if (form < 4) /* rldic, rldimi */
		emit_rotate(compiler, OP_ROTATE, shift, mask_of(edge, 63 - shift), form == 3);
}

static void emit_compare(struct compiler *compiler, unsigned int b, uint64_t imm, bool is_signed)
{
	emit(compiler, (struct op){ OP_COMPARE, SLOT_CR + compiler->rt / 4, compiler->ra, b,
				    is_signed, compiler->rt & 1 ? 8 : 4, .imm = imm });
}

static void emit_sum(struct compiler *compiler, unsigned int base, uint64_t addend)
{
	if (base == SLOT_ZERO)
		emit_constant(compiler, compiler->rt, addend);
	else if (!addend)
		emit_copy(compiler, compiler->rt, base);
	else
		emit_unary(compiler, OP_ADD_CONSTANT, compiler->rt, base, addend);
}

static void emit_relative(struct compiler *compiler, uint64_t distance)
{
	if (compiler->site->ip.known & HTMTAP_HAS_EA)
		emit_constant(compiler, compiler->rt, compiler->site->ip.ea + distance);
}

static void compile_extended(struct compiler *compiler)
{
	unsigned int rt = compiler->rt, ra = compiler->ra, rb = compiler->rb;
	unsigned int bit = htmtap_field(compiler->word, 3);

	if (htmtap_is_isel(compiler->word)) {
		emit(compiler, (struct op){ OP_SELECT, rt, compiler_base(compiler), rb,
					    SLOT_CR + bit / 4, CR_LT >> bit % 4 });
	} else if (compiler->xo == 444 && rt == rb) { /* mr */
		emit_copy(compiler, ra, rt);
	} else if (compiler->xo == 0 || compiler->xo == 32) {
		emit_compare(compiler, rb, 0, !compiler->xo);
	} else if (compiler->xo == 40 || compiler->xo == 8) { /* subf, subfc */
		emit(compiler, (struct op){ OP_SUBTRACT, rt, rb, ra });
	} else if (compiler->xo == 104) { /* neg */
		emit(compiler, (struct op){ OP_SUBTRACT, rt, SLOT_ZERO, ra });
	} else if (compiler->xo == 824) { /* srawi */
		emit(compiler,
		     (struct op){ OP_SHIFT_RIGHT, ra, rt, SLOT_ZERO, SIGNED, 4, .imm = rb });
	} else if (compiler->xo / 2 == 826 / 2) { /* sradi */
		emit(compiler, (struct op){ OP_SHIFT_RIGHT, ra, rt, SLOT_ZERO, SIGNED, 8,
					    .imm = compiler_long_shift(compiler) });
	} else if (compiler->xo / 2 == 890 / 2) { /* extswsli */
		emit(compiler,
		     (struct op){ OP_EXTEND, ra, rt, SLOT_ZERO, compiler_long_shift(compiler), 4 });
	} else if (compiler->xo == 187) { /* brd */
		emit_unary(compiler, OP_SHUFFLE, ra, rt, BYTES_REVERSED);
	} else {
		emit_simple(compiler, arithmetic, G_N_ELEMENTS(arithmetic),
			    (struct op){ 0, rt, ra, rb });
		emit_simple(compiler, logic, G_N_ELEMENTS(logic), (struct op){ 0, ra, rt, rb });
		emit_simple(compiler, unary, G_N_ELEMENTS(unary),
			    (struct op){ 0, ra, rt, SLOT_ZERO });
	}
}

static void compile_immediate_logic(struct compiler *compiler)
{
	static const uint8_t kinds[] = { OP_OR, OP_XOR, OP_AND };
	enum op_kind kind = kinds[(compiler->opcode - 24) / 2];
	uint64_t imm = (compiler->word & 0xffffULL) << (compiler->opcode % 2 * 16);

	if (!imm && kind != OP_AND)
		emit_copy(compiler, compiler->ra, compiler->rt);
	else
		emit_unary(compiler, kind, compiler->ra, compiler->rt, imm);
}

static void compile_plain(struct compiler *compiler)
{
	uint32_t word = compiler->word;
	unsigned int rt = compiler->rt, ra = compiler->ra;
	uint64_t imm = (int16_t)word;

	switch (compiler->opcode) {
	case 4:
		if ((word & 63) != 51) /* maddld */
			break;
		emit(compiler, (struct op){ OP_MULTIPLY, SLOT_TEMP, ra, compiler->rb, 0, 8 });
		emit(compiler, (struct op){ OP_ADD, rt, htmtap_field(word, 3), SLOT_TEMP });
		break;
	case 7: /* mulli */
		emit(compiler, (struct op){ OP_MULTIPLY, rt, ra, SLOT_ZERO, 0, 8, .imm = imm });
		break;
	case 8: /* subfic */
		emit_constant(compiler, SLOT_TEMP, imm);
		emit(compiler, (struct op){ OP_SUBTRACT, rt, SLOT_TEMP, ra });
		break;
	case 10 ... 11: /* cmpli, cmpi */
		emit_compare(compiler, SLOT_ZERO, compiler->opcode == 11 ? imm : word & 0xffff,
			     compiler->opcode == 11);
		break;
	case 12 ... 13: /* addic */
		emit_sum(compiler, ra, imm);
		break;
	case 14 ... 15: /* addi, addis */
		emit_sum(compiler, compiler_base(compiler), imm << (compiler->opcode % 2 * 16));
		break;
	case 19:
		if (compiler->xo % 32 == 2) /* addpcis */
			emit_relative(compiler, (((imm & ~0x3eULL) | ra << 1) << 16) + 4);
		else if (!compiler->xo) /* mcrf */
			emit_copy(compiler, SLOT_CR + rt / 4, SLOT_CR + ra / 4);
		break;
	case 20 ... 21: /* rlwimi, rlwinm */
		emit_rotate(compiler, OP_ROTATE_WORD, compiler->rb,
			    mask_of(32 + htmtap_field(word, 3), 32 + htmtap_bits32(word, 26, 30)),
			    compiler->opcode == 20);
		break;
	case 24 ... 29:
		compile_immediate_logic(compiler);
		break;
	case 30:
		compile_long_rotate(compiler);
		break;
	case 31:
		compile_extended(compiler);
	}
}

void compile_integer(struct compiler *compiler)
{
	uint64_t wide = htmtap_sign_extend(
		(uint64_t)compiler->prefix << 16 | (compiler->word & 0xffff), 34);
	struct htmtap_operands operands;

	if (compiler->prefix && compiler->opcode == 14) { /* paddi */
		if (compiler->prefix & HTMTAP_PREFIX_RELATIVE)
			emit_relative(compiler, wide);
		else
			emit_sum(compiler, compiler_base(compiler), wide);
	}
	if (compiler->prefix)
		return;
	compile_plain(compiler);

	/* A record form compares its result with 0. */
	htmtap_operands_find(&operands, compiler->word);
	if (operands.writes.cr == 1 && operands.writes.gpr &&
	    compiler->written[__builtin_ctz(operands.writes.gpr)])
		emit(compiler, (struct op){ OP_COMPARE, SLOT_CR, __builtin_ctz(operands.writes.gpr),
					    SLOT_ZERO, SIGNED, 8 });
}
