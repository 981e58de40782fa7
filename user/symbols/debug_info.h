/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What DWARF says about an address: its source line, and the type of its data. */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include <htmtap/record.h>

#include "symbols/type.h"

struct debug_info;

/* NULL if @elf has no DWARF. All of it is read now, and @elf must outlast the result. */
struct debug_info *debug_info_new(Elf *elf);
void debug_info_free(struct debug_info *info);

/* These return NULL where DWARF does not say, or says two things. Strings are interned. */
const char *debug_info_line(struct debug_info *info, uint64_t address);
/* The member that the instruction at @address reaches through a pointer variable. */
const char *debug_info_access(struct debug_info *info, uint64_t address,
			      const struct htmtap_facts *facts);
/* The type of the variable that begins at @address. */
struct type *debug_info_global(struct debug_info *info, uint64_t address);

#endif
