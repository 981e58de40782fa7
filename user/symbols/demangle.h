/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names as people write them. */
#ifndef SYMBOLS_DEMANGLE_H
#define SYMBOLS_DEMANGLE_H

#include <stddef.h>

/*
 * A C++ or Rust symbol as c++filt spells it, interned: "geo::hash(char const*)". Any other @sym,
 * and NULL, is returned as it is.
 */
const char *demangle(const char *sym);
/* The same without return type and parameters, as a user would type it: "geo::hash". */
const char *demangle_bare(const char *sym);

/* The width of a name in a sentence, or in a line with much else */
#define NAME_IN_TEXT 60

/*
 * @name in at most @width characters, of which it needs 8 or more. It gives up the parameters, then
 * the template arguments, then the return type, and last the outer scopes. Free the result.
 */
char *name_shorten(const char *name, size_t width);

#endif
