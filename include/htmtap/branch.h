/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How an instruction word hands on control. */
#ifndef HTMTAP_BRANCH_H
#define HTMTAP_BRANCH_H

#include "types.h"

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

HTMTAP_INLINE bool htmtap_flow_may_fall(enum htmtap_flow flow)
{
	return flow == HTMTAP_FLOW_NEXT || flow == HTMTAP_FLOW_DIRECT_IF ||
	       flow == HTMTAP_FLOW_INDIRECT_IF || flow == HTMTAP_FLOW_ISEL;
}

HTMTAP_INLINE bool htmtap_is_isel(__u32 word)
{
	return htmtap_bits32(word, 0, 5) == 31 && htmtap_bits32(word, 26, 30) == 15;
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

/* Whether sc or scv leads to @ip, relocated or not */
HTMTAP_INLINE bool htmtap_is_syscall_vector(__u64 ip)
{
	__u64 page = ip & ~0xfffULL;

	return ip == 0xc00 || ip == 0xc000000000004c00 ||
	       (!(ip % 0x20) && (page == 0x17000 || page == 0xc000000000003000));
}

HTMTAP_INLINE __u64 htmtap_direct_target(__u32 insn, __u64 ip)
{
	unsigned int width = htmtap_bits32(insn, 0, 5) == 18 ? 26 : 16;

	return htmtap_sign_extend(insn & ~3U, width) + (insn & 2 ? 0 : ip);
}

#endif
