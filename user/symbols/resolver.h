/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the code of an IFUNC's resolver, to find all that it can choose on any machine. */
#ifndef SYMBOLS_RESOLVER_H
#define SYMBOLS_RESOLVER_H

#include "symbols/code.h"

/*
 * Adds to the set @results each address that the 64-bit PowerPC function at @entry can return.
 * False if it can also return something that its code does not show.
 */
bool resolver_results(const struct elf_file *file, const GArray *code, uint64_t entry,
		      GHashTable *results);

#endif
