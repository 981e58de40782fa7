/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds where a function was inlined. */
#ifndef SYMBOLS_INLINED_H
#define SYMBOLS_INLINED_H

#include "symbols/dwarf_file.h"

struct inlined_search {
	/* @name is as code_names.inlined. */
	bool (*wants)(const char *name, void *data);
	/* Gets an address in each inlined copy of a function that is wanted. */
	void (*found)(uint64_t address, void *data);
	void *data;
};

void inlined_find(struct dwarf_file *dwarf, const struct inlined_search *search);

#endif
