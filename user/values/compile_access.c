// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads and stores, as a little-endian core runs them. */
#include "values/compiler.h"

#define CACHE_BLOCK 128
#define LONGEST_STRING 128
#define VECTOR_BYTES 16

#define WORDS_SWAPPED 0x0302010007060504ULL
#define HALFWORDS_REVERSED 0x0100030205040706ULL

static bool compiler_is(const struct compiler *compiler, unsigned int xo)
{
	return compiler->opcode == 31 && compiler->xo == xo;
}

static enum htmtap_layout_id compiler_layout(const struct compiler *compiler)
{
	return htmtap_facts_row(compiler->prefix, compiler->word)->layout;
}

static void emit_address(struct compiler *compiler)
{
	const struct htmtap_site *site = compiler->site;
	const struct htmtap_facts *facts = &site->facts;
	struct op op = { OP_ADDRESS, 0, compiler_base(compiler), SLOT_ZERO, site->parts, 1 };

	if (facts->flags & HTMTAP_HAS_INDEX)
		op.b = facts->index;
	if (facts->flags & HTMTAP_HAS_OFFSET)
		op.imm = facts->offset;
	if (compiler->prefix & HTMTAP_PREFIX_RELATIVE) {
		op.imm += site->ip.ea;
		if (!(site->ip.known & HTMTAP_HAS_EA))
			emit_unary(compiler, OP_OUTSIDE, op.a = SLOT_TEMP, SLOT_ZERO, 0);
	}
	if (facts->flags & HTMTAP_ALIGNS)
		op.size = facts->size;
	else if (facts->op == HTMTAP_OP_CACHE)
		op.size = CACHE_BLOCK;
	if (compiler->opcode == 31 && compiler->xo % 32 == 21 && compiler->xo >= 789) /* lwzcix */
		op.c |= ADDRESS_DEVICE;
	if (site->ip.known & HTMTAP_HAS_LOGICAL)
		op.c |= ADDRESS_MAPPED;
	emit(compiler, op);
}

static void emit_update(struct compiler *compiler)
{
	const struct htmtap_facts *facts = &compiler->site->facts;

	if (!(facts->flags & HTMTAP_UPDATE))
		return;
	if (facts->flags & HTMTAP_HAS_INDEX)
		emit(compiler, (struct op){ OP_ADD, facts->base, facts->base, facts->index });
	else
		emit_unary(compiler, OP_ADD_CONSTANT, facts->base, facts->base, facts->offset);
}

static bool compiler_loads_signed(const struct compiler *compiler)
{
	switch (compiler->opcode) {
	case 31: /* lhax, lhaux, lwax, lwaux, lfiwax, lxsiwax */
		return (compiler->xo & ~34U) == 341 || compiler->xo == 855 || compiler->xo == 76;
	case 41: /* plwa */
		return compiler->prefix;
	case 42 ... 43: /* lha, but not plxsd */
		return compiler->site->facts.size == 2;
	case 58: /* lwa */
		return compiler->site->facts.size == 4;
	}
	return false;
}

/* Moves @size bytes between @slot and the access, @offset bytes into it. */
static void emit_move(struct compiler *compiler, unsigned int slot, unsigned int offset,
		      unsigned int size)
{
	const struct htmtap_facts *facts = &compiler->site->facts;
	struct op op = { OP_STORE, slot, slot, SLOT_ZERO, .size = size, .imm = offset };

	op.c = compiler->site->parts && size == facts->size;
	if (facts->op == HTMTAP_OP_LOAD) {
		op.kind = compiler_loads_signed(compiler) ? OP_LOAD_SIGNED : OP_LOAD;
		op.a = SLOT_ZERO;
	} else if (facts->flags & HTMTAP_ATOMIC) {
		op.kind = OP_STORE_IF;
	}
	emit(compiler, op);
}

