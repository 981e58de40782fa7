/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The names of code and data. They are interned, as by intern(), or NULL where unknown: they
 * live for ever, and equal strings are equal pointers. They come from the traced system, so escape
 * them on output.
 */
#ifndef STREAM_NAMES_H
#define STREAM_NAMES_H

#include <string.h>

#include <htmtap/record.h>

#include "base/base.h"

#define ALIAS_SEPARATOR "\n"

/*
 * Of a site. Nothing in it changes from one instruction to the next, so neighbours share it. It has
 * no padding, so two can be compared whole.
 */
struct code_names {
	const char *sym;
	const char *dso;
	const char *srcline;
	const char *label;
	uint64_t sym_start;  /* with sym: its effective address */
	uint32_t in_no_file; /* a recorder found so of this user code, whatever its page says */
	uint32_t has_dso_ip;
	const char *srcfile;
	const char *inlined;
	const char *target_sym;
	uint64_t dso_bias; /* if it has_dso_ip: the effective address, less that */
	/* If the function has several names: sym and the others, with ALIAS_SEPARATOR between */
	const char *aliases;
	const char *srcsum; /* the MD5 that the DWARF has of srcfile; hex */
	/* With NEED_OWN_LINE: srcline, or the user's line that has it inlined; "" if unknown */
	const char *own_line;

	/* The pipeline derives these two from sym, so no source gives them. */
	const char *name;
	uint64_t function; /* differs between two functions that have one name */
};

/* Of the instruction at the effective address @ip. Each is 0 if it is unknown. */
static inline uint64_t names_symoff(const struct code_names *names, uint64_t ip)
{
	return names->sym ? ip - names->sym_start : 0;
}

static inline uint64_t names_dso_ip_plus_one(const struct code_names *names, uint64_t ip)
{
	return names->has_dso_ip ? ip - names->dso_bias + 1 : 0;
}

/* The other way round, once @names has its sym */
static inline void names_set_symoff(struct code_names *names, uint64_t ip, uint64_t symoff)
{
	names->sym_start = names->sym ? ip - symoff : 0;
}

static inline void names_set_dso_ip(struct code_names *names, uint64_t ip, uint64_t dso_ip_plus_one)
{
	names->has_dso_ip = dso_ip_plus_one != 0;
	names->dso_bias = dso_ip_plus_one ? ip + 1 - dso_ip_plus_one : 0;
}

/*
 * A function of a stripped file goes by a stand-in, such as "memcached+0xdb10": the file, and the
 * address at which it begins. That is a sym to all that counts and selects. But it is no symbol, so
 * a true one replaces it, and JSON has it only as `name`. @sym may be NULL.
 */
static inline bool sym_is_stand_in(const char *sym)
{
	const char *plus = sym ? strrchr(sym, '+') : NULL;

	return plus && plus[1] == '0' && plus[2] == 'x';
}

/* NULL unless @sym is a true symbol */
static inline const char *sym_if_true(const char *sym)
{
	return sym_is_stand_in(sym) ? NULL : sym;
}

/* Of a data address. It is part of keys, so all members are words. */
struct data_names {
	const char *sym;
	const char *type;
	const char *owner;
	uint64_t node_plus_one; /* 0 if unknown */
	uint64_t sym_start;	/* where sym begins, on the scale of address_in_variable(); or 0 */
};

/* Bus records have no effective address. */
static inline uint64_t address_in_variable(const struct htmtap_address *at)
{
	return at->known & HTMTAP_HAS_EA ? at->ea : at->logical;
}

#endif
