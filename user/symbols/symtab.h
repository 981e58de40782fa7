/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Named ranges of addresses, sorted for look-up. */
#ifndef SYMBOLS_SYMTAB_H
#define SYMBOLS_SYMTAB_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "base/word.h"

/* From start up to, but without, end */
struct extent {
	uint64_t start;
	uint64_t end;
};

static inline bool extent_holds(const struct extent *extent, uint64_t address)
{
	return address >= extent->start && address < extent->end;
}

struct symbol {
	struct extent extent;
	const char *name; /* the table's owner keeps it */
	void *data;
	const char *aliases; /* as code_names.aliases; the table's owner keeps it too */
	uint32_t rank;	     /* of several at one address, the lowest stays */
	bool unsized;	     /* it ends where the next begins, and at extent.end at the latest */
	bool interned;
	/* These only in an ELF file */
	bool is_function : 1;
	bool is_ifunc : 1;
	bool unresolved : 1; /* a resolver that may choose a function that was not found */
	uint8_t local_entry; /* bytes from its start */
};

/* Few of a table's names are ever asked for, so only those are interned, with their aliases. */
static inline const char *symbol_name(struct symbol *symbol)
{
	if (!symbol->interned) {
		symbol->name = intern(symbol->name);
		symbol->aliases = intern(symbol->aliases);
	}
	symbol->interned = true;
	return symbol->name;
}

/* Whether a name of code reads like the border of a section, so that any alias is better. */
static inline bool symbol_is_border(struct word name)
{
	return word_begins(name, "start_") || word_begins(name, "end_") ||
	       word_ends(name, "_start") || word_ends(name, "_end");
}

/* A GArray of struct symbol. Append to it, and then call symtab_settle(). */
GArray *symtab_new(void);
void symtab_sort(GArray *symtab);
/* Sorts, and leaves no two symbols that overlap. */
void symtab_settle(GArray *symtab);

/* NULL if @address is in no symbol. @around, if given, gets all that has the same answer. */
struct symbol *symtab_find(const GArray *symtab, uint64_t address, struct extent *around);

static inline struct symbol *symtab_at(const GArray *symtab, unsigned int index)
{
	return &g_array_index(symtab, struct symbol, index);
}

#endif
