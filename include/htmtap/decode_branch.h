/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Branches: undo the core's recoding, and learn from the next instruction where they went. */
#ifndef HTMTAP_DECODE_BRANCH_H
#define HTMTAP_DECODE_BRANCH_H

#include "record.h"

/* How an instruction hands on control */
enum htmtap_flow {
	HTMTAP_FLOW_NONE, /* there is no instruction before: the start, or a gap */
	HTMTAP_FLOW_NEXT,
	HTMTAP_FLOW_DIRECT,
	HTMTAP_FLOW_DIRECT_IF,
	HTMTAP_FLOW_INDIRECT,
	HTMTAP_FLOW_INDIRECT_IF,
	HTMTAP_FLOW_SYSCALL,
	HTMTAP_FLOW_SYSRET,
	HTMTAP_FLOW_ISEL, /* or a recoded call with the same bits */
};

enum htmtap_recoded_form {
	HTMTAP_FORM_B,
	HTMTAP_FORM_BC,
	HTMTAP_FORM_BCLR,
	HTMTAP_FORM_BCCTR,
};

HTMTAP_INLINE enum htmtap_recoded_form htmtap_recoded_form(__u32 word)
{
	return htmtap_bits32(word, 11, 12);
}

HTMTAP_INLINE bool htmtap_is_isel(__u32 word)
{
	return htmtap_bits32(word, 0, 5) == 31 && htmtap_bits32(word, 26, 30) == 15;
}

HTMTAP_INLINE bool htmtap_recoded_absolute(__u32 word)
{
	return htmtap_bits32(word, 2, 3) == 2;
}

/* BO and BI, in their places in the instruction. */
HTMTAP_INLINE __u32 htmtap_recoded_condition(__u32 word)
{
	__u32 bo = htmtap_bits32(word, 5, 8) << 1;

	if (htmtap_recoded_form(word) == HTMTAP_FORM_BC || (bo & 2))
		bo |= htmtap_bits32(word, 13, 13);
	return bo << 21 | (htmtap_bits32(word, 10, 10) << 4 | htmtap_bits32(word, 15, 18)) << 16;
}

/* The displacement and AA of a branch at @ip whose target ends in the @width bits of @low. */
HTMTAP_INLINE __u32 htmtap_recoded_reach(__u32 word, __u64 ip, __u32 low, unsigned int width)
{
	/* Which segment the target is in does not show in so few bits. */
	return htmtap_recoded_absolute(word) ? low | 2 : (low - ip) & ((1U << width) - 4);
}

/* The instruction as the program has it. */
HTMTAP_INLINE __u32 htmtap_branch_restore(__u32 word, __u64 ip)
{
	__u32 link = htmtap_bits32(word, 1, 1), opcode = htmtap_bits32(word, 0, 5), low, xo;

	switch (htmtap_recoded_form(word)) {
	case HTMTAP_FORM_B:
		low = htmtap_bits32(word, 4, 10) << 19 | htmtap_bits32(word, 15, 31) << 2;
		return 18U << 26 | htmtap_recoded_reach(word, ip, low, 26) | link;
	case HTMTAP_FORM_BC:
		low = htmtap_bits32(word, 4, 4) << 15 | htmtap_bits32(word, 19, 31) << 2;
		return 16U << 26 | htmtap_recoded_condition(word) |
		       htmtap_recoded_reach(word, ip, low, 16) | link;
	case HTMTAP_FORM_BCLR:
		xo = 16;
		break;
	default:
		if (opcode == 17 || opcode == 19 || opcode == 31)
			return word & ~0x1e0000U;
		xo = htmtap_bits32(word, 20, 20) ? 560 : 528;
		break;
	}
	return 19U << 26 | htmtap_recoded_condition(word) | htmtap_bits32(word, 21, 22) << 11 |
	       xo << 1 | link;
}

HTMTAP_INLINE bool htmtap_may_branch(__u32 insn)
{
	return htmtap_bits32(insn, 0, 3) == 4; /* opcodes 16 to 19 */
}

/* For an instruction that htmtap_may_branch(). */
HTMTAP_INLINE enum htmtap_flow htmtap_branch_flow(__u32 insn)
{
	bool always = (htmtap_bits32(insn, 6, 10) & 0x14) == 0x14;

	switch (htmtap_bits32(insn, 0, 5)) {
	case 16:
		return always ? HTMTAP_FLOW_DIRECT : HTMTAP_FLOW_DIRECT_IF;
	case 17:
		return insn & 3 ? HTMTAP_FLOW_SYSCALL : HTMTAP_FLOW_NEXT;
	case 18:
		return HTMTAP_FLOW_DIRECT;
	}
	switch (htmtap_bits32(insn, 21, 30)) {
	case 16:  /* bclr */
	case 528: /* bcctr */
	case 560: /* bctar */
		return always ? HTMTAP_FLOW_INDIRECT : HTMTAP_FLOW_INDIRECT_IF;
	case 18:  /* rfid */
	case 82:  /* rfscv */
	case 146: /* rfebb */
	case 274: /* hrfid */
	case 306: /* urfid */
		return HTMTAP_FLOW_SYSRET;
	}
	return HTMTAP_FLOW_NEXT;
}

