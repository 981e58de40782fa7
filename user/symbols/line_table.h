/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The line table of one compilation unit. */
#ifndef SYMBOLS_LINE_TABLE_H
#define SYMBOLS_LINE_TABLE_H

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

struct line_row {
	uint64_t start;
	uint64_t end;
	uint32_t file; /* as dwarf_filesrc() takes it */
	uint32_t line;
};

/* The linker leaves code that it has discarded at 0, 1, -1 or -2. */
static inline bool address_is_discarded(uint64_t address)
{
	return address + 2 <= 3;
}

/*
 * A sorted GArray of struct line_row, from @section, which is .debug_line or NULL. libdw merges a
 * unit's sequences, after which those of discarded code cannot be told from the live code that
 * they overlap. So the rows are read here, and only the file names by libdw.
 */
GArray *line_table_read(const Elf_Data *section, Dwarf_Die *unit);
/* By file number: its MD5, hex and interned, or NULL. Only DWARF 5 has any; libdw ignores them. */
GPtrArray *line_table_checksums(const Elf_Data *section, Dwarf_Die *unit);
/* NULL if no row holds @address. */
const struct line_row *line_table_find(const GArray *rows, uint64_t address);

#endif
