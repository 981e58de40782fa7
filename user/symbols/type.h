/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Data types from DWARF, and which member an access falls in. */
#ifndef SYMBOLS_TYPE_H
#define SYMBOLS_TYPE_H

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct type;

/* A table that owns the types of one Dwarf. */
GHashTable *types_new(void);

/* The type of @variable, and the type that it points to. NULL where there is none with a size. */
struct type *type_of(GHashTable *types, Dwarf_Die *variable);
struct type *type_pointed_to(GHashTable *types, Dwarf_Die *variable);

bool type_equal(const struct type *a, const struct type *b);

/*
 * The innermost member that holds all @size bytes at @offset, as in "struct counters.hits".
 * Interned; NULL if they are not all inside @type.
 */
const char *type_member(struct type *type, uint64_t offset, uint64_t size);

#endif
