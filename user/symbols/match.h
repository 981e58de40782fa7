/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Compares the names of code with what the user wrote: the name itself, or a glob. */
#ifndef SYMBOLS_MATCH_H
#define SYMBOLS_MATCH_H

#include "stream/batch.h"

/* By path or base name. @dso may be NULL. */
bool dso_matches(const char *pattern, const char *dso);
/* The FILE of FILE:FUNC, to be freed; or NULL. */
char *pattern_file(const char *pattern);
/*
 * By sym or an alias, or by their demangled names with or without parameters and template
 * arguments. A clone also goes by the names of its function. FILE:FUNC asks for the file too.
 */
bool function_matches(const char *pattern, const struct code_names *names);
/* The same for the function that is inlined at the instruction */
bool inlined_matches(const char *pattern, const struct code_names *names);

/* Says that @pattern is inlined in the set @hosts; with @also, that it exists besides. Free it. */
char *inlined_words(const char *pattern, GHashTable *hosts, bool also);
/* Says that no @kind in @where matches, and offers the nearest of the set @names. Free it. */
char *no_match_words(const char *pattern, const char *kind, GHashTable *names, const char *where);

#endif