/* The same through a conversion, which is its own inverse if it is a shuffle */
static void emit_converted(struct compiler *compiler, unsigned int slot, unsigned int offset,
			   unsigned int size, enum op_kind kind, uint64_t imm)
{
	bool loads = compiler->site->facts.op == HTMTAP_OP_LOAD;

	if (!loads)
		emit_unary(compiler, kind, SLOT_TEMP, slot, imm);
	emit_move(compiler, SLOT_TEMP, offset, size);
	if (loads)
		emit_unary(compiler, kind, slot, SLOT_TEMP, imm);
}

static void emit_scribble(struct compiler *compiler, unsigned int from, unsigned int size)
{
	if (compiler->site->facts.flags & HTMTAP_WRITES)
		emit_unary(compiler, OP_SCRIBBLE, 0, from, size);
}

static void compile_general(struct compiler *compiler)
{
	const struct htmtap_facts *facts = &compiler->site->facts;
	enum htmtap_layout_id layout = compiler_layout(compiler);
	unsigned int size = facts->size;

	if (layout == HTMTAP_D_LMW || layout == HTMTAP_D_STMW || layout == HTMTAP_X_LSWI ||
	    layout == HTMTAP_X_STSWI || layout == HTMTAP_X_HASH || !size ||
	    !(facts->flags & HTMTAP_HAS_REG)) {
		emit_scribble(compiler, facts->reg, size ?: LONGEST_STRING);
	} else if (layout == HTMTAP_X_AMO) { /* Some of them change the next element too. */
		if (facts->op == HTMTAP_OP_LOAD)
			emit_unary(compiler, OP_OUTSIDE, facts->reg, SLOT_ZERO, 0);
		emit_scribble(compiler, facts->reg, 2 * size);
	} else if (size == 16) { /* The prefixed forms have the even register first. */
		emit_move(compiler, facts->reg + !compiler->prefix, 0, 8);
		emit_move(compiler, facts->reg + !!compiler->prefix, 8, 8);
	} else if (compiler->opcode == 31 && compiler->xo >= 512 &&
		   (compiler->xo % 32 == 20 || compiler->xo % 32 == 22) &&
		   !(facts->flags & HTMTAP_ATOMIC)) { /* lwbrx and its kin */
		emit_converted(compiler, facts->reg, 0, size, OP_SHUFFLE,
			       BYTES_REVERSED >> (64 - 8 * size) |
				       (8 * EACH_BYTE & ~low_bytes(size)));
	} else {
		emit_move(compiler, facts->reg, 0, size);
	}
}

/* These have their elements in the order of memory, from doubleword 0 on. */
static bool compile_elements(struct compiler *compiler, unsigned int high)
{
	static const uint64_t orders[] = { WORDS_SWAPPED, HALFWORDS_REVERSED, BYTES_OF_A,
					   BYTES_REVERSED };
	uint64_t order = orders[compiler->xo / 32 % 4];

	if (compiler->opcode != 31 || (compiler->xo & 0x31f) != 780)
		return false;
	for (unsigned int i = 0; i < 2; i++)
		if (order == BYTES_OF_A)
			emit_move(compiler, high + i, 8 * i, 8);
		else
			emit_converted(compiler, high + i, 8 * i, 8, OP_SHUFFLE, order);
	return true;
}

static void compile_length(struct compiler *compiler, unsigned int high)
{
	bool loads = compiler->site->facts.op == HTMTAP_OP_LOAD;

	if (compiler->xo & 32) { /* lxvll, stxvll */
		emit_scribble(compiler, high, VECTOR_BYTES);
		return;
	}
	for (unsigned int i = 0; i < 2; i++)
		emit(compiler, (struct op){ loads ? OP_LOAD_LENGTH : OP_STORE_LENGTH, high + 1 - i,
					    loads ? SLOT_ZERO : high + 1 - i, compiler->rb, 0, 8,
					    .imm = 8ULL * i });
}

