/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps all the names of code that has several. */
#ifndef SYMBOLS_ALIASES_H
#define SYMBOLS_ALIASES_H

#include "symbols/symtab.h"

/*
 * As symtab_settle(), but a symbol that stays gets the names of those at its address as aliases,
 * and a clone gets those of its function. The strings go to @names.
 */
void aliases_settle(GArray *symtab, GStringChunk *names);

#endif
