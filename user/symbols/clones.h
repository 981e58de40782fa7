/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The suffixes that compilers give to copies and pieces of a function, as in scale.isra.0. */
#ifndef SYMBOLS_CLONES_H
#define SYMBOLS_CLONES_H

#include <stdbool.h>
#include <stddef.h>

/* An IFUNC's symbol is the address of its resolver. gcc's own resolvers have this suffix too. */
#define RESOLVER_SUFFIX ".resolver"

enum clone_kind {
	CLONE_WHOLE, /* the function itself, or a copy that is called in its place */
	CLONE_PART,  /* its rest, which it calls, as do callers that have inlined its beginning */
	CLONE_COLD,  /* its unlikely blocks, which are never called */
};

/* The length of the first @length bytes of @sym without their last suffix; @length if none. */
size_t clone_strip(const char *sym, size_t length);
/* The length of @sym without any suffix */
size_t clone_origin(const char *sym);
/* @sym may be NULL. */
enum clone_kind clone_kind(const char *sym);

/*
 * For two symbols of one function: whether going @from one to @sym goes on with the same call. A
 * part that calls itself has the function's beginning inlined, so that is a new call.
 */
static inline bool clone_continues(const char *sym, const char *from)
{
	return clone_kind(sym) > clone_kind(from);
}

#endif
