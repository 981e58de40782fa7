/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which records to keep. BPF applies it to live records, and the reader to those from files. */
#ifndef HTMTAP_FILTER_H
#define HTMTAP_FILTER_H

#include "site.h"

/* htmtap_filter.tests */
#define HTMTAP_TEST_LP (1U << 0)
#define HTMTAP_TEST_OP (1U << 1)
#define HTMTAP_TEST_MODE (1U << 2)
#define HTMTAP_TEST_IP (1U << 3)
#define HTMTAP_TEST_ADDR (1U << 4)
#define HTMTAP_TEST_LOGICAL (1U << 5)
#define HTMTAP_TEST_LABEL (1U << 6) /* only bus records pass; the reader compares the label */
/* Those that look at data addresses */
#define HTMTAP_ACCESS_TESTS (HTMTAP_TEST_LP | HTMTAP_TEST_ADDR | HTMTAP_TEST_LOGICAL)

#define HTMTAP_CACHE_BLOCK 128ULL
/* The most bytes that a length in a register can ask for */
#define HTMTAP_MAX_VECTOR 16  /* lxvl, stxvl and their kin, which have no index register */
#define HTMTAP_MAX_STRING 127 /* lswx and stswx */

/* Both ends belong to it. */
struct htmtap_span {
	__u64 first;
	__u64 last;
};

struct htmtap_filter {
	__u32 tests;
	__u32 lp;
	__u32 ops;   /* a bit for each enum htmtap_op */
	__u32 modes; /* a bit for each enum htmtap_mode */
	struct htmtap_span ip;
	struct htmtap_span addr;
	struct htmtap_span logical;
};

HTMTAP_INLINE bool htmtap_span_holds(const struct htmtap_span *span, __u64 value)
{
	return value - span->first <= span->last - span->first;
}

HTMTAP_INLINE bool htmtap_ea_in(const struct htmtap_span *span, const struct htmtap_address *at)
{
	return (at->known & HTMTAP_HAS_EA) && htmtap_span_holds(span, at->ea);
}

HTMTAP_INLINE bool htmtap_logical_in(const struct htmtap_span *span,
				     const struct htmtap_address *at)
{
	return (at->known & HTMTAP_HAS_LOGICAL) && htmtap_span_holds(span, at->logical);
}

HTMTAP_INLINE bool htmtap_address_in_lp(const struct htmtap_address *at, __u32 lp)
{
	return (at->known & HTMTAP_HAS_LOGICAL) && at->lp == lp;
}

/* A record with no translated address may be anybody's, so it stays. */
HTMTAP_INLINE bool htmtap_addresses_in_lp(const struct htmtap_address *ip,
					  const struct htmtap_address *addr,
					  const struct htmtap_address *addr2, __u32 lp)
{
	return htmtap_address_in_lp(ip, lp) || htmtap_address_in_lp(addr, lp) ||
	       htmtap_address_in_lp(addr2, lp) ||
	       !((ip->known | addr->known | addr2->known) & HTMTAP_HAS_LOGICAL);
}

/* Whether any of the @size bytes from @start on lies in @span */
HTMTAP_INLINE bool htmtap_span_meets(const struct htmtap_span *span, __u64 start, __u64 size)
{
	return htmtap_span_holds(span, start) || span->first - start < size;
}

/* The bytes that a data access can touch */
struct htmtap_reach {
	__u64 size;
	__u64 mask; /* clears the bits of the address that the instruction ignores */
};

HTMTAP_INLINE struct htmtap_reach htmtap_facts_reach(const struct htmtap_facts *facts)
{
	struct htmtap_reach reach = { facts->size, ~0ULL };

	if (facts->op == HTMTAP_OP_CACHE)
		return (struct htmtap_reach){ HTMTAP_CACHE_BLOCK, -HTMTAP_CACHE_BLOCK };
	if (facts->flags & HTMTAP_ALIGNS)
		reach.mask = -reach.size;
	if (reach.size)
		return reach;
	/* Of a bus record or a sample, only the address is known. */
	if (!(facts->flags & HTMTAP_HAS_REG))
		reach.size = 1;
	else
		reach.size =
			facts->flags & HTMTAP_HAS_INDEX ? HTMTAP_MAX_STRING : HTMTAP_MAX_VECTOR;
	return reach;
}

/* How many of an access's @size bytes come before its second part; 0 if that is not known. */
HTMTAP_INLINE __u64 htmtap_first_part(const struct htmtap_address *addr,
				      const struct htmtap_address *addr2, __u64 size)
{
	__u64 distance = addr2->ea - addr->ea;

	return (addr->known & addr2->known & HTMTAP_HAS_EA) && distance < size ? distance : 0;
}

/* @kind is HTMTAP_HAS_EA or HTMTAP_HAS_LOGICAL: which addresses @span holds. */
HTMTAP_INLINE bool htmtap_part_meets(const struct htmtap_span *span, __u32 kind,
				     const struct htmtap_address *at, __u64 mask, __u64 size)
{
	__u64 start = kind == HTMTAP_HAS_EA ? at->ea : at->logical;

	return (at->known & kind) && htmtap_span_meets(span, start & mask, size);
}

