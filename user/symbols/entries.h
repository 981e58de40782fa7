/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds where functions are entered, by the names that a trace gives them. */
#ifndef SYMBOLS_ENTRIES_H
#define SYMBOLS_ENTRIES_H

#include "base/base.h"

struct function_entry {
	const char *sym;   /* the strings are interned */
	const char *dso;   /* as a trace names it */
	const char *route; /* opens the file; NULL for the kernel */
	uint64_t global;   /* these are offsets in the file */
	uint64_t local;
	uint64_t size; /* of its body, in bytes from the global entry; 0 if unknown */
	bool shadowed; /* an earlier function of the kernel has the same name */
};

struct entry_search {
	const char *pattern; /* for function_matches() */
	GArray *entries;     /* struct function_entry */
	GHashTable *names;   /* of all the functions searched */
	GHashTable *hosts;   /* the names of the functions that have it inlined */
	const char
		*unresolved; /* a file in which it is an IFUNC that may lead elsewhere, or NULL */
	unsigned int files;  /* searched so far */
};

void entry_search_init(struct entry_search *search, const char *pattern);
void entry_search_release(struct entry_search *search);

/*
 * These add an entry for each body of the function: its own, its clones', and those that it can
 * resolve to as an IFUNC. A file that is no ELF file has none. The program should come first.
 */
void entries_of_file(struct entry_search *search, const char *route, const char *dso,
		     const char *symfs);
void entries_of_kernel(struct entry_search *search);

/* Warns of the calls that pass none of the entries. */
void entry_search_warn(const struct entry_search *search, const char *option);

#endif
