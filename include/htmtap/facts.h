/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an instruction word says about the instruction. */
#ifndef HTMTAP_FACTS_H
#define HTMTAP_FACTS_H

#include "record.h"

/* Sets every member of @facts. @insn has a prefix, if any, in its high half. */
HTMTAP_INLINE void htmtap_facts_find(struct htmtap_facts *facts, __u64 insn)
{
	__u32 opcode = htmtap_bits32(insn, 0, 5);

	*facts = (struct htmtap_facts){};
	if (insn >> 32)
		return;
	if (opcode == 16 || opcode == 18)
		facts->op = HTMTAP_OP_BRANCH;
	else if (opcode >= 32 && opcode <= 45)
		facts->op = opcode & 4 ? HTMTAP_OP_STORE : HTMTAP_OP_LOAD;
}

#endif
