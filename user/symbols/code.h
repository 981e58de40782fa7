/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The executable segments of an ELF file. */
#ifndef SYMBOLS_CODE_H
#define SYMBOLS_CODE_H

#include <glib.h>
#include <stdint.h>

#include "symbols/elf_file.h"
#include "symbols/symtab.h"

struct segment {
	uint64_t address;
	uint64_t offset; /* in the file */
	uint64_t size;
	const uint32_t *words; /* in this machine's byte order */
};

/* A GArray of struct segment, whose words are @file's. */
GArray *code_read(const struct elf_file *file);

/*
 * The address of what is at @offset in the file. False unless that is code, and @insn; which has
 * a prefix in its high half, and is 0 where any instruction will do.
 */
bool code_locate(const GArray *code, uint64_t offset, uint64_t insn, uint64_t *address);

/* Whether the @count @words begin with @insn, which is as above */
bool code_is_insn(const uint32_t *words, uint64_t count, uint64_t insn);

/* The address of a mapping of @size bytes from @offset. False unless there is code in it. */
bool code_mapped_at(const GArray *code, uint64_t offset, uint64_t size, uint64_t *address);

/* NULL unless all of @extent is code. */
const struct segment *code_segment(const GArray *code, struct extent extent);
const uint32_t *code_words(const GArray *code, struct extent extent);

/* As symbol.local_entry, for a function without a symbol. It goes by the code that sets up r2. */
uint8_t code_local_entry(const GArray *code, uint64_t address);

#endif
