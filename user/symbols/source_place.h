/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where in the source an instruction comes from. */
#ifndef SYMBOLS_SOURCE_PLACE_H
#define SYMBOLS_SOURCE_PLACE_H

#include "symbols/die.h"

/* Strings are interned, or NULL. */
struct source_place {
	const char *srcline;
	const char *srcfile;
	const char *inlined;
	const char *srcsum;
	uint64_t file; /* the number of srcfile in its unit */
};

/* As `inlined` has it. Interned, or NULL. */
const char *source_function_name(Dwarf_Die *function);

/* Of @unit's file number @file. Interned, or NULL. */
const char *source_canonical_path(Dwarf_Die *unit, uint64_t file);
/* The innermost inlined call that holds @address, or else @function */
Dwarf_Die source_innermost(Dwarf_Die *function, uint64_t address);

/* Sets srcline and srcfile from a line of @unit's file number @file. */
void source_set_line(struct source_place *source, Dwarf_Die *unit, uint64_t file, uint64_t line);

/*
 * Sets inlined for @address in @function. For a @mark, the inlined htmtap_mark() is passed over,
 * and the line becomes that of its call.
 */
void source_set_inlined(struct source_place *source, Dwarf_Die *unit, Dwarf_Die *function,
			uint64_t address, bool mark);

/* Whether @path is a header of the system, or of the C++ or Rust library. It may be NULL. */
bool source_is_of_library(const char *path);
/* The line of the innermost inlined call at @address that is not in such a header, or NULL */
const char *source_own_line(Dwarf_Die *unit, Dwarf_Die *function, uint64_t address);

#endif
