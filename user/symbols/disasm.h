/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as objdump spells them. */
#ifndef SYMBOLS_DISASM_H
#define SYMBOLS_DISASM_H

#include <htmtap/record.h>

/* Of a record that has HTMTAP_HAS_INSN. NULL if unknown. It lasts until the next call. */
#ifdef CONFIG_HTMTAP_ASM
const char *disasm(const struct htmtap_record *rec);
#else
static inline const char *disasm(const struct htmtap_record *rec)
{
	return NULL;
}
#endif

#endif
