/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Data types from DWARF, and which member an access falls in. */
#ifndef SYMBOLS_TYPE_H
#define SYMBOLS_TYPE_H

#include "symbols/definitions.h"

#define POINTER_SIZE 8

/* Owns the types of one program. */
struct types {
	GHashTable *by_die;
	struct definitions definitions;
};

/* A type, or one member within it. An array goes by the name of its element. */
struct type {
	uint64_t size;	 /* 0 for an array without a length */
	uint64_t stride; /* the size of an array's element; else the size */
	uint64_t offset; /* in the parent */
	struct type *parent;
	struct types *owner;
	Dwarf_Die declared; /* the member, or without a parent the type as it was written */
	Dwarf_Die die;	    /* without typedefs, qualifiers and arrays */
	const char *name;   /* these two are found when first needed */
	GArray *members;
};

struct types *types_new(struct dwarf_file *file);
void types_free(struct types *types);

/* The type of @variable. NULL where there is none with a size. */
struct type *type_of(struct types *types, Dwarf_Die *variable);

/* Whether the elements are the same type, which two units may each describe. */
bool type_same_element(struct type *a, struct type *b);

/* The length of an array's dimension, from the outermost; 0 if it has no such, or no fixed one */
uint64_t type_dimension(const struct type *type, unsigned int index);

/* Those of @type's element, as struct type */
GArray *type_members(struct type *type);
/* The member of @type's element that holds @size bytes at @offset, which it makes relative. */
struct type *type_descend(struct type *type, uint64_t *offset, uint64_t size);
/* The innermost member that holds all @size bytes at @offset, or @type; NULL outside @type. */
struct type *type_innermost(struct type *type, uint64_t offset, uint64_t size);
/* The name of that member, as in "struct counters.hits". Interned. */
const char *type_member(struct type *type, uint64_t offset, uint64_t size);

/* Whether an object of the type @inner begins at @offset in @type. */
bool type_has_at(struct type *type, uint64_t offset, struct type *inner);
/* Whether it ends in an array that programs run past: one without a length, or of one element. */
bool type_is_open_ended(struct type *type);

#endif
