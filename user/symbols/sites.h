/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names records, with a cache of what is known of each place where code ran. */
#ifndef SYMBOLS_SITES_H
#define SYMBOLS_SITES_H

#include "symbols/kernel.h"
#include "symbols/pages.h"
#include "symbols/programs.h"
#include "symbols/symbols.h"

#define NEED_SYMBOLS (NEED_NAMES & ~NEED_OWNER)
#define SITES 16384

/* Names of data, as last found */
struct datum {
	struct variable variable;
	uint64_t address;
	const char *type; /* at address */
};

/* An instruction at one effective and logical address */
struct site {
	uint64_t ea;
	uint64_t logical;
	uint64_t insn;
	uint64_t context; /* partition, type and mode; never 0 */
	struct place place;
	/* Whose variables it can name: a kernel's, a program's that lies at `bias`, or nobody's. */
	const struct realm *realm;
	struct object *object;
	uint64_t bias;
	struct datum datum;
};

/* A kernel, and the partition that runs it or HTMTAP_NO_LP */
struct realm {
	struct kernel *kernel;
	uint32_t lp;
};

struct sites {
	unsigned int needs;
	bool mapped; /* there is a map, so that partitions can be told apart */
	struct realm realms[2];
	unsigned int realm_count;
	uint32_t pages_lp;
	struct programs *programs;
	bool used;
	uint64_t generation; /* grows with each sites_forget() */
	struct datum bus[2]; /* for each realm */
	struct pages pages;
	struct site cache[SITES];
};

/* Call it after any change to what names come from. */
void sites_forget(struct sites *sites);

void sites_page(struct sites *sites, const struct page *page);

void sites_name(struct sites *sites, const struct htmtap_record *records, struct names *names,
		unsigned int count);

/* @rec was the last to be named. See symbols_name_one(). */
struct reach sites_reach(struct sites *sites, const struct htmtap_record *rec);

#endif
