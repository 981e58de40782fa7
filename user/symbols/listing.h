/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads instructions that are not in a trace from the programs and libraries that ran in it. */
#ifndef SYMBOLS_LISTING_H
#define SYMBOLS_LISTING_H

#include "stream/sink.h"
#include "symbols/source_text.h"

struct listing;

/* One instruction, wherever it runs. Strings are interned, or NULL. */
struct listed {
	struct code_names names;
	uint64_t ip; /* on the scale of those: where it ran, or else where its file has it */
	const char *spelling;
	unsigned int size;
	bool is_branch;
	uint64_t insn; /* or 0 if unknown */
};

static inline uint64_t listed_symoff(const struct listed *listed)
{
	return names_symoff(&listed->names, listed->ip);
}

static inline uint64_t listed_dso_ip_plus_one(const struct listed *listed)
{
	return names_dso_ip_plus_one(&listed->names, listed->ip);
}

struct source_line {
	const char *text; /* NULL if it cannot be read, or its file has changed */
	enum source_state state;
};

/* @symfs may be NULL. */
struct listing *listing_new(const char *symfs);
void listing_free(struct listing *listing);

/* A trace can name any path. After this, listing_source() reads only files named like code. */
void listing_restrict(struct listing *listing);

/* Learns which build of each file ran, and the checksums of its sources. */
void listing_event(struct listing *listing, const struct event *event);
/* Says that @dso is the file at @path, as the kernel is vmlinux. */
void listing_vouch(struct listing *listing, const char *dso, const char *path);
/* NULL unless the one build of @dso is at hand */
struct object *listing_object(struct listing *listing, const char *dso);
/* False unless the one build of @dso is at hand, and has an instruction at @dso_ip. */
bool listing_read(struct listing *listing, const char *dso, uint64_t dso_ip, struct listed *listed);
/*
 * Adds the kernel's instruction at @ip to the names of *@listed, if the running kernel or a
 * module's file has it. They must have the one that @ran too.
 */
void listing_read_kernel(struct listing *listing, const struct listed *ran, uint64_t ran_ip,
			 uint64_t ip, struct listed *listed);
/* As source_own_line(), if that build is at hand */
const char *listing_own_line(struct listing *listing, const char *dso, uint64_t dso_ip);
struct source_line listing_source(struct listing *listing, const struct listed *listed);
/* For a recorder. True once for each source file, if no event has its checksum and one is found. */
bool listing_take_checksum(struct listing *listing, const struct code_names *names,
			   struct source_checksum *checksum);

/* What the trace itself says of a site. @spelling need not be interned. */
struct listed listed_of_site(const struct htmtap_site *site, const struct code_names *names,
			     const char *spelling);

#endif
