/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sites and runs as the stages and consumers have them: translated, named and put to the selection.
 *
 * They lie in a table that only grows, and they never change. The table lives as long as anything
 * refers to it. Where the map or the names change, a worker begins another table. Sibling tables
 * share their numbers and their memory's life, so a run of one is also a run of the others.
 */
#ifndef STREAM_RUN_H
#define STREAM_RUN_H

#include <htmtap/map.h>
#include <htmtap/run_table.h>

#include "stream/names.h"

#define RUN_SITES HTMTAP_RUN_SITES
#define RUN_LISTED 8

struct site {
	uint32_t number;		/* from 0 up in its table */
	uint8_t choice;			/* enum htmtap_choice */
	uint16_t flags;			/* of a run that has it */
	uint64_t basis;			/* the namer's: what its names rest on */
	struct site_scope *scope;	/* the namer's, or NULL */
	const struct code_names *names; /* perhaps those of other sites too */
	struct htmtap_site traced;
};

/* run.flags */
#define RUN_UNTRANSLATED (1U << 0) /* some site is */
#define RUN_FOREIGN (1U << 1)	   /* the hypervisor's code or another partition's, so no task's */
#define RUN_FROM (1U << 2)	   /* it lies in the function of --from */
#define RUN_UNTIL (1U << 3)
#define RUN_ASKS (1U << 4)     /* the filter needs the data addresses of some site */
#define RUN_SWITCHES (1U << 5) /* its data addresses show which kernel stack is next */
#define RUN_HIDES_SP (1U << 6) /* it gives r1 a value that none of its data addresses shows */
#define RUN_USER (1U << 7)
#define RUN_ODD_DATA (1U << 8)	 /* not each of its entries of addresses[] is one access */
#define RUN_TRANSLATED (1U << 9) /* some site is not untranslated */
#define RUN_GOES_ON (1U << 10)	 /* it has a `rest` */

/*
 * Instructions in a straight line, in one function and mode, or else one record of another type.
 * Only the last can be a taken branch, and only the first be reached by an interrupt. A mask has a
 * bit for each site, from the lowest up.
 */
struct run {
	uint32_t number; /* from 0 up in its table */
	uint32_t kept;	 /* those that the selection keeps, as far as the site tells */
	uint32_t with_data;
	uint8_t length;
	uint8_t kept_count;
	uint8_t accesses;	    /* the entries of addresses[] that a visit has */
	uint8_t data_count;	    /* the bits of `with_data` */
	uint8_t listed[RUN_LISTED]; /* the first of those */
	uint16_t flags;
	/* If stacks are followed: what a plain visit needs of its stretch (pipeline/stretch.h) */
	bool is_plain_callee; /* its region has a sym, and no role that a stack must note */
	bool at_start;
	uint32_t class;
	int32_t sp_delta;
	uint32_t lp;
	uint64_t ip;
	const struct stretch *stretch;
	/* The next part of a run that the source took for one, or NULL */
	const struct run *rest;
	/* All that most visits need is above, in one cache line. */
	uint32_t untranslated;
	uint32_t new_lines; /* the first, and those that begin another cache line */
	uint8_t first_access[RUN_SITES];
	const struct program *program;	   /* for NEED_PROGRAMS: see values/program.h */
	const struct footprint *footprint; /* for NEED_FOOTPRINTS: see footprint.h */
	const struct site *sites[];
};

G_STATIC_ASSERT(offsetof(struct run, untranslated) <= 64);

static inline uint32_t run_all(const struct run *run)
{
	return UINT32_MAX >> (RUN_SITES - run->length);
}

static inline const struct site *run_last(const struct run *run)
{
	return run->sites[run->length - 1];
}

static inline uint64_t site_symoff(const struct site *site)
{
	return names_symoff(site->names, site->traced.ip.ea);
}

static inline uint64_t site_dso_ip_plus_one(const struct site *site)
{
	return names_dso_ip_plus_one(site->names, site->traced.ip.ea);
}

/* The hypervisor's code and another partition's are no task's. */
static inline bool site_is_foreign(const struct htmtap_site *site, uint32_t own_lp)
{
	return site->mode == HTMTAP_MODE_HYPERVISOR ||
	       (own_lp != HTMTAP_NO_LP && site->ip.known & HTMTAP_HAS_LOGICAL &&
		site->ip.lp != own_lp);
}

struct run_table;

/*
 * It has one reference. Only its maker adds to it, but any thread may do the rest. @sibling may be
 * NULL.
 */
struct run_table *run_table_new(const struct run_table *sibling);
struct run_table *run_table_ref(struct run_table *table);
bool run_tables_are_siblings(const struct run_table *one, const struct run_table *other);
/* @table may be NULL. */
void run_table_unref(struct run_table *table);

/* These are zeros but for their numbers, and a run's length. */
struct site *run_table_add_site(struct run_table *table);
struct run *run_table_add_run(struct run_table *table, unsigned int length);
/* A copy that lasts as long as the table */
const struct code_names *run_table_add_names(struct run_table *table,
					     const struct code_names *names);
/* Zeros that last as long as the table */
void *run_table_alloc(struct run_table *table, size_t size);
/* The same, apart from all else, since a visit that needs it reads little else */
void *run_table_alloc_program(struct run_table *table, size_t size);

/* As objdump has it, or NULL. It lasts as long as the table. */
const char *run_table_disassemble(struct run_table *table, const struct htmtap_site *site);

#endif
