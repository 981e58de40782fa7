/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The unwind tables, which tell where functions begin and end even in a stripped file. */
#ifndef SYMBOLS_EH_FRAME_H
#define SYMBOLS_EH_FRAME_H

#include <stdint.h>

#include "symbols/elf_file.h"
#include "symbols/symtab.h"

/* The size of the function that begins at @address, or 0 if none is known to. */
uint64_t eh_frame_function_size(const struct elf_file *file, uint64_t address);
bool eh_frame_covers(const struct elf_file *file, uint64_t address);
/* A GArray of the struct extent of each function */
GArray *eh_frame_functions(const struct elf_file *file);

#endif
