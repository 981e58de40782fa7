/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which registers an instruction reads and writes. One that it changes only in part counts as read
 * too. A system call counts as the one instruction that it is, without what the kernel then does.
 */
#ifndef HTMTAP_OPERANDS_H
#define HTMTAP_OPERANDS_H

#include "facts.h"
#include "operands_table.h"

enum htmtap_special {
	HTMTAP_LR,
	HTMTAP_CTR,
	HTMTAP_TAR,
	HTMTAP_XER,
	HTMTAP_FPSCR,
	HTMTAP_VSCR,
	HTMTAP_SYSTEM, /* all other state: the MSR, the remaining SPRs, the SLB */
};

#define HTMTAP_FIRST_VR 32 /* among the VSRs. The floating-point registers are the others. */

/* A bit for each register, from the lowest up */
struct htmtap_registers {
	__u64 vsr;
	__u32 gpr;
	__u16 cr; /* fields */
	__u16 special;
};

struct htmtap_operands {
	struct htmtap_registers reads;
	struct htmtap_registers writes;
};

static inline unsigned int htmtap_spr_number(__u32 word)
{
	return htmtap_bits32(word, 16, 20) << 5 | htmtap_bits32(word, 11, 15);
}

static inline enum htmtap_special htmtap_spr_special(unsigned int spr)
{
	switch (spr) {
	case 1:
		return HTMTAP_XER;
	case 8:
		return HTMTAP_LR;
	case 9:
		return HTMTAP_CTR;
	case 815:
		return HTMTAP_TAR;
	}
	return HTMTAP_SYSTEM;
}

/* The number in the field of five bits that the ISA calls T (0), A (1), B (2) or C (3) */
static inline unsigned int htmtap_field(__u32 word, unsigned int field)
{
	return word >> (21 - 5 * field) & 31;
}

/* The same with the bit that VSX has for each of these fields */
static inline unsigned int htmtap_vsx_field(__u32 word, unsigned int field)
{
	static const __u8 high_bits[] = { 0, 2, 1, 3 };

	return htmtap_field(word, field) | (word >> high_bits[field] & 1) << 5;
}

static inline __u64 htmtap_operand_vsrs(enum htmtap_operand operand, __u32 word)
{
	switch (operand) {
	case HTMTAP_OPERAND_FRT ... HTMTAP_OPERAND_FRC:
		return 1ULL << htmtap_field(word, operand - HTMTAP_OPERAND_FRT);
	case HTMTAP_OPERAND_FRTP ... HTMTAP_OPERAND_FRBP:
		return 3ULL << (htmtap_field(word, operand - HTMTAP_OPERAND_FRTP) & ~1U);
	case HTMTAP_OPERAND_VRT ... HTMTAP_OPERAND_VRC:
		return 1ULL << (HTMTAP_FIRST_VR + htmtap_field(word, operand - HTMTAP_OPERAND_VRT));
	case HTMTAP_OPERAND_XT:
		return 1ULL << htmtap_vsx_field(word, 0);
	case HTMTAP_OPERAND_XT15:
		return 1ULL << (htmtap_field(word, 0) | htmtap_bits32(word, 15, 15) << 5);
	case HTMTAP_OPERAND_XA:
		return 1ULL << htmtap_vsx_field(word, 1);
	case HTMTAP_OPERAND_XAP:
		return 3ULL << (htmtap_vsx_field(word, 1) & ~1U);
	case HTMTAP_OPERAND_XB:
		return 1ULL << htmtap_vsx_field(word, 2);
	case HTMTAP_OPERAND_XC:
		return 1ULL << htmtap_vsx_field(word, 3);
	case HTMTAP_OPERAND_AT:
		return 15ULL << (htmtap_field(word, 0) & ~3U);
	default:
		return 0;
	}
}

static inline __u32 htmtap_operand_gprs(enum htmtap_operand operand, __u32 word)
{
	switch (operand) {
	case HTMTAP_OPERAND_RT:
		return 1U << htmtap_field(word, 0);
	case HTMTAP_OPERAND_RA:
		return 1U << htmtap_field(word, 1);
	case HTMTAP_OPERAND_RA0:
		return 1U << htmtap_field(word, 1) & ~1U;
	case HTMTAP_OPERAND_RB:
		return 1U << htmtap_field(word, 2);
	case HTMTAP_OPERAND_RC:
		return 1U << htmtap_field(word, 3);
	default:
		return 0;
	}
}

