// SPDX-License-Identifier: GPL-2.0-or-later
/* The vector instructions that move data, as copies and fills use them. */
#include "values/compiler.h"

#define LOW_WORD_TWICE 0x0302010003020100ULL
#define HIGH_WORD_TWICE 0x0706050407060504ULL

/* Each names a vector by the slot of its doubleword 0. */
static unsigned int compiler_vr(const struct compiler *compiler, unsigned int field)
{
	return slot_of_vsr(HTMTAP_FIRST_VR + htmtap_field(compiler->word, field), 0);
}

static unsigned int compiler_vsr(const struct compiler *compiler, unsigned int field)
{
	return slot_of_vsr(htmtap_vsx_field(compiler->word, field), 0);
}

/* @high and @low may read either doubleword of @to. */
static void emit_both(struct compiler *compiler, unsigned int to, struct op high, struct op low)
{
	high.to = SLOT_TEMP;
	low.to = to + 1;
	emit(compiler, high);
	emit(compiler, low);
	emit_copy(compiler, to, SLOT_TEMP);
}

static struct op copy_of(unsigned int slot)
{
	return (struct op){ OP_COPY, 0, slot, SLOT_ZERO };
}

static void emit_fill(struct compiler *compiler, unsigned int to, uint64_t number)
{
	emit_constant(compiler, to, number);
	emit_constant(compiler, to + 1, number);
}

static void emit_splat(struct compiler *compiler, unsigned int to, unsigned int from,
		       uint64_t picks)
{
	emit_unary(compiler, OP_SHUFFLE, to, from, picks);
	emit_copy(compiler, to + 1, to);
}

/* The doubleword that begins @shift bytes into @a and @b side by side */
static struct op window_of(unsigned int a, unsigned int b, unsigned int shift)
{
	const uint8_t slots[] = { a, a + 1, b, b + 1 };
	unsigned int first = shift / 8;

	if (shift % 8 == 0)
		return copy_of(slots[first]);
	return (struct op){ OP_SHUFFLE, 0, slots[first + 1], slots[first],
			    .imm = BYTES_OF_A + (8 - shift % 8) * EACH_BYTE };
}

static void emit_shifted(struct compiler *compiler, unsigned int to, unsigned int a, unsigned int b,
			 unsigned int shift)
{
	emit_both(compiler, to, window_of(a, b, shift), window_of(a, b, shift + 8));
}

static void emit_logic(struct compiler *compiler, enum op_kind kind, unsigned int to,
		       unsigned int a, unsigned int b)
{
	for (unsigned int i = 0; i < 2; i++) {
		if (a == b && kind == OP_XOR)
			emit_constant(compiler, to + i, 0);
		else if (a == b)
			emit_copy(compiler, to + i, a + i);
		else
			emit(compiler, (struct op){ kind, to + i, a + i, b + i });
	}
}

/* lvsl and lvsr make the control with which vperm shifts by an address's misalignment. */
static void compile_shift_control(struct compiler *compiler, bool right)
{
	unsigned int to = compiler_vr(compiler, 0);

	emit(compiler, (struct op){ OP_ADD, SLOT_TEMP, compiler_base(compiler), compiler->rb });
	emit_unary(compiler, OP_AND, SLOT_TEMP, SLOT_TEMP, 15);
	emit(compiler, (struct op){ OP_MULTIPLY, SLOT_TEMP, SLOT_TEMP, SLOT_ZERO, 0, 8,
				    .imm = right ? -EACH_BYTE : EACH_BYTE });
	emit_unary(compiler, OP_ADD_CONSTANT, to, SLOT_TEMP,
		   BYTES_REVERSED + (right ? 16 * EACH_BYTE : 0));
	emit_unary(compiler, OP_ADD_CONSTANT, to + 1, to, 8 * EACH_BYTE);
}

