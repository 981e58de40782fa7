/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves the name of each IFUNC from its resolver to the functions that it resolves to. */
#ifndef SYMBOLS_IFUNC_H
#define SYMBOLS_IFUNC_H

#include "symbols/code.h"

/* For a @symtab that has all of @file's symbols, and is not yet settled. Strings go to @names. */
void ifunc_resolve(GArray *symtab, GStringChunk *names, const struct elf_file *file,
		   const GArray *code);
/* glibc's gettimeofday and time resolve to functions of the vDSO. This adds those names to it. */
void ifunc_name_vdso(GArray *symtab);

#endif
