/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers that each POWER10 instruction reads and writes, but for those of facts_table.h. */
#ifndef HTMTAP_OPERANDS_TABLE_H
#define HTMTAP_OPERANDS_TABLE_H

#include "types.h"

/* The ISA's names of operands. A target's name stands for a source in the same field too. */
enum htmtap_operand {
	HTMTAP_OPERAND_RT,
	HTMTAP_OPERAND_RA,
	HTMTAP_OPERAND_RA0, /* none if the field is 0 */
	HTMTAP_OPERAND_RB,
	HTMTAP_OPERAND_RC,
	HTMTAP_OPERAND_FRT,
	HTMTAP_OPERAND_FRA,
	HTMTAP_OPERAND_FRB,
	HTMTAP_OPERAND_FRC,
	HTMTAP_OPERAND_FRTP, /* pairs */
	HTMTAP_OPERAND_FRAP,
	HTMTAP_OPERAND_FRBP,
	HTMTAP_OPERAND_VRT,
	HTMTAP_OPERAND_VRA,
	HTMTAP_OPERAND_VRB,
	HTMTAP_OPERAND_VRC,
	HTMTAP_OPERAND_XT,
	HTMTAP_OPERAND_XT15, /* its high bit is bit 15 */
	HTMTAP_OPERAND_XA,
	HTMTAP_OPERAND_XAP,
	HTMTAP_OPERAND_XB,
	HTMTAP_OPERAND_XC,
	HTMTAP_OPERAND_AT, /* an accumulator, as its four VSRs */
	HTMTAP_OPERAND_BF, /* a bit of CR stands for its field */
	HTMTAP_OPERAND_BFA,
	HTMTAP_OPERAND_BB,
	HTMTAP_OPERAND_BC,
	HTMTAP_OPERAND_BI, /* if the branch tests it */
	HTMTAP_OPERAND_FXM,
	HTMTAP_OPERAND_CR,
	HTMTAP_OPERAND_CR0,
	HTMTAP_OPERAND_CR6,
	HTMTAP_OPERAND_DOT0, /* these fields of CR, if the instruction is the record form */
	HTMTAP_OPERAND_DOT1,
	HTMTAP_OPERAND_DOT6,
	HTMTAP_OPERAND_OE, /* XER, if the instruction has that bit set */
	HTMTAP_OPERAND_LK, /* LR, likewise */
	HTMTAP_OPERAND_BO, /* CTR, if the branch counts */
	HTMTAP_OPERAND_SPR,
	/* In the order of enum htmtap_special */
	HTMTAP_OPERAND_LR,
	HTMTAP_OPERAND_CTR,
	HTMTAP_OPERAND_TAR,
	HTMTAP_OPERAND_XER,
	HTMTAP_OPERAND_FPSCR,
	HTMTAP_OPERAND_VSCR,
	HTMTAP_OPERAND_SYSTEM,
};

/* The first row holds for which the instruction, with its prefix, has `value` under `mask`. */
struct htmtap_operand_row {
	__u64 mask;
	__u64 value;
	__u64 writes; /* a bit for each enum htmtap_operand */
	__u64 reads;
};

/* clang-format off */
#define O_1(a)			(1ULL << HTMTAP_OPERAND_##a)
#define O_2(a, b)		(O_1(a) | O_1(b))
#define O_3(a, b, c)		(O_2(a, b) | O_1(c))
#define O_4(a, b, c, d)		(O_3(a, b, c) | O_1(d))
#define O_NTH(a, b, c, d, name, ...) name
#define O(...)			O_NTH(__VA_ARGS__, O_4, O_3, O_2, O_1, 0)(__VA_ARGS__)

