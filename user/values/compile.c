// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiles branches and special registers, and completes what the other parts leave out. */
#include "values/compiler.h"

#define SPR_SPRG0 272
#define SPR_HSPRG0 304
#define HYPERVISOR_CALL 0x44000022 /* sc 1 */
#define ULTRAVISOR_CALL 0x44000042

/* Returns SLOT_ZERO for a register that can change with no instruction that writes it. */
static unsigned int slot_of_spr(unsigned int spr)
{
	enum htmtap_special special = htmtap_spr_special(spr);

	if (special <= HTMTAP_TAR)
		return SLOT_LR + special;
	if (spr - SPR_SPRG0 < 4)
		return SLOT_SPRG + spr - SPR_SPRG0;
	return spr - SPR_HSPRG0 < 2 ? SLOT_SPRG + 4 + spr - SPR_HSPRG0 : SLOT_ZERO;
}

static void compile_spr(struct compiler *compiler)
{
	unsigned int slot = slot_of_spr(htmtap_spr_number(compiler->word));

	if (slot == SLOT_ZERO)
		return;
	if (compiler->xo == 339)
		emit_copy(compiler, compiler->rt, slot);
	else
		emit_copy(compiler, slot, compiler->rt);
}

/* A branch that both counts and tests shows neither when it falls through. */
static void compile_condition(struct compiler *compiler)
{
	bool tests = !(compiler->rt & 16), counts = !(compiler->rt & 4);
	bool taken = compiler->site->flags & HTMTAP_TAKEN;
	unsigned int bit = CR_LT >> compiler->ra % 4;

	if (counts)
		emit_unary(compiler, OP_ADD_CONSTANT, SLOT_CTR, SLOT_CTR, -1);
	/* A branch to the next instruction looks the same either way. */
	if (!(compiler->site->flags & HTMTAP_HAS_TAKEN) || (tests && counts && !taken) ||
	    (compiler->opcode == 16 && (compiler->word & 0xfffe) == 4))
		return;
	if (counts && taken == !!(compiler->rt & 2))
		emit_unary(compiler, OP_COUNTED, 0, SLOT_CTR, 0);
	if (tests && bit >= CR_EQ)
		emit(compiler,
		     (struct op){ OP_TEST, 0, SLOT_CR + compiler->ra / 4, SLOT_ZERO, .size = bit,
				  .imm = taken == !!(compiler->rt & 8) ? bit : 0 });
}

static void compile_branch(struct compiler *compiler)
{
	const struct htmtap_site *site = compiler->site;
	bool is_indirect = compiler->opcode == 19;
	unsigned int via = compiler->xo == 16 ? SLOT_LR : compiler->xo == 528 ? SLOT_CTR : SLOT_TAR;

	if (compiler->opcode != 18)
		compile_condition(compiler);
	if (is_indirect && site->flags & HTMTAP_TAKEN && site->flags & HTMTAP_HAS_TARGET)
		emit_unary(compiler, OP_JUMP, 0, via, site->target);
	if (compiler->word & 1 && site->ip.known & HTMTAP_HAS_EA)
		emit_constant(compiler, SLOT_LR, site->ip.ea + 4);
}

/* The hypervisor's instructions are not followed, so its results come from outside. */
static void compile_call(struct compiler *compiler)
{
	if (compiler->word != HYPERVISOR_CALL && compiler->word != ULTRAVISOR_CALL)
		return;
	for (unsigned int slot = 0; slot < SLOT_VSR; slot++)
		if (slot_is_volatile(slot) && slot != SLOT_LR)
			emit_unary(compiler, OP_OUTSIDE, slot, SLOT_ZERO, 0);
}

