/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as objdump spells them. */
#ifndef SYMBOLS_DISASM_H
#define SYMBOLS_DISASM_H

#include <htmtap/record.h>

/* Printable ASCII, in a buffer of one size, so that it can be copied without a look at it */
struct spelling {
	char text[47];
	__u8 length;
};

/* Of a record that has HTMTAP_HAS_INSN. NULL if unknown. It lasts until the next call. */
#ifdef CONFIG_HTMTAP_ASM
const struct spelling *disasm_spelling(const struct htmtap_record *rec);
/* Gets ready for these records. The cache is large, and waiting for each in turn is slow. */
void disasm_prefetch(const struct htmtap_record *records, unsigned int count);
#else
static inline void disasm_prefetch(const struct htmtap_record *records, unsigned int count)
{
}

static inline const struct spelling *disasm_spelling(const struct htmtap_record *rec)
{
	return NULL;
}
#endif

static inline const char *disasm(const struct htmtap_record *rec)
{
	const struct spelling *spelling = disasm_spelling(rec);

	return spelling ? spelling->text : NULL;
}

#endif
