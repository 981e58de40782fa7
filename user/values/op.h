/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions as a few simple operations on doublewords. The machine runs these forwards, and
 * `why` reads them backwards.
 */
#ifndef VALUES_OP_H
#define VALUES_OP_H

#include <htmtap/site.h>

#include "stream/known.h"

/* Where a core keeps a doubleword. The general registers come first. */
enum slot {
	SLOT_ZERO = 32, /* never written; also an input that an operation lacks */
	SLOT_LR,
	SLOT_CTR,
	SLOT_TAR,
	SLOT_SPRG,		    /* four, and the hypervisor's two */
	SLOT_CR = SLOT_SPRG + 6,    /* eight fields, each with CR_LT, CR_GT or CR_EQ */
	SLOT_VSR = SLOT_CR + 8,	    /* see slot_of_vsr() */
	SLOT_TEMP = SLOT_VSR + 128, /* two, which last for one instruction */
	SLOTS = SLOT_TEMP + 2,
};

#define SLOT_STACK 1
#define SLOT_RESULT 3		       /* and the first argument */
#define SLOT_WORDS ((SLOTS + 63) / 64) /* of a set that has a bit for each */

#define CR_LT 8
#define CR_GT 4
#define CR_EQ 2

/* Doubleword 0 is the more significant, and holds a floating-point register. */
static inline unsigned int slot_of_vsr(unsigned int vsr, unsigned int doubleword)
{
	return SLOT_VSR + 2 * vsr + doubleword;
}

static inline bool slots_have(const uint64_t set[SLOT_WORDS], unsigned int slot)
{
	return set[slot / 64] >> slot % 64 & 1;
}

enum op_kind {
	/* These write no slot. */
	OP_ADDRESS,	 /* the access is at a + b + imm, rounded down to a multiple of size */
	OP_STORE,	 /* size bytes of a, imm bytes into the access; c if it is all of that */
	OP_STORE_IF,	 /* the same, if the reservation holds */
	OP_STORE_LENGTH, /* the same, as far as the length in the top byte of b reaches */
	OP_SCRIBBLE,	 /* it writes up to imm bytes, which come from a in some way */
	OP_ZERO,	 /* it clears imm bytes */
	OP_TEST,	 /* a branch shows that a & size is imm */
	OP_COUNTED,	 /* a branch shows that a is 0 */
	OP_JUMP,	 /* a branch shows that a is imm, but for its last two bits */

	OP_LOAD, /* as OP_STORE */
	OP_LOAD_SIGNED,
	OP_LOAD_LENGTH,
	OP_CONSTANT,	 /* imm */
	OP_OUTSIDE,	 /* from a clock, the hypervisor or the like */
	OP_OPAQUE,	 /* some function of a and b */
	OP_COPY,	 /* a */
	OP_ADD_CONSTANT, /* a + imm */
	OP_ADD,
	OP_SUBTRACT,
	OP_SELECT,  /* c & size ? a : b */
	OP_SHUFFLE, /* each byte of imm picks a byte: 0 to 7 of a, or 8 to 15 of b */
	OP_PERMUTE, /* each byte of c picks a byte of the VSRs at a and b, as vperm does */

	/* op_compute() has the rest. Their second input is b + imm, unless they rotate. */
	OP_COMPARE, /* size bytes; signed unless c is 0 */
	OP_ROTATE,  /* a by c bits, where the mask imm is set, and elsewhere b */
	OP_ROTATE_WORD,
	OP_EXTEND, /* the sign of size bytes, and then shift left by c */
	OP_AND,
	OP_AND_NOT,
	OP_OR,
	OP_OR_NOT,
	OP_XOR,
	OP_NAND,
	OP_NOR,
	OP_EQUIVALENT,
	OP_COMPARE_BYTES,
	OP_COUNT_ONES,
	/* These take size bytes of their inputs, which are signed unless c is 0. */
	OP_MULTIPLY,
	OP_MULTIPLY_HIGH,
	OP_DIVIDE,
	OP_MODULO,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_LEADING_ZEROS,
	OP_TRAILING_ZEROS,
};