static bool compiler_moves_single(const struct compiler *compiler, enum htmtap_file file)
{
	if (compiler->site->facts.size != 4)
		return false;
	if (compiler->opcode != 31)
		return true;
	return file == HTMTAP_FILE_FPR ? compiler->xo < 855 : (compiler->xo & ~128U) == 524;
}

/* A scalar is in doubleword 0, and a load leaves the other one undefined. */
static void compile_scalar(struct compiler *compiler, unsigned int high, enum htmtap_file file)
{
	const struct htmtap_facts *facts = &compiler->site->facts;
	bool loads = facts->op == HTMTAP_OP_LOAD;

	if (facts->flags & HTMTAP_ALIGNS) { /* lvebx and its kin */
		emit_scribble(compiler, high, facts->size);
	} else if (compiler_moves_single(compiler, file)) {
		emit_converted(compiler, high, 0, 4, OP_OPAQUE, 0);
	} else if (compiler->opcode == 31 && (compiler->xo & 0x31f) == 13) { /* lxvrbx, ... */
		emit_move(compiler, high + 1, 0, facts->size);
		if (loads)
			emit_constant(compiler, high, 0);
	} else if (compiler_is(compiler, 364)) { /* lxvwsx */
		emit_converted(compiler, high, 0, 4, OP_SHUFFLE, 0x0302010003020100);
		emit_copy(compiler, high + 1, high);
	} else {
		emit_move(compiler, high, 0, facts->size);
		if (compiler_is(compiler, 332)) /* lxvdsx */
			emit_copy(compiler, high + 1, high);
	}
	if (loads && !compiler->written[high + 1])
		emit_unary(compiler, OP_OUTSIDE, high + 1, SLOT_ZERO, 0);
}

static void compile_vector_access(struct compiler *compiler, enum htmtap_file file)
{
	const struct htmtap_facts *facts = &compiler->site->facts;
	unsigned int high =
		slot_of_vsr(facts->reg + (file == HTMTAP_FILE_VR ? HTMTAP_FIRST_VR : 0), 0);
	unsigned int doublewords = facts->size / 8;

	if (!facts->size)
		compile_length(compiler, high);
	else if (doublewords < 2)
		compile_scalar(compiler, high, file);
	else if (!compile_elements(compiler, high))
		for (unsigned int i = 0; i < doublewords; i++)
			emit_move(compiler, high + doublewords - 1 - i, 8 * i, 8);
}

/* These may access nothing, and have no address then. */
static bool compiler_may_skip(const struct compiler *compiler)
{
	enum htmtap_layout_id layout = compiler_layout(compiler);

	return layout == HTMTAP_X_STCX || layout == HTMTAP_X_STQCX || layout == HTMTAP_X_HASH ||
	       (layout == HTMTAP_X_VSX_LENGTH && compiler->site->facts.op == HTMTAP_OP_STORE) ||
	       (compiler->site->facts.op == HTMTAP_OP_CACHE && layout != HTMTAP_X_ZERO);
}

void compile_access(struct compiler *compiler)
{
	const struct htmtap_facts *facts = &compiler->site->facts;
	enum htmtap_file file = htmtap_access_file(compiler->site->insn);

	if (!compiler->site->parts && compiler_may_skip(compiler))
		return;
	emit_address(compiler);
	/* A load may overwrite its index, and a store may store its base. */
	if (facts->op == HTMTAP_OP_LOAD)
		emit_update(compiler);
	if (facts->op == HTMTAP_OP_CACHE) {
		if (facts->flags & HTMTAP_WRITES)
			emit_unary(compiler, OP_ZERO, 0, SLOT_ZERO, CACHE_BLOCK);
	} else if (file == HTMTAP_FILE_GPR) {
		compile_general(compiler);
	} else {
		compile_vector_access(compiler, file);
	}
	if (facts->op == HTMTAP_OP_STORE)
		emit_update(compiler);
}
