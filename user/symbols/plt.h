/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stubs through which a stripped ELFv2 program calls a library. */
#ifndef SYMBOLS_PLT_H
#define SYMBOLS_PLT_H

#include "symbols/code.h"

/* Appends NAME@plt for each stub in @code, which is @file's. The names go into @names. */
void plt_read(GArray *symtab, GStringChunk *names, const struct elf_file *file, const GArray *code);
/* Whether a stub begins at @address, also one without a name, or the code that binds them */
bool plt_begins_at(const GArray *code, uint64_t address);

#endif