static inline __u16 htmtap_operand_crs(enum htmtap_operand operand, __u32 word)
{
	__u16 fields = 0;

	switch (operand) {
	case HTMTAP_OPERAND_BF ... HTMTAP_OPERAND_BC:
		return 1U << htmtap_field(word, operand - HTMTAP_OPERAND_BF) / 4;
	case HTMTAP_OPERAND_BI:
		return !htmtap_bits32(word, 6, 6) << htmtap_field(word, 1) / 4;
	case HTMTAP_OPERAND_FXM:
		for (unsigned int i = 0; i < 8; i++)
			fields |= htmtap_bits32(word, 12 + i, 12 + i) << i;
		return fields;
	case HTMTAP_OPERAND_CR:
		return 0xff;
	case HTMTAP_OPERAND_CR0:
		return 1U << 0;
	case HTMTAP_OPERAND_CR6:
		return 1U << 6;
	case HTMTAP_OPERAND_DOT0:
		return (word & 1) << 0;
	case HTMTAP_OPERAND_DOT1:
		return (word & 1) << 1;
	case HTMTAP_OPERAND_DOT6:
		return htmtap_bits32(word, 21, 21) << 6;
	default:
		return 0;
	}
}

static inline __u16 htmtap_operand_specials(enum htmtap_operand operand, __u32 word)
{
	switch (operand) {
	case HTMTAP_OPERAND_OE:
		return htmtap_bits32(word, 21, 21) << HTMTAP_XER;
	case HTMTAP_OPERAND_LK:
		return (word & 1) << HTMTAP_LR;
	case HTMTAP_OPERAND_BO:
		return !htmtap_bits32(word, 8, 8) << HTMTAP_CTR;
	case HTMTAP_OPERAND_SPR:
		return 1U << htmtap_spr_special(htmtap_spr_number(word));
	case HTMTAP_OPERAND_LR ... HTMTAP_OPERAND_SYSTEM:
		return 1U << (operand - HTMTAP_OPERAND_LR);
	default:
		return 0;
	}
}

static inline struct htmtap_registers htmtap_operand_registers(__u64 operands, __u32 word)
{
	struct htmtap_registers all = {};

	for (; operands; operands &= operands - 1) {
		enum htmtap_operand operand = __builtin_ctzll(operands);

		all.vsr |= htmtap_operand_vsrs(operand, word);
		all.gpr |= htmtap_operand_gprs(operand, word);
		all.cr |= htmtap_operand_crs(operand, word);
		all.special |= htmtap_operand_specials(operand, word);
	}
	return all;
}

enum htmtap_file {
	HTMTAP_FILE_GPR,
	HTMTAP_FILE_FPR,
	HTMTAP_FILE_VR,
	HTMTAP_FILE_VSR,
};

/* What facts.reg of a load or store is a number in */
static inline enum htmtap_file htmtap_access_file(__u64 insn)
{
	__u32 opcode = htmtap_bits32(insn, 0, 5), xo = htmtap_bits32(insn, 21, 30);

	if (insn >> 32 && !htmtap_bits32(insn >> 32, 6, 7)) {
		if (opcode == 41 || opcode == 56 || opcode == 57 || opcode == 60 || opcode == 61)
			return HTMTAP_FILE_GPR;
		return opcode < 48 ? HTMTAP_FILE_VR : HTMTAP_FILE_VSR;
	}
	switch (opcode) {
	case 6:
		return HTMTAP_FILE_VSR;
	case 48 ... 55:
		return HTMTAP_FILE_FPR;
	case 57:
	case 61:
		return insn & 2 ? HTMTAP_FILE_VR : HTMTAP_FILE_VSR;
	case 31:
		if (xo % 32 == 12 || xo % 32 == 13)
			return HTMTAP_FILE_VSR;
		if (xo % 32 == 7)
			return HTMTAP_FILE_VR;
		return xo % 32 == 23 && xo >= 512 ? HTMTAP_FILE_FPR : HTMTAP_FILE_GPR;
	}
	return HTMTAP_FILE_GPR;
}

/* @count general registers from @first up, with r0 after r31 */
static inline __u32 htmtap_gpr_range(unsigned int first, unsigned int count)
{
	__u64 bits = ((1ULL << count) - 1) << first;

	return bits | bits >> 32;
}

