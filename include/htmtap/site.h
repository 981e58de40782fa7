/* SPDX-License-Identifier: MIT */
/*
 * The compact form of records.
 *
 * A site is all of a record that comes again when the same code runs again: an instruction word at
 * a physical and an effective address, and where it led. A trace has few sites, so whatever depends
 * on the site alone is worked out once. A run is sites in a straight line, up to a taken branch,
 * and a batch holds a visit for each execution of a run:
 *
 *	visits		run  seq  data		runs			sites
 *			  5    0     1 --.	5	17, 18, 19	17	addi	at 0x1000
 *			  5    3     2   |	6	17, 18, 20, 21	18	lwz	at 0x1004
 *			  6    6     3   |				19	bne	to 0x1000
 *					 '-> addresses[1]		20	bne	not taken
 */
#ifndef HTMTAP_SITE_H
#define HTMTAP_SITE_H

#include "record.h"

/* The flags that tell sites apart. Translation adds HTMTAP_UNTRANSLATED. */
#define HTMTAP_SITE_FLAGS                                                                          \
	(HTMTAP_HAS_INSN | HTMTAP_HAS_TARGET | HTMTAP_HAS_TAKEN | HTMTAP_TAKEN | HTMTAP_DIVERTED | \
	 HTMTAP_WALK_FLAGS)
/* What a trace says of an address, before translation */
#define HTMTAP_TRACED (HTMTAP_HAS_EA | HTMTAP_HAS_PHYS)

/* Members mean what they do in struct htmtap_record, but unknown ones are 0. */
struct htmtap_site {
	__u8 type;
	__u8 mode;
	__u16 flags;
	__u8 parts; /* entries of addresses[] that each record has: 0, 1 or 2 */
	__u8 walk_reads;
	__u16 tag; /* tells apart sites that differ only in what the reader knows of them */
	__u64 insn;
	__u64 target;
	struct htmtap_address ip;
	struct htmtap_facts facts;
};

/* A longer line is several runs, so that one word has a bit for each site. */
#define HTMTAP_RUN_SITES 32

struct htmtap_visit {
	__u32 run;
	__u16 seq;  /* of its first record, from the batch's. The others follow without a skip. */
	__u16 data; /* the index of its first address, or else of the next visit's */
};

/* A batch has no more visits, or even records, and no more addresses. addresses[0] is not used. */
#define HTMTAP_VISITS 2080
#define HTMTAP_ADDRESSES 1088

/* A mark has one entry of addresses[], which is unknown and has the payload in `ea`. */
struct htmtap_visits {
	struct htmtap_visit *all;
	struct htmtap_address *addresses;
	__u64 *cycles; /* of each visit's records, from first_cycle; NULL if they are unknown */
	__u64 first_seq;
	__u64 first_cycle;
	__u32 count;
	__u16 first_address; /* the entries that the visits refer to lie between these */
	__u16 end_address;
	__u32 records;
	__u32 reserved;
};

HTMTAP_INLINE bool htmtap_untranslated(const struct htmtap_address *at)
{
	return (at->known & (HTMTAP_HAS_PHYS | HTMTAP_HAS_LOGICAL)) == HTMTAP_HAS_PHYS;
}

/* A record of @site, with no position and no data */
HTMTAP_INLINE struct htmtap_record htmtap_site_record(const struct htmtap_site *site)
{
	return (struct htmtap_record){
		.type = site->type,
		.mode = site->mode,
		.flags = site->flags,
		.walk_reads = site->walk_reads,
		.insn = site->insn,
		.target = site->target,
		.facts = site->facts,
		.ip = site->ip,
	};
}

#endif
