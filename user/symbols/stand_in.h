/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the functions of a stripped file, and gives them stand-ins: see sym_is_stand_in(). */
#ifndef SYMBOLS_STAND_IN_H
#define SYMBOLS_STAND_IN_H

#include "symbols/code.h"

/* A symtab, without names, of the functions that the unwind tables have and @symtab lacks */
GArray *stand_ins_read(const struct elf_file *file, const GArray *code, const GArray *symtab);
/* Returns @function, which is one of those, with its name. */
struct symbol *stand_in_name(struct symbol *function, const char *dso);

#endif