static void compile_transfer(struct compiler *compiler)
{
	unsigned int vsr = compiler_vsr(compiler, 0), ra = compiler->ra;

	switch (compiler->xo) {
	case 6:
	case 38:
		compile_shift_control(compiler, compiler->xo == 38);
		break;
	case 51: /* mfvsrd */
		emit_copy(compiler, ra, vsr);
		break;
	case 307: /* mfvsrld */
		emit_copy(compiler, ra, vsr + 1);
		break;
	case 115: /* mfvsrwz */
		emit_unary(compiler, OP_ROTATE, ra, vsr, UINT32_MAX);
		break;
	case 179: /* mtvsrd */
		emit_copy(compiler, vsr, ra);
		break;
	case 211: /* mtvsrwa */
		emit(compiler, (struct op){ OP_EXTEND, vsr, ra, SLOT_ZERO, .size = 4 });
		break;
	case 243: /* mtvsrwz */
		emit_unary(compiler, OP_ROTATE, vsr, ra, UINT32_MAX);
		break;
	case 403: /* mtvsrws */
		emit_splat(compiler, vsr, ra, LOW_WORD_TWICE);
		break;
	case 435: /* mtvsrdd */
		emit_copy(compiler, vsr, compiler_base(compiler));
		emit_copy(compiler, vsr + 1, compiler->rb);
	}
}

static void compile_vmx(struct compiler *compiler)
{
	unsigned int to = compiler_vr(compiler, 0), a = compiler_vr(compiler, 1);
	unsigned int b = compiler_vr(compiler, 2), c = compiler_vr(compiler, 3);
	uint64_t imm = htmtap_sign_extend(compiler->ra, 5);

	if ((compiler->word & 63) == 43) /* vperm */
		emit_both(compiler, to, (struct op){ OP_PERMUTE, 0, a, b, c },
			  (struct op){ OP_PERMUTE, 0, a, b, c + 1 });
	if ((compiler->word & 63) == 44) /* vsldoi */
		emit_shifted(compiler, to, a, b, htmtap_field(compiler->word, 3) % 16);
	switch (compiler->word & 0x7ff) {
	case 192: /* vaddudm */
		for (unsigned int i = 0; i < 2; i++)
			emit(compiler, (struct op){ OP_ADD, to + i, a + i, b + i });
		break;
	case 524: /* vspltb */
		emit_splat(compiler, to, b + compiler->ra / 8 % 2,
			   (7 - compiler->ra % 8) * EACH_BYTE);
		break;
	case 780: /* vspltisb */
		emit_fill(compiler, to, (uint8_t)imm * EACH_BYTE);
		break;
	case 908: /* vspltisw */
		emit_fill(compiler, to, imm << 32 | (uint32_t)imm);
		break;
	case 1156:
		emit_logic(compiler, OP_OR, to, a, b);
		break;
	case 1220:
		emit_logic(compiler, OP_XOR, to, a, b);
	}
}

static void compile_vsx(struct compiler *compiler)
{
	unsigned int to = compiler_vsr(compiler, 0), a = compiler_vsr(compiler, 1);
	unsigned int b = compiler_vsr(compiler, 2), choice = htmtap_bits32(compiler->word, 22, 23);

	if ((compiler->xo & 0x27c) == 40) /* xxpermdi */
		emit_both(compiler, to, copy_of(a + choice / 2), copy_of(b + choice % 2));
	else if ((compiler->xo & 0x27c) == 8) /* xxsldwi */
		emit_shifted(compiler, to, a, b, 4 * choice);
	else if (compiler->xo / 4 == 584 / 4)
		emit_logic(compiler, OP_OR, to, a, b);
	else if (compiler->xo / 4 == 616 / 4)
		emit_logic(compiler, OP_XOR, to, a, b);
	else if (compiler->xo / 2 == 328 / 2) /* xxspltw */
		emit_splat(compiler, to, b + compiler->ra / 2 % 2,
			   compiler->ra % 2 ? LOW_WORD_TWICE : HIGH_WORD_TWICE);
	else if (compiler->xo == 360 && compiler->ra < 8) /* xxspltib */
		emit_fill(compiler, to, htmtap_bits32(compiler->word, 13, 20) * EACH_BYTE);
	else if (compiler->xo / 4 == 704 / 4 && a == b) /* xscpsgndp, as a move */
		emit_copy(compiler, to, a);
}

void compile_vector(struct compiler *compiler)
{
	if (compiler->prefix)
		return;
	if (compiler->opcode == 4)
		compile_vmx(compiler);
	else if (compiler->opcode == 31)
		compile_transfer(compiler);
	else if (compiler->opcode == 60)
		compile_vsx(compiler);
	else if (compiler->opcode == 63 && compiler->xo == 72) /* fmr */
		emit_copy(compiler, slot_of_vsr(compiler->rt, 0), slot_of_vsr(compiler->rb, 0));
}
