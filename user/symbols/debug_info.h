/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What DWARF says about an address: its place in the source, and the type of its data. */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include <htmtap/record.h>

#include "symbols/debug_file.h"
#include "symbols/inlined.h"
#include "symbols/source_place.h"
#include "symbols/symtab.h"
#include "symbols/type.h"

struct debug_info;

/*
 * NULL if libdw cannot read @file. Its sections are read now. It must outlast the result, as must
 * the program's @code and @symtab.
 */
struct debug_info *debug_info_new(struct elf_file *file, const struct debug_search *search,
				  const GArray *code, const GArray *symtab);
void debug_info_free(struct debug_info *info);

/* These give NULL where DWARF does not say, or says two things. Strings are interned. */
struct source_place debug_info_source(struct debug_info *info, uint64_t address, bool mark);
/* Only its `inlined`, which needs no line table */
const char *debug_info_inlined(struct debug_info *info, uint64_t address);
/* As source_own_line() */
const char *debug_info_own_line(struct debug_info *info, uint64_t address);
/* The member that @insn, at @address, reaches through the pointers in its registers. */
const char *debug_info_access(struct debug_info *info, uint64_t address, uint64_t insn,
			      const struct htmtap_facts *facts);
/* The type of the variable that begins at @address. */
struct type *debug_info_global(struct debug_info *info, uint64_t address);

/* Paths are interned and canonical in these. */
typedef void line_fn(const char *path, uint64_t line, struct extent extent, void *data);
void debug_info_for_each_line(struct debug_info *info, line_fn *each, void *data);
/* Where the function that holds @address is declared. False if that is unknown. */
bool debug_info_declared(struct debug_info *info, uint64_t address, const char **path,
			 uint64_t *line);
/* What the function that holds @address returns */
enum result_kind {
	RESULT_NONE, /* or DWARF does not say */
	RESULT_INTEGER,
	RESULT_FLOAT,
	RESULT_OTHER, /* it may not be in one register */
};
enum result_kind debug_info_result(struct debug_info *info, uint64_t address);
/* A number for the function, or the inlined call, that holds @address; or 0 */
uint64_t debug_info_copy(struct debug_info *info, uint64_t address);

void debug_info_find_inlined(struct debug_info *info, const struct inlined_search *search);

#endif
