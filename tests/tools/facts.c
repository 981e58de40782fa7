// SPDX-License-Identifier: GPL-2.0-or-later
/* A filter: 64-bit instructions in, struct htmtap_facts out. */
#include <stdio.h>

#include <htmtap/facts.h>

int main(void)
{
	struct htmtap_facts facts;
	__u64 insn;

	while (fread(&insn, sizeof(insn), 1, stdin)) {
		htmtap_facts_find(&facts, insn);
		fwrite(&facts, sizeof(facts), 1, stdout);
	}
	return 0;
}