/* The registers that an access fills or stores */
static inline struct htmtap_registers htmtap_access_data(const struct htmtap_facts *facts,
							 __u64 insn, enum htmtap_layout_id layout)
{
	enum htmtap_file file = htmtap_access_file(insn);
	unsigned int count = facts->size == 16 ? 2 : 1;

	if (!(facts->flags & HTMTAP_HAS_REG))
		return (struct htmtap_registers){};
	if (file != HTMTAP_FILE_GPR)
		return (struct htmtap_registers){
			.vsr = (facts->size == 32 ? 3ULL : 1ULL)
			       << (facts->reg + (file == HTMTAP_FILE_VR ? HTMTAP_FIRST_VR : 0))
		};
	if (!facts->size) /* XER has the length. */
		count = 32;
	else if (layout == HTMTAP_D_LMW || layout == HTMTAP_D_STMW || layout == HTMTAP_X_LSWI ||
		 layout == HTMTAP_X_STSWI)
		count = (facts->size + 3) / 4;
	return (struct htmtap_registers){ .gpr = htmtap_gpr_range(facts->reg, count) };
}

static inline void htmtap_access_operands(struct htmtap_operands *operands,
					  const struct htmtap_facts *facts, __u64 insn)
{
	enum htmtap_layout_id layout = htmtap_facts_row(insn >> 32, insn)->layout;
	struct htmtap_registers data = htmtap_access_data(facts, insn, layout);
	struct htmtap_registers *reads = &operands->reads, *writes = &operands->writes;

	*(facts->op == HTMTAP_OP_LOAD && layout != HTMTAP_X_HASH ? writes : reads) = data;
	/* lvebx and its kin leave the other elements undefined, and lswx the other registers. */
	if (layout == HTMTAP_X_LSWX || (layout == HTMTAP_X_VMX && facts->size < 16))
		*reads = data;
	if (facts->flags & HTMTAP_HAS_BASE)
		reads->gpr |= 1U << facts->base;
	if (facts->flags & HTMTAP_HAS_INDEX || layout == HTMTAP_X_VSX_LENGTH)
		reads->gpr |= 1U << facts->index;
	if (facts->flags & HTMTAP_UPDATE)
		writes->gpr |= 1U << facts->base;
	if (layout == HTMTAP_X_AMO && facts->op == HTMTAP_OP_LOAD)
		reads->gpr |= htmtap_gpr_range((facts->reg + 1) % 32, 2);
	if (layout == HTMTAP_X_STCX || layout == HTMTAP_X_STQCX || layout == HTMTAP_X_PASTE)
		writes->cr = 1;
	if (writes->cr || (data.gpr && !facts->size))
		reads->special = 1U << HTMTAP_XER;
}

/* Returns false for a word that is no instruction of POWER10. */
static inline bool htmtap_operands_find(struct htmtap_operands *operands, __u64 insn)
{
	const __u16 sticky = 1U << HTMTAP_XER | 1U << HTMTAP_FPSCR | 1U << HTMTAP_VSCR;
	const struct htmtap_operand_row *row = htmtap_operand_rows;
	const struct htmtap_operand_row *end = row + sizeof(htmtap_operand_rows) / sizeof(*row);
	struct htmtap_facts facts;

	*operands = (struct htmtap_operands){};
	htmtap_facts_find(&facts, insn);
	if (facts.op == HTMTAP_OP_LOAD || facts.op == HTMTAP_OP_STORE ||
	    facts.op == HTMTAP_OP_CACHE) {
		htmtap_access_operands(operands, &facts, insn);
		return true;
	}
	if (insn >> 52 == 0x79 && htmtap_bits32(insn, 0, 5) == 59) /* the matrix unit's masks */
		insn = (__u32)insn;
	while (row < end && (insn & row->mask) != row->value)
		row++;
	if (row == end)
		return false;
	operands->reads = htmtap_operand_registers(row->reads, insn);
	operands->writes = htmtap_operand_registers(row->writes, insn);
	operands->reads.special |= operands->writes.special & sticky;
	if (row->writes >> HTMTAP_OPERAND_DOT0 & insn & 1) /* CR0 gets a copy of XER's SO. */
		operands->reads.special |= 1U << HTMTAP_XER;
	if (row->writes >> HTMTAP_OPERAND_DOT1 & insn & 1)
		operands->reads.special |= 1U << HTMTAP_FPSCR;
	return true;
}

#endif