struct op {
	uint8_t kind;
	uint8_t to;
	uint8_t a;
	uint8_t b;
	uint8_t c;
	uint8_t size;
	uint8_t site; /* the instruction's index among those that were compiled together */
	uint8_t data; /* the index of its first address among theirs */
	uint64_t imm;
};

/* op.c of OP_ADDRESS */
#define ADDRESS_PARTS 3U	 /* how many addresses the trace has */
#define ADDRESS_DEVICE (1U << 2) /* caching is inhibited */
#define ADDRESS_MAPPED (1U << 3) /* there is a map, so what it lacks is a device */

/* An instruction that is not known writes every slot. */
#define MAX_INSN_OPS SLOTS

static inline bool op_writes_slot(const struct op *op)
{
	return op->kind >= OP_LOAD;
}

static inline bool op_writes_memory(const struct op *op)
{
	return op->kind >= OP_STORE && op->kind <= OP_ZERO;
}

/* Whether it writes imm bytes from the access's address on, and not a register's */
static inline bool op_fills(const struct op *op)
{
	return op->kind == OP_SCRIBBLE || op->kind == OP_ZERO;
}

/* Of a load or store: where its bytes begin, from the access's address, and the most that they are
 */
static inline unsigned int op_offset(const struct op *op)
{
	return op_fills(op) ? 0 : op->imm;
}

static inline unsigned int op_size(const struct op *op)
{
	return op_fills(op) ? op->imm : op->size;
}

/* A store that has failed, or has no length, may lack its address because it wrote nothing. */
static inline bool op_writes_unplaced(const struct op *op, const struct htmtap_site *site)
{
	return op_writes_memory(op) && !site->parts && op->kind != OP_STORE_IF &&
	       op->kind != OP_STORE_LENGTH;
}

static inline bool op_loads(const struct op *op)
{
	return op->kind >= OP_LOAD && op->kind <= OP_LOAD_LENGTH;
}

/* The OP_ADDRESS of the load or store @op, which lies in a program */
static inline const struct op *op_address(const struct op *op)
{
	while (op->kind != OP_ADDRESS)
		op--;
	return op;
}

/* Whether the trace has the effective address of this OP_ADDRESS. If so, it is at @at. */
static inline bool op_is_traced(const struct op *op, const struct htmtap_address *at)
{
	return op->c & ADDRESS_PARTS && at->known & HTMTAP_HAS_EA;
}

/* How many bytes an OP_LOAD_LENGTH or OP_STORE_LENGTH moves, if its slot b has @length */
static inline unsigned int op_length(const struct op *op, uint64_t length)
{
	return MIN(MAX(length >> 56, op->imm) - op->imm, 8);
}

/*
 * Where byte *@byte of a shuffle's or permutation's result comes from. Returns the slot, and sets
 * *@byte to the byte in it. Bytes count from the least significant.
 */
static inline unsigned int op_picked(const struct op *op, uint64_t picks, unsigned int *byte)
{
	unsigned int pick = picks >> 8 * *byte & 31;

	if (op->kind == OP_SHUFFLE) {
		*byte = pick % 8;
		return pick & 8 ? op->b : op->a;
	}
	*byte = 7 - pick % 8;
	return (pick & 16 ? op->b : op->a) + pick / 8 % 2;
}

/* Returns false where the ISA leaves the result undefined. */
bool op_compute(const struct op *op, uint64_t a, uint64_t b, uint64_t *result);

/* Writes up to MAX_INSN_OPS, and returns their number. @index and @data go into each of them. */
unsigned int ops_compile(struct op *ops, const struct htmtap_site *site, unsigned int index,
			 unsigned int data);

/* Whether a system call's result and scratch registers include @slot */
bool slot_is_volatile(unsigned int slot);
/* As "r3", "lr", "cr0", "vs33", or "vs33.1" for its doubleword 1. It is interned. */
const char *slot_to_string(unsigned int slot);
/* Also takes "sp", "f1" and "v1". Returns false if @text names no register. */
bool slot_parse(const char *text, unsigned int *slot);

#endif
