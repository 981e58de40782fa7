/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as objdump spells them. Each thread has its own disassembler. */
#ifndef STREAM_DISASM_H
#define STREAM_DISASM_H

#include <htmtap/site.h>

struct disasm;

#ifdef CONFIG_HTMTAP_ASM
struct disasm *disasm_new(void);
void disasm_free(struct disasm *disasm);
/* Printable ASCII, which lasts until the disassembler is freed. NULL if unknown. */
const char *disasm_spell(struct disasm *disasm, const struct htmtap_site *site);
#else
static inline struct disasm *disasm_new(void)
{
	return NULL;
}

static inline void disasm_free(struct disasm *disasm)
{
}

static inline const char *disasm_spell(struct disasm *disasm, const struct htmtap_site *site)
{
	return NULL;
}
#endif

#endif