HTMTAP_INLINE bool htmtap_access_meets(const struct htmtap_span *span, __u32 kind,
				       const struct htmtap_facts *facts,
				       const struct htmtap_address *addr,
				       const struct htmtap_address *addr2)
{
	struct htmtap_reach reach = htmtap_facts_reach(facts);
	__u64 first = htmtap_first_part(addr, addr2, reach.size);

	return htmtap_part_meets(span, kind, addr, reach.mask, first ?: reach.size) ||
	       htmtap_part_meets(span, kind, addr2, reach.mask, reach.size - first);
}

/* The tests that every execution of an instruction passes or fails alike */
HTMTAP_INLINE bool htmtap_filter_keeps_site(const struct htmtap_filter *filter,
					    const struct htmtap_facts *facts, __u32 mode,
					    const struct htmtap_address *ip)
{
	__u32 tests = filter->tests;

	if ((tests & HTMTAP_TEST_OP) && !(filter->ops >> (facts->op & 31) & 1))
		return false;
	if ((tests & HTMTAP_TEST_MODE) && !(filter->modes >> (mode & 31) & 1))
		return false;
	return !(tests & HTMTAP_TEST_IP) || htmtap_ea_in(&filter->ip, ip);
}

/* The tests that need data addresses. For --lp and --logical, the instruction's own counts too. */
HTMTAP_INLINE bool htmtap_filter_keeps_access(const struct htmtap_filter *filter,
					      const struct htmtap_facts *facts,
					      const struct htmtap_address *ip,
					      const struct htmtap_address *addr,
					      const struct htmtap_address *addr2)
{
	__u32 tests = filter->tests;

	if ((tests & HTMTAP_TEST_LP) && !htmtap_addresses_in_lp(ip, addr, addr2, filter->lp))
		return false;
	if ((tests & HTMTAP_TEST_ADDR) &&
	    !htmtap_access_meets(&filter->addr, HTMTAP_HAS_EA, facts, addr, addr2))
		return false;
	return !(tests & HTMTAP_TEST_LOGICAL) || htmtap_logical_in(&filter->logical, ip) ||
	       htmtap_access_meets(&filter->logical, HTMTAP_HAS_LOGICAL, facts, addr, addr2);
}

/* What becomes of a site's records */
enum htmtap_choice {
	HTMTAP_KEEP,
	HTMTAP_REJECT,
	HTMTAP_ASK_ACCESS, /* htmtap_filter_keeps_access() decides for each */
};

/* @site is translated, and has its facts. */
HTMTAP_INLINE enum htmtap_choice htmtap_filter_choose(const struct htmtap_filter *filter,
						      const struct htmtap_site *site)
{
	const struct htmtap_address none = {};
	__u32 tests = filter->tests;

	if (!htmtap_filter_keeps_site(filter, &site->facts, site->mode, &site->ip) ||
	    ((tests & HTMTAP_TEST_LABEL) && site->type != HTMTAP_BUS))
		return HTMTAP_REJECT;
	if (site->parts &&
	    ((tests & HTMTAP_TEST_ADDR) ||
	     ((tests & HTMTAP_TEST_LP) && !htmtap_address_in_lp(&site->ip, filter->lp)) ||
	     ((tests & HTMTAP_TEST_LOGICAL) && !htmtap_logical_in(&filter->logical, &site->ip))))
		return HTMTAP_ASK_ACCESS;
	return htmtap_filter_keeps_access(filter, &site->facts, &site->ip, &none, &none)
		       ? HTMTAP_KEEP
		       : HTMTAP_REJECT;
}

/*
 * A coarser filter, for whole visits. It needs no site but once, and keeps all that the exact one
 * does. A site *needs* the tests that only its data addresses can pass, and a run those that all
 * its sites need. A visit goes if its addresses do not pass all of those between them.
 */
#define HTMTAP_NEEDS_TOO_MUCH 0xffU

HTMTAP_INLINE __u32 htmtap_filter_needs(const struct htmtap_filter *filter,
					const struct htmtap_site *site)
{
	enum htmtap_choice choice = htmtap_filter_choose(filter, site);
	__u32 needs = filter->tests & HTMTAP_ACCESS_TESTS;

	if (choice != HTMTAP_ASK_ACCESS)
		return choice == HTMTAP_KEEP ? 0 : HTMTAP_NEEDS_TOO_MUCH;
	if (!(site->ip.known & HTMTAP_HAS_LOGICAL) || site->ip.lp == filter->lp)
		needs &= ~HTMTAP_TEST_LP;
	if (htmtap_logical_in(&filter->logical, &site->ip))
		needs &= ~HTMTAP_TEST_LOGICAL;
	return needs;
}

/* The tests that an access at @at may pass. None reaches further than a cache block. */
HTMTAP_INLINE __u32 htmtap_filter_may_pass(const struct htmtap_filter *filter,
					   const struct htmtap_address *at)
{
	__u64 mask = -HTMTAP_CACHE_BLOCK, size = 2 * HTMTAP_CACHE_BLOCK;
	__u32 tests = filter->tests, passed = 0;

	if (tests & HTMTAP_TEST_LP && htmtap_address_in_lp(at, filter->lp))
		passed |= HTMTAP_TEST_LP;
	if (tests & HTMTAP_TEST_ADDR &&
	    htmtap_part_meets(&filter->addr, HTMTAP_HAS_EA, at, mask, size))
		passed |= HTMTAP_TEST_ADDR;
	if (tests & HTMTAP_TEST_LOGICAL &&
	    htmtap_part_meets(&filter->logical, HTMTAP_HAS_LOGICAL, at, mask, size))
		passed |= HTMTAP_TEST_LOGICAL;
	return passed;
}

#endif