HTMTAP_INLINE __u64 htmtap_direct_target(__u32 insn, __u64 ip)
{
	unsigned int width = htmtap_bits32(insn, 0, 5) == 18 ? 26 : 16;

	return htmtap_sign_extend(insn & ~3U, width) + (insn & 2 ? 0 : ip);
}

/* Gives @rec, a possible branch, what it says itself. Returns what is left to settle. */
HTMTAP_INLINE enum htmtap_flow htmtap_branch_begin(struct htmtap_record *rec)
{
	enum htmtap_flow flow = htmtap_branch_flow(rec->insn);

	if (flow == HTMTAP_FLOW_DIRECT || flow == HTMTAP_FLOW_DIRECT_IF) {
		rec->target = htmtap_direct_target(rec->insn, rec->ip.ea);
		if (rec->ip.known || (rec->insn & 2))
			rec->flags |= HTMTAP_HAS_TARGET;
	}
	if (flow != HTMTAP_FLOW_NEXT && flow != HTMTAP_FLOW_DIRECT_IF &&
	    flow != HTMTAP_FLOW_INDIRECT_IF)
		rec->flags |= HTMTAP_HAS_TAKEN | HTMTAP_TAKEN;
	return flow;
}

enum htmtap_vector {
	HTMTAP_VECTOR_NONE,
	HTMTAP_VECTOR_SYSCALL,
	HTMTAP_VECTOR_INTERRUPT,
};

/* Whether @rec is at an entry point that the architecture fixes, relocated or not. */
HTMTAP_INLINE enum htmtap_vector htmtap_vector_at(const struct htmtap_record *rec)
{
	__u64 page = rec->ip.ea & ~0xfffULL, offset = rec->ip.ea & 0xfff;

	if (rec->mode == HTMTAP_MODE_USER || offset % 0x20)
		return HTMTAP_VECTOR_NONE;
	if (page == 0x17000 || page == 0xc000000000003000)
		return HTMTAP_VECTOR_SYSCALL;
	if ((page && page != 0xc000000000004000) || offset < 0x100 ||
	    (offset < 0xe00 && offset % 0x80))
		return HTMTAP_VECTOR_NONE;
	return offset == 0xc00 ? HTMTAP_VECTOR_SYSCALL : HTMTAP_VECTOR_INTERRUPT;
}

HTMTAP_INLINE bool htmtap_branch_went(struct htmtap_record *branch, __u64 target)
{
	branch->target = target;
	branch->flags |= HTMTAP_HAS_TARGET | HTMTAP_HAS_TAKEN | HTMTAP_TAKEN;
	return true;
}

HTMTAP_INLINE bool htmtap_branch_fell(struct htmtap_record *branch, __u64 next_ip)
{
	if (next_ip != branch->ip.ea + 4)
		return false;
	branch->flags |= HTMTAP_HAS_TAKEN;
	return true;
}

static inline bool htmtap_isel_settle(struct htmtap_record *isel, __u64 next_ip)
{
	__u32 call = htmtap_branch_restore(isel->insn, isel->ip.ea);

	if (next_ip == isel->ip.ea + 4)
		return true;
	if (htmtap_recoded_form(isel->insn) > HTMTAP_FORM_BC ||
	    htmtap_direct_target(call, isel->ip.ea) != next_ip)
		return false;
	isel->insn = call;
	return htmtap_branch_went(isel, next_ip);
}

/*
 * Completes @branch from the instruction after it; both have addresses. An ordinary branch leaves
 * the machine state alone, and does not lead to a vector. False if an interrupt came between.
 */
HTMTAP_INLINE bool htmtap_branch_settle(struct htmtap_record *branch, enum htmtap_flow flow,
					const struct htmtap_record *next, bool same_state)
{
	__u64 ip = next->ip.ea;

	switch (flow) {
	case HTMTAP_FLOW_DIRECT:
		return ip == branch->target;
	case HTMTAP_FLOW_DIRECT_IF:
		return ip == branch->target ? htmtap_branch_went(branch, ip)
					    : htmtap_branch_fell(branch, ip);
	case HTMTAP_FLOW_INDIRECT_IF:
		if (htmtap_branch_fell(branch, ip))
			return true;
		return same_state && !htmtap_vector_at(next) && htmtap_branch_went(branch, ip);
	case HTMTAP_FLOW_INDIRECT:
		return same_state && !htmtap_vector_at(next) && htmtap_branch_went(branch, ip);
	case HTMTAP_FLOW_SYSCALL:
		/* Straight on means that the handler was not traced. */
		if (ip == branch->ip.ea + 4)
			return true;
		return next->mode != HTMTAP_MODE_USER &&
		       htmtap_vector_at(next) != HTMTAP_VECTOR_INTERRUPT &&
		       htmtap_branch_went(branch, ip);
	case HTMTAP_FLOW_SYSRET:
		return !htmtap_vector_at(next) && htmtap_branch_went(branch, ip);
	default:
		return htmtap_isel_settle(branch, ip);
	}
}

#endif