#define O_BITS(opcode, mask, value)	~0ULL << 26 | (mask), (__u64)(opcode) << 26 | (value)
#define O_D(opcode)			O_BITS(opcode, 0, 0)
/* Extended opcodes are numbered as those of the X form, in bits 21 to 30. */
#define O_SOME(opcode, mask, xo)	O_BITS(opcode, (mask) << 1, (xo) << 1)
#define O_X(opcode, xo)			O_SOME(opcode, 0x3ff, xo)
#define O_XO(opcode, xo)		O_SOME(opcode, 0x1ff, xo)
#define O_A(opcode, xo)			O_SOME(opcode, 0x1f, xo)
#define O_XX2(xo)			O_SOME(60, 0x3fe, xo)
#define O_XX3(xo)			O_SOME(60, 0x3fc, xo)
/* Opcodes 59 and 63 differ in one bit. */
#define O_FLOAT(mask, xo)		~0x13ffffffULL | (mask) << 1, 59U << 26 | (xo) << 1
/* Those of VMX are in bits 21 to 31. */
#define O_VSOME(mask, xo)		O_BITS(4, mask, xo)
#define O_VX(xo)			O_VSOME(0x7ff, xo)
/* Some go on in bits 11 to 15. */
#define O_MORE(opcode, mask, xo, more_mask, more) \
	O_BITS(opcode, (more_mask) << 16 | (mask), (more) << 16 | (xo))
#define O_PREFIXED(type, type_mask, opcode, mask, value) \
	(0xfc0ULL | (type_mask)) << 52 | 63U << 26 | (mask), \
	(0x40ULL | (type)) << 52 | (__u64)(opcode) << 26 | (value)

