/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the bytes that a variable stands for, with any .MEMBER and [INDEX] after it. */
#ifndef SYMBOLS_VARIABLE_PLACE_H
#define SYMBOLS_VARIABLE_PLACE_H

#include <htmtap/filter.h>

#include "symbols/symbols.h"

#define MAX_MEMBER_DEPTH 16

/* Whose variables a site can name: a kernel's, those of a file that lies at `bias`, or nobody's */
struct variable_scope {
	struct kernel *kernel;
	struct object *object;
	uint64_t bias;
};

/* A variable, and the way to a member. In an array, that member of every element is meant. */
struct variable_place {
	struct htmtap_span span;
	unsigned int depth;
	struct member_step {
		uint64_t stride; /* of what holds the member */
		uint64_t offset;
		uint64_t size;
	} steps[MAX_MEMBER_DEPTH];
};

/* Of a site at @epoch of the pages */
struct variable_scope variable_scope_of(struct symbols *symbols, const struct htmtap_site *site,
					const struct code_names *names, uint64_t epoch);
/* The same for a site whose file has @build_id. Its bias is right only if names has a dso_ip. */
struct variable_scope variable_scope_in(struct symbols *symbols, const struct htmtap_site *site,
					const struct code_names *names, const char *build_id);

/* What follows the variable @sym in @text: "", ".MEMBER" or "[INDEX]". NULL if @text is another
 * variable. */
const char *variable_member_text(const char *text, const char *sym);

/*
 * Appends the places of @text in @scope to @places, less the scope's bias. Where only the member is
 * wrong, it adds the right ones to the set @members, as interned NAME.MEMBER.
 */
void variable_places_find(struct symbols *symbols, const struct variable_scope *scope,
			  const char *text, GArray *places, GHashTable *members);

/* Whether any of the @size bytes from @address on belongs to @place */
bool variable_place_meets(const struct variable_place *place, uint64_t address, uint64_t size);

#endif
