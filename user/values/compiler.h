/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of ops_compile() share. */
#ifndef VALUES_COMPILER_H
#define VALUES_COMPILER_H

#include <htmtap/operands.h>

#include "values/op.h"

/* For OP_SHUFFLE */
#define BYTES_REVERSED 0x0001020304050607ULL
#define BYTES_OF_A 0x0706050403020100ULL
#define EACH_BYTE 0x0101010101010101ULL

struct compiler {
	const struct htmtap_site *site;
	uint32_t word;
	uint32_t prefix;
	unsigned int opcode;
	unsigned int xo; /* bits 21 to 30 */
	unsigned int rt;
	unsigned int ra;
	unsigned int rb;

	struct op *ops;
	unsigned int count;
	bool written[SLOTS];
};

static inline void emit(struct compiler *compiler, struct op op)
{
	if (op_writes_slot(&op))
		compiler->written[op.to] = true;
	compiler->ops[compiler->count++] = op;
}

static inline void emit_constant(struct compiler *compiler, unsigned int to, uint64_t number)
{
	emit(compiler, (struct op){ OP_CONSTANT, to, SLOT_ZERO, SLOT_ZERO, .imm = number });
}

static inline void emit_unary(struct compiler *compiler, enum op_kind kind, unsigned int to,
			      unsigned int a, uint64_t imm)
{
	emit(compiler, (struct op){ kind, to, a, SLOT_ZERO, .imm = imm });
}

static inline void emit_copy(struct compiler *compiler, unsigned int to, unsigned int from)
{
	if (from == SLOT_ZERO)
		emit_constant(compiler, to, 0);
	else if (to != from)
		emit_unary(compiler, OP_COPY, to, from, 0);
	compiler->written[to] = true;
}

/* (RA|0) of the ISA */
static inline unsigned int compiler_base(const struct compiler *compiler)
{
	return compiler->ra ?: SLOT_ZERO;
}

/*
 * Each emits what it knows of the instruction's results, which may be nothing. All other registers
 * that the instruction writes become opaque.
 */
void compile_integer(struct compiler *compiler);
void compile_access(struct compiler *compiler);
void compile_vector(struct compiler *compiler);

#endif