static const struct htmtap_operand_row htmtap_operand_rows[] = {
	/* Fixed point */
	{ O_D(2),		0, O(RA) },			/* tdi */
	{ O_D(3),		0, O(RA) },			/* twi */
	{ O_D(7),		O(RT), O(RA) },			/* mulli */
	{ O_D(8),		O(RT, XER), O(RA) },		/* subfic */
	{ O_D(10),		O(BF), O(RA, XER) },		/* cmpli */
	{ O_D(11),		O(BF), O(RA, XER) },		/* cmpi */
	{ O_D(12),		O(RT, XER), O(RA) },		/* addic */
	{ O_D(13),		O(RT, XER, CR0), O(RA) },	/* addic. */
	{ O_D(14),		O(RT), O(RA0) },		/* addi */
	{ O_D(15),		O(RT), O(RA0) },		/* addis */
	{ O_D(20),		O(RA, DOT0), O(RT, RA) },	/* rlwimi */
	{ O_D(21),		O(RA, DOT0), O(RT) },		/* rlwinm */
	{ O_D(23),		O(RA, DOT0), O(RT, RB) },	/* rlwnm */
	{ O_D(24),		O(RA), O(RT) },			/* ori */
	{ O_D(25),		O(RA), O(RT) },			/* oris */
	{ O_D(26),		O(RA), O(RT) },			/* xori */
	{ O_D(27),		O(RA), O(RT) },			/* xoris */
	{ O_D(28),		O(RA, CR0), O(RT, XER) },	/* andi. */
	{ O_D(29),		O(RA, CR0), O(RT, XER) },	/* andis. */
	{ O_SOME(30, 0xe, 6),	O(RA, DOT0), O(RT, RA) },	/* rldimi */
	{ O_SOME(30, 0x8, 0),	O(RA, DOT0), O(RT) },		/* rldicl, rldicr, rldic */
	{ O_SOME(30, 0xe, 8),	O(RA, DOT0), O(RT, RB) },	/* rldcl, rldcr */
	{ O_A(19, 2),		O(RT), 0 },			/* addpcis */
	{ O_PREFIXED(0x20, 0x3e, 14, 0, 0), O(RT), O(RA0) },	/* paddi */

	{ O_SOME(31, 0x3df, 0),	O(BF), O(RA, RB, XER) },	/* cmp, cmpl */
	{ O_SOME(31, 0x3df, 192), O(BF), O(RA, RB) },		/* cmprb, cmpeqb */
	{ O_SOME(31, 0x3bf, 4),	0, O(RA, RB) },			/* tw, td */
	{ O_A(31, 15),		O(RT), O(RA0, RB, BC) },	/* isel */
	{ O_X(31, 128),		O(RT), O(BFA) },		/* setb */
	{ O_SOME(31, 0x39f, 384), O(RT), O(BFA) },		/* setbc and its kin */
	{ O_X(31, 74),		O(RT), O(RA, RB) },		/* addg6s */
	{ O_SOME(31, 0xff, 170), O(RT, XER), O(RA, RB) },	/* addex */
	{ O_XO(31, 104),	O(RT, OE, DOT0), O(RA) },	/* neg */
	{ O_XO(31, 40),		O(RT, OE, DOT0), O(RA, RB) },	/* subf */
	{ O_XO(31, 266),	O(RT, OE, DOT0), O(RA, RB) },	/* add */
	{ O_SOME(31, 0x1dd, 200), O(RT, XER, DOT0), O(RA) },	/* addze and its kin */
	{ O_SOME(31, 0x17d, 8),	O(RT, XER, DOT0), O(RA, RB) },	/* addc, adde, subfc, subfe */
	{ O_SOME(31, 0x1fd, 265), O(RT), O(RA, RB) },		/* modulo */
	{ O_SOME(31, 0x1d, 9),	O(RT, OE, DOT0), O(RA, RB) },	/* multiply, divide */
	{ O_VSOME(0x3c, 48),	O(RT), O(RA, RB, RC) },		/* maddld and its kin */

	{ O_SOME(31, 0x3fd, 792), O(RA, XER, DOT0), O(RT, RB) },/* sraw, srad */
	{ O_SOME(31, 0x3fc, 824), O(RA, XER, DOT0), O(RT) },	/* srawi, sradi */
	{ O_SOME(31, 0x3fe, 890), O(RA, DOT0), O(RT) },		/* extswsli */
	{ O_SOME(31, 0x3df, 155), O(RA), O(RT) },		/* brw, brd */
	{ O_X(31, 219),		O(RA), O(RT) },			/* brh */
	{ O_A(31, 26),		O(RA, DOT0), O(RT) },		/* counts, extensions */
	{ O_A(31, 24),		O(RA, DOT0), O(RT, RB) },	/* slw, srw */
	{ O_A(31, 27),		O(RA, DOT0), O(RT, RB) },	/* sld, srd, cntlzdm */
	{ O_A(31, 28),		O(RA, DOT0), O(RT, RB) },	/* logic */

	/* Branches, and the condition register */
	{ O_D(16),		O(LK, BO), O(BI, BO) },		/* bc */
	{ O_BITS(17, 3, 1),	O(LR, CTR, SYSTEM), O(SYSTEM) },/* scv */
	{ O_D(17),		O(SYSTEM), O(SYSTEM) },		/* sc */
	{ O_D(18),		O(LK), 0 },			/* b */
	{ O_X(19, 16),		O(LK, BO), O(BI, BO, LR) },	/* bclr */
	{ O_X(19, 528),		O(LK), O(BI, CTR) },		/* bcctr */
	{ O_X(19, 560),		O(LK, BO), O(BI, BO, TAR) },	/* bctar */
	{ O_X(19, 82),		O(SYSTEM), O(LR, CTR) },	/* rfscv */
	{ O_A(19, 18),		O(SYSTEM), O(SYSTEM) },		/* the other returns, stop */
	{ O_X(19, 150),		0, 0 },				/* isync */
	{ O_X(19, 0),		O(BF), O(BFA) },		/* mcrf */
	{ O_A(19, 1),		O(BF), O(BF, BFA, BB) },	/* logic */
	{ O_BITS(31, 0x1007fe, 0x100026), O(RT), O(FXM) },	/* mfocrf */
	{ O_X(31, 19),		O(RT), O(CR) },			/* mfcr */
	{ O_X(31, 144),		O(FXM), O(RT) },		/* mtcrf, mtocrf */
	{ O_X(31, 576),		O(BF), O(XER) },		/* mcrxrx */

	/* The system */
	{ O_X(31, 339),		O(RT), O(SPR) },		/* mfspr */
	{ O_X(31, 467),		O(SPR), O(RT) },		/* mtspr */
	{ O_X(31, 371),		O(RT), O(SYSTEM) },		/* mftb */
	{ O_X(31, 83),		O(RT), O(SYSTEM) },		/* mfmsr */
	{ O_X(31, 302),		O(RT), O(SYSTEM) },		/* mfbhrbe */
	{ O_X(31, 755),		O(RT), O(SYSTEM) },		/* darn */
	{ O_SOME(31, 0x3df, 146), O(SYSTEM), O(RT) },		/* mtmsr, mtmsrd */
	{ O_X(31, 850),		O(SYSTEM), O(RT) },		/* slbiag */
	{ O_SOME(31, 0x3df, 274), O(SYSTEM), O(RT, RB) },	/* tlbiel, tlbie */
	{ O_SOME(31, 0x3bf, 402), O(SYSTEM), O(RT, RB) },	/* slbmte, slbieg */
	{ O_X(31, 434),		O(SYSTEM), O(RB) },		/* slbie */
	{ O_X(31, 498),		O(SYSTEM), 0 },			/* slbia */
	{ O_X(31, 430),		O(SYSTEM), 0 },			/* clrbhrb */
	{ O_SOME(31, 0x31f, 14), O(SYSTEM), O(RB) },		/* msgsnd, msgclr and their kin */
	{ O_X(31, 851),		O(RT), O(RB, SYSTEM) },		/* slbmfev */
	{ O_X(31, 915),		O(RT), O(RB, SYSTEM) },		/* slbmfee */
	{ O_X(31, 979),		O(RT, CR0), O(RB, SYSTEM) },	/* slbfee. */
	{ O_X(31, 30),		0, 0 },				/* wait */
	{ O_X(31, 338),		0, 0 },				/* slbsync */
	{ O_X(31, 566),		0, 0 },				/* tlbsync */
	{ O_X(31, 598),		0, 0 },				/* sync */
	{ O_X(31, 822),		0, 0 },				/* dss */
	{ O_X(31, 838),		0, 0 },				/* cpabort */
	{ O_SOME(31, 0x3df, 854), 0, 0 },			/* eieio, msgsync */
	{ O_SOME(31, 0x3df, 342), 0, O(RA, RB) },		/* dst, dstst */

	/* Between general and vector registers */
	{ O_SOME(31, 0x3df, 6),	O(VRT), O(RA0, RB) },		/* lvsl, lvsr */
	{ O_SOME(31, 0x3bf, 51), O(RA), O(XT) },		/* mfvsrd, mfvsrwz */
	{ O_X(31, 307),		O(RA), O(XT) },			/* mfvsrld */
	{ O_X(31, 179),		O(XT), O(RA) },			/* mtvsrd */
	{ O_SOME(31, 0x3df, 211), O(XT), O(RA) },		/* mtvsrwa, mtvsrwz */
	{ O_X(31, 403),		O(XT), O(RA) },			/* mtvsrws */
	{ O_X(31, 435),		O(XT), O(RA0, RB) },		/* mtvsrdd */

	/* VMX. All of its arithmetic counts as changing VSCR. */
	{ O_VSOME(0x3e, 20),	O(VRT), 0 },			/* mtvsrbmi */
	{ O_VSOME(0x3f, 22),	O(VRT), O(VRA, VRB) },		/* vsldbi, vsrdbi */
	{ O_VSOME(0x3f, 44),	O(VRT), O(VRA, VRB) },		/* vsldoi */
	{ O_VSOME(0x38, 24),	O(VRT), O(VRA, VRB, RC) },	/* vextddvlx and its kin */
	{ O_VSOME(0x3e, 42),	O(VRT), O(VRA, VRB, VRC) },	/* vsel, vperm */
	{ O_VSOME(0x3f, 23),	O(VRT), O(VRA, VRB, VRC) },	/* vmsumcud */
	{ O_VSOME(0x20, 32),	O(VRT, VSCR), O(VRA, VRB, VRC) },
	{ O_VSOME(0x3e, 6),	O(VRT, DOT6), O(VRA, VRB, VSCR) }, /* comparisons */
	{ O_VSOME(0x7bf, 257),	O(BF), O(VRA, VRB) },		/* vcmpuq, vcmpsq */
	{ O_VSOME(0x5ff, 1),	O(VRT), O(VRA) },		/* vmul10cuq, vmul10uq */
	{ O_VX(833),		O(VRT, CR6), O(VRA, VRB) },	/* bcdcpsgn. */
	{ O_VSOME(0x5ff, 1409),	O(VRT, CR6), O(VRB) },		/* decimal conversions */
	{ O_VSOME(0x43f, 1025),	O(VRT, CR6), O(VRA, VRB) },	/* decimal arithmetic */
	{ O_MORE(4, 0x7ff, 1538, 0x1e, 0), O(RT), O(VRB) },	/* vclzlsbb, vctzlsbb */
	{ O_MORE(4, 0x7ff, 1602, 0x08, 8), O(RT), O(VRB) },	/* vextractbm, vcntmbb, ... */
	{ O_MORE(4, 0x7ff, 1602, 0x18, 16), O(VRT), O(RB) },	/* mtvsrbm and its kin */
	{ O_VSOME(0x7bf, 1538),	O(VRT), O(VRB) },		/* negate, extend, expand */
	{ O_VSOME(0x7bf, 1666),	O(VRT), O(VRA) },		/* vshasigmaw, vshasigmad */
	{ O_VSOME(0x73e, 1794),	O(VRT), O(VRB) },		/* vclzb, vpopcntb, ... */
	{ O_VX(1540),		O(VRT), O(VSCR) },		/* mfvscr */
	{ O_VX(1604),		O(VSCR), O(VRB) },		/* mtvscr */
	{ O_VSOME(0x7bf, 133),	O(VRT), O(VRT, VRA, VRB) },	/* vrlwmi, vrldmi */
	{ O_VX(69),		O(VRT), O(VRT, VRA, VRB) },	/* vrlqmi */
	{ O_VX(1480),		O(VRT), O(VRA) },		/* vsbox */
	{ O_VSOME(0x73f, 266),	O(VRT), O(VRB, VSCR) },		/* estimates */
	{ O_VSOME(0x63f, 522),	O(VRT, VSCR), O(VRB) },		/* round, convert */
	{ O_VSOME(0x73f, 524),	O(VRT), O(VRB) },		/* vspltb and its kin */
	{ O_VSOME(0x73f, 780),	O(VRT), 0 },			/* vspltisb and its kin */
	{ O_VX(1228),		O(RT), O(VRB) },		/* vgnb */
	{ O_VX(1292),		O(VRT), O(VRB) },		/* vgbbd */
	{ O_VSOME(0x3ff, 13),	O(VRT, DOT6), O(VRB) },		/* vstribl and its kin */
	{ O_VSOME(0x7bf, 397),	O(VRT), O(VRA, RB) },		/* vclrlb, vclrrb */
	{ O_VSOME(0x73f, 525),	O(VRT), O(VRB) },		/* vextractub and its kin */
	{ O_VSOME(0x73f, 781),	O(VRT), O(VRT, VRB) },		/* vinsertb and its kin */
	{ O_VSOME(0x63f, 1549),	O(RT), O(RA, VRB) },		/* vextublx and its kin */
	{ O_VX(782),		O(VRT), O(VRA, VRB) },		/* vpkpx */
	{ O_VSOME(0x23f, 526),	O(VRT), O(VRB) },		/* unpack */
	{ O_VSOME(0x6ff, 207),	O(VRT), O(VRT, RB) },		/* vinsw, vinsd */
	{ O_VSOME(0x63f, 15),	O(VRT), O(VRT, RA, VRB) },	/* vinsbvlx and its kin */
	{ O_VSOME(0x63f, 527),	O(VRT), O(VRT, RA, RB) },	/* vinsblx and its kin */
	{ O_VSOME(0x3e, 4),	O(VRT), O(VRA, VRB) },		/* logic, shifts */
	{ O_VSOME(0x30, 0),	O(VRT, VSCR), O(VRA, VRB) },

	/* VSX. All but its permutations and logic count as changing FPSCR. */
	{ O_SOME(60, 0x18, 24),	O(XT), O(XA, XB, XC) },		/* xxsel */
	{ O_SOME(60, 0x1c, 0),	O(XT, FPSCR), O(XA, XB) },	/* arithmetic */
	{ O_SOME(60, 0x1c, 4),	O(XT, FPSCR), O(XT, XA, XB) },	/* multiply and add */
	{ O_SOME(60, 0x37c, 104), O(XT), O(XT, XA, XB) },	/* xxperm, xxpermr */
	{ O_XX3(328),		O(XT), O(XB) },			/* xxspltw, xxextractuw */
	{ O_XX2(360),		O(XT), 0 },			/* xxspltib, lxvkq */
	{ O_XX2(362),		O(XT), O(XT, XB) },		/* xxinsertw */
	{ O_SOME(60, 0x1c, 8),	O(XT), O(XA, XB) },		/* permutations, logic */
	{ O_SOME(60, 0x39c, 140), O(BF, FPSCR), O(XA, XB) },	/* xscmpudp and its kin */
	{ O_SOME(60, 0x1c, 12),	O(XT, FPSCR, DOT6), O(XA, XB) },/* comparisons */
	{ O_XX3(244),		O(BF), O(XA, XB) },		/* xstdivdp */
	{ O_SOME(60, 0x37c, 372), O(BF), O(XA, XB) },		/* xvtdivsp, xvtdivdp */
	{ O_SOME(60, 0x35c, 852), O(XT), O(XB) },		/* xvtstdcsp, xvtstdcdp */
	{ O_SOME(60, 0x7e, 84),	O(BF, FPSCR), O(XB) },		/* xstsqrtdp, xststdcdp, ... */
	{ O_SOME(60, 0x3de, 916), O(XT), O(VRB) },		/* xxgenpcvbm and its kin */
	{ O_X(60, 918),		O(XT), O(RA, RB) },		/* xsiexpdp */
	{ O_MORE(60, 0x7fc, 694 << 1, 0x1e, 0), O(RT), O(XB) },	/* xsxexpdp, xsxsigdp */
	{ O_MORE(60, 0x7fc, 950 << 1, 0x1f, 2), O(BF), O(XB) },	/* xvtlsbb */
	{ O_SOME(60, 0x18, 16),	O(XT, FPSCR), O(XB) },
	{ O_PREFIXED(0x10, 0x3f, 32, 0xc0000, 0), O(XT15), O(XT15) },	/* xxsplti32dx */
	{ O_PREFIXED(0x10, 0x3f, 32, 0, 0), O(XT15), 0 },	/* xxspltiw, xxspltidp */
	{ O_PREFIXED(0x10, 0x3f, 33, 0, 0), O(XT), O(XA, XB, XC) },	/* xxblendvb, ... */
	{ O_PREFIXED(0x10, 0x3f, 34, 0, 0), O(XT), O(XA, XB, XC) },	/* xxpermx, xxeval */

	/* The matrix unit. operands.h drops the prefix, which holds only masks. */
	{ O_MORE(31, 0x7fe, 177 << 1, 0x1f, 3), O(AT), 0 },	/* xxsetaccz */
	{ O_X(31, 177),		O(AT), O(AT) },			/* xxmfacc, xxmtacc */
	{ O_SOME(59, 0xfc, 236), O(AT, FPSCR), O(XAP, XB) },	/* xvf64ger */
	{ O_SOME(59, 0xfc, 232), O(AT, FPSCR), O(AT, XAP, XB) },/* the same, accumulating */
	{ O_SOME(59, 0x3fc, 396), O(AT, VSCR), O(AT, XA, XB) },	/* xvi8ger4spp */
	{ O_SOME(59, 0x3fc, 428), O(AT), O(AT, XA, XB) },		/* xvi16ger2pp */
	{ O_SOME(59, 0x21c, 12), O(AT, FPSCR, VSCR), O(XA, XB) },/* the other products */
	{ O_SOME(59, 0x1c, 8),	O(AT, FPSCR, VSCR), O(AT, XA, XB) },

	/* Decimal floating point: 64 bits */
	{ O_SOME(59, 0x1df, 130), O(BF, FPSCR), O(FRA, FRB) },	/* dcmpo, dtstex, ... */
	{ O_SOME(59, 0x1df, 194), O(BF, FPSCR), O(FRA) },	/* dtstdc, dtstdg */
	{ O_X(59, 675),		O(BF, FPSCR), O(FRB) },		/* dtstsfi */
	{ O_SOME(59, 0x1df, 66), O(FRT, FPSCR, DOT1), O(FRA) },	/* dscli, dscri */
	{ O_X(59, 866),		O(FRT, FPSCR, DOT1), O(FRA, FRB) }, /* diex */
	{ O_SOME(59, 0x1df, 2),	O(FRT, FPSCR, DOT1), O(FRA, FRB) }, /* arithmetic */
	{ O_SOME(59, 0xdf, 3),	O(FRT, FPSCR, DOT1), O(FRA, FRB) }, /* dqua, drrnd */
	{ O_SOME(59, 0x1e, 2),	O(FRT, FPSCR, DOT1), O(FRB) },	/* round, convert */

	/* The same in pairs of registers */
	{ O_X(63, 674),		O(BF, FPSCR), O(FRA, FRBP) },	/* dtstsfq */
	{ O_SOME(63, 0x1df, 130), O(BF, FPSCR), O(FRAP, FRBP) },
	{ O_SOME(63, 0x1df, 194), O(BF, FPSCR), O(FRAP) },
	{ O_X(63, 675),		O(BF, FPSCR), O(FRBP) },
	{ O_SOME(63, 0x1df, 66), O(FRTP, FPSCR, DOT1), O(FRAP) },
	{ O_X(63, 866),		O(FRTP, FPSCR, DOT1), O(FRA, FRBP) }, /* diexq */
	{ O_SOME(63, 0x1df, 2),	O(FRTP, FPSCR, DOT1), O(FRAP, FRBP) },
	{ O_SOME(63, 0xff, 3),	O(FRTP, FPSCR, DOT1), O(FRAP, FRBP) }, /* dquaq */
	{ O_SOME(63, 0xff, 35),	O(FRTP, FPSCR, DOT1), O(FRA, FRBP) }, /* drrndq */
	{ O_X(63, 258),		O(FRTP, FPSCR, DOT1), O(FRB) },	/* dctqpq */
	{ O_X(63, 802),		O(FRTP, FPSCR, DOT1), O(FRB) },	/* dcffixq */
	{ O_SOME(63, 0x3bf, 290), O(FRT, FPSCR, DOT1), O(FRBP) }, /* dctfixq, dxexq */
	{ O_MORE(63, 0x7fe, 994 << 1, 0x1f, 0), O(FRTP, FPSCR), O(VRB) }, /* dcffixqq */
	{ O_X(63, 994),		O(VRT, FPSCR), O(FRBP) },	/* dctfixqq */
	{ O_SOME(63, 0x1e, 2),	O(FRTP, FPSCR, DOT1), O(FRBP) },

	/* Binary floating point: 128 bits */
	{ O_SOME(63, 0x3df, 132), O(BF, FPSCR), O(VRA, VRB) },	/* xscmpoqp, xscmpexpqp */
	{ O_X(63, 644),		O(BF, FPSCR), O(VRA, VRB) },	/* xscmpuqp */
	{ O_X(63, 708),		O(BF, FPSCR), O(VRB) },		/* xststdcqp */
	{ O_SOME(63, 0x39f, 388), O(VRT, FPSCR), O(VRT, VRA, VRB) }, /* multiply and add */
	{ O_X(63, 804),		O(VRT, FPSCR), O(VRB) },	/* xsabsqp and its kin */
	{ O_X(63, 836),		O(VRT, FPSCR), O(VRB) },	/* conversions */
	{ O_A(63, 4),		O(VRT, FPSCR), O(VRA, VRB) },
	{ O_A(63, 5),		O(VRT, FPSCR), O(VRB) },	/* round */

	/* Binary floating point: 64 and 32 bits. The two opcodes share their arithmetic. */
	{ O_X(63, 64),		O(BF, FPSCR), 0 },		/* mcrfs */
	{ O_X(63, 160),		O(BF), O(FRB) },		/* ftsqrt */
	{ O_A(63, 0),		O(BF, FPSCR), O(FRA, FRB) },	/* fcmpu, fcmpo, ftdiv */
	{ O_SOME(63, 0x37f, 838), O(FRT), O(FRA, FRB) },	/* fmrgow, fmrgew */
	{ O_A(63, 6),		O(FPSCR, DOT1), 0 },		/* mtfsb0, mtfsb1, mtfsfi */
	{ O_X(63, 711),		O(FPSCR, DOT1), O(FRB) },	/* mtfsf */
	{ O_MORE(63, 0x7fe, 583 << 1, 0x1d, 20), O(FRT, FPSCR), O(FRB) }, /* mffscrn, mffscdrn */
	{ O_X(63, 583),		O(FRT, FPSCR, DOT1), 0 },	/* mffs and its kin */
	{ O_X(63, 8),		O(FRT, DOT1), O(FRA, FRB) },	/* fcpsgn */
	{ O_SOME(63, 0x21f, 8),	O(FRT, FPSCR, DOT1), O(FRB) },	/* moves, round */
	{ O_FLOAT(0x1c, 12),	O(FRT, FPSCR, DOT1), O(FRB) },	/* conversions */
	{ O_FLOAT(0x1f, 18),	O(FRT, FPSCR, DOT1), O(FRA, FRB) }, /* fdiv */
	{ O_FLOAT(0x1e, 20),	O(FRT, FPSCR, DOT1), O(FRA, FRB) }, /* fsub, fadd */
	{ O_FLOAT(0x1f, 22),	O(FRT, FPSCR, DOT1), O(FRB) },	/* fsqrt */
	{ O_FLOAT(0x1d, 24),	O(FRT, FPSCR, DOT1), O(FRB) },	/* estimates */
	{ O_FLOAT(0x1f, 25),	O(FRT, FPSCR, DOT1), O(FRA, FRC) }, /* fmul */
	{ O_FLOAT(0x14, 20),	O(FRT, FPSCR, DOT1), O(FRA, FRB, FRC) }, /* fsel, multiply and add */
};
/* clang-format on */

#undef O_1
#undef O_2
#undef O_3
#undef O_4
#undef O_NTH
#undef O
#undef O_BITS
#undef O_D
#undef O_SOME
#undef O_X
#undef O_XO
#undef O_A
#undef O_XX2
#undef O_XX3
#undef O_FLOAT
#undef O_VSOME
#undef O_VX
#undef O_MORE
#undef O_PREFIXED

#endif