static void compile_known(struct compiler *compiler)
{
	const struct htmtap_facts *facts = &compiler->site->facts;

	if (facts->branch == HTMTAP_BRANCH_SYSCALL) {
		compile_call(compiler);
	} else if (facts->branch == HTMTAP_BRANCH_SYSRET) {
		return;
	} else if (facts->op == HTMTAP_OP_BRANCH) {
		compile_branch(compiler);
	} else if (facts->op != HTMTAP_OP_OTHER) {
		compile_access(compiler);
	} else if (compiler->opcode == 31 && (compiler->xo == 339 || compiler->xo == 467)) {
		compile_spr(compiler);
	} else {
		compile_integer(compiler);
		compile_vector(compiler);
	}
}

/* Returns their number. Both doublewords of a vector are listed, and general registers first. */
static unsigned int registers_list(struct htmtap_registers registers, uint8_t slots[SLOTS])
{
	unsigned int count = 0;

	for (uint32_t left = registers.gpr; left; left &= left - 1)
		slots[count++] = __builtin_ctz(left);
	for (uint64_t left = registers.vsr; left; left &= left - 1) {
		slots[count++] = slot_of_vsr(__builtin_ctzll(left), 0);
		slots[count++] = slot_of_vsr(__builtin_ctzll(left), 1);
	}
	for (uint32_t left = registers.cr; left; left &= left - 1)
		slots[count++] = SLOT_CR + __builtin_ctz(left);
	for (unsigned int special = HTMTAP_LR; special <= HTMTAP_TAR; special++)
		if (registers.special >> special & 1)
			slots[count++] = SLOT_LR + special;
	return count;
}

/* Two inputs of an opaque result. Those of a vector are the same doubleword of two others. */
static struct op opaque_op(unsigned int to, const uint8_t *reads, unsigned int count)
{
	struct op op = { OP_OPAQUE, to, SLOT_ZERO, SLOT_ZERO };

	for (unsigned int i = 0; i < count && op.b == SLOT_ZERO; i++) {
		if (reads[i] >= SLOT_VSR && (reads[i] - SLOT_VSR) % 2 != (to >= SLOT_VSR && to % 2))
			continue;
		*(op.a == SLOT_ZERO ? &op.a : &op.b) = reads[i];
	}
	return op;
}

static void compile_rest(struct compiler *compiler, const struct htmtap_operands *operands)
{
	uint8_t reads[SLOTS], writes[SLOTS];
	unsigned int read_count = registers_list(operands->reads, reads);
	unsigned int write_count = registers_list(operands->writes, writes);
	bool from_outside = operands->reads.special >> HTMTAP_SYSTEM & 1;

	G_STATIC_ASSERT(SLOT_VSR % 2 == 0);
	for (unsigned int i = 0; i < write_count; i++) {
		if (compiler->written[writes[i]])
			continue;
		if (from_outside || (!read_count && operands->reads.special))
			emit_unary(compiler, OP_OUTSIDE, writes[i], SLOT_ZERO, 0);
		else
			emit(compiler, opaque_op(writes[i], reads, read_count));
	}
}

unsigned int ops_compile(struct op *ops, const struct htmtap_site *site, unsigned int index,
			 unsigned int data)
{
	uint32_t word = site->insn;
	struct compiler compiler = { site,
				     word,
				     site->insn >> 32,
				     htmtap_bits32(word, 0, 5),
				     htmtap_bits32(word, 21, 30),
				     htmtap_field(word, 0),
				     htmtap_field(word, 1),
				     htmtap_field(word, 2),
				     ops };
	struct htmtap_operands operands;

	if (!htmtap_operands_find(&operands, site->insn)) {
		for (unsigned int slot = 0; slot < SLOT_TEMP; slot++)
			if (slot != SLOT_ZERO)
				emit_unary(&compiler, OP_OUTSIDE, slot, SLOT_ZERO, 0);
	} else {
		if (site->facts.op)
			compile_known(&compiler);
		compile_rest(&compiler, &operands);
	}
	for (unsigned int i = 0; i < compiler.count; i++) {
		ops[i].site = index;
		ops[i].data = data;
	}
	return compiler.count;
}
