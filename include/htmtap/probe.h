/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The instructions that may have a probe. The reader chooses by this list, and the module enforces
 * it.
 *
 * The kernel emulates the instruction under a breakpoint, and gets some wrong. Without
 * CONFIG_INTERRUPT_SANITIZE_REGISTERS it also loses what a uprobe's instruction writes to r14 to
 * r31. So the list has only plain integer instructions and branches, which leave those alone.
 */
#ifndef HTMTAP_PROBE_H
#define HTMTAP_PROBE_H

#include "branch.h"

#define HTMTAP_FIRST_NONVOLATILE 14

/* What htmtap_probe_result() returns besides the number of a general register */
#define HTMTAP_RESULT_NONE (-1)
#define HTMTAP_RESULT_UNLISTED 32

#define HTMTAP_SPR_LR 0x100 /* as mfspr and mtspr spell them */
#define HTMTAP_SPR_CTR 0x120

/* blr, or a conditional form of it */
HTMTAP_INLINE bool htmtap_is_return(__u32 word)
{
	return htmtap_bits32(word, 0, 5) == 19 && htmtap_bits32(word, 21, 31) == 16 << 1;
}

HTMTAP_INLINE int htmtap_probe_result_x(__u32 word)
{
	int rt = htmtap_bits32(word, 6, 10), ra = htmtap_bits32(word, 11, 15);
	__u32 spr = htmtap_bits32(word, 11, 20);

	switch (htmtap_bits32(word, 21, 30)) {
	case 0:	 /* cmp */
	case 32: /* cmpl */
		return HTMTAP_RESULT_NONE;
	case 19:  /* mfcr, mfocrf */
	case 40:  /* subf */
	case 104: /* neg */
	case 266: /* add */
		return rt;
	case 28:  /* and */
	case 181: /* stdux */
	case 316: /* xor */
	case 986: /* extsw */
		return ra;
	case 444: /* or; with one register throughout, it sets the thread's priority */
		return ra == rt && ra == (int)htmtap_bits32(word, 16, 20) ? HTMTAP_RESULT_UNLISTED
									  : ra;
	case 339: /* mflr */
		return spr == HTMTAP_SPR_LR ? rt : HTMTAP_RESULT_UNLISTED;
	case 467: /* mtlr, mtctr */
		return spr == HTMTAP_SPR_LR || spr == HTMTAP_SPR_CTR ? HTMTAP_RESULT_NONE
								     : HTMTAP_RESULT_UNLISTED;
	}
	return HTMTAP_RESULT_UNLISTED;
}

/* The general register that a listed instruction writes */
HTMTAP_INLINE int htmtap_probe_result(__u32 word)
{
	int rt = htmtap_bits32(word, 6, 10), ra = htmtap_bits32(word, 11, 15);

	switch (htmtap_bits32(word, 0, 5)) {
	case 10: /* cmpli */
	case 11: /* cmpi */
	case 16: /* bc */
	case 18: /* b */
	case 36: /* stw */
	case 38: /* stb */
	case 44: /* sth */
		return HTMTAP_RESULT_NONE;
	case 14: /* addi */
	case 15: /* addis */
	case 32: /* lwz */
	case 34: /* lbz */
	case 40: /* lhz */
		return rt;
	case 21: /* rlwinm */
	case 24: /* ori */
	case 28: /* andi. */
		return ra;
	case 19: /* bclr */
		return htmtap_is_return(word) ? HTMTAP_RESULT_NONE : HTMTAP_RESULT_UNLISTED;
	case 30: /* rldicl, rldicr, rldic */
		return htmtap_bits32(word, 27, 29) <= 2 ? ra : HTMTAP_RESULT_UNLISTED;
	case 31:
		return htmtap_probe_result_x(word);
	case 58: /* ld, lwa */
		return word & 1 ? HTMTAP_RESULT_UNLISTED : rt;
	case 62: /* std, stdu */
		return word & 2 ? HTMTAP_RESULT_UNLISTED : word & 1 ? ra : HTMTAP_RESULT_NONE;
	}
	return HTMTAP_RESULT_UNLISTED;
}

/* @word is no suffix of a prefixed instruction. */
HTMTAP_INLINE bool htmtap_probe_is_safe(__u32 word)
{
	return htmtap_probe_result(word) < HTMTAP_FIRST_NONVOLATILE;
}

/* In words */
HTMTAP_INLINE unsigned int htmtap_insn_words(__u32 word)
{
	return htmtap_bits32(word, 0, 5) == 1 ? 2 : 1;
}

/* A trap between a larx and its stcx. cancels the reservation, so the stcx. would always fail. */
HTMTAP_INLINE bool htmtap_is_larx(__u32 word)
{
	__u32 xo = htmtap_bits32(word, 21, 30);

	return htmtap_bits32(word, 0, 5) == 31 &&
	       (xo == 20 || xo == 52 || xo == 84 || xo == 116 || xo == 276);
}

HTMTAP_INLINE bool htmtap_is_stcx(__u32 word)
{
	__u32 xo = htmtap_bits32(word, 21, 30);

	return htmtap_bits32(word, 0, 5) == 31 &&
	       (xo == 150 || xo == 182 || xo == 214 || xo == 694 || xo == 726);
}

HTMTAP_INLINE bool htmtap_is_call(__u32 word)
{
	return htmtap_may_branch(word) && word & 1 &&
	       htmtap_branch_flow(word) != HTMTAP_FLOW_NEXT && htmtap_bits32(word, 0, 5) != 17;
}

#endif
