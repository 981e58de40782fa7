/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which records to keep. BPF applies it to live records, and the reader to those from files. */
#ifndef HTMTAP_FILTER_H
#define HTMTAP_FILTER_H

#include "record.h"

/* htmtap_filter.tests */
#define HTMTAP_TEST_LP (1U << 0)
#define HTMTAP_TEST_OP (1U << 1)
#define HTMTAP_TEST_MODE (1U << 2)
#define HTMTAP_TEST_IP (1U << 3)
#define HTMTAP_TEST_ADDR (1U << 4)
#define HTMTAP_TEST_LOGICAL (1U << 5)
#define HTMTAP_TEST_LABEL (1U << 6) /* only bus records pass; the reader compares the label */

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
HTMTAP_INLINE bool htmtap_record_in_lp(const struct htmtap_record *rec, __u32 lp)
{
	return htmtap_address_in_lp(&rec->ip, lp) || htmtap_address_in_lp(&rec->addr, lp) ||
	       htmtap_address_in_lp(&rec->addr2, lp) ||
	       !((rec->ip.known | rec->addr.known | rec->addr2.known) & HTMTAP_HAS_LOGICAL);
}

HTMTAP_INLINE bool htmtap_filter_keeps(const struct htmtap_filter *filter,
				       const struct htmtap_record *rec)
{
	const struct htmtap_span *logical = &filter->logical;
	__u32 tests = filter->tests;

	if ((tests & HTMTAP_TEST_LP) && !htmtap_record_in_lp(rec, filter->lp))
		return false;
	if ((tests & HTMTAP_TEST_OP) && !(filter->ops >> (rec->facts.op & 31) & 1))
		return false;
	if ((tests & HTMTAP_TEST_MODE) && !(filter->modes >> (rec->mode & 31) & 1))
		return false;
	if ((tests & HTMTAP_TEST_IP) && !htmtap_ea_in(&filter->ip, &rec->ip))
		return false;
	if ((tests & HTMTAP_TEST_ADDR) && !htmtap_ea_in(&filter->addr, &rec->addr) &&
	    !htmtap_ea_in(&filter->addr, &rec->addr2))
		return false;
	if ((tests & HTMTAP_TEST_LOGICAL) && !htmtap_logical_in(logical, &rec->ip) &&
	    !htmtap_logical_in(logical, &rec->addr) && !htmtap_logical_in(logical, &rec->addr2))
		return false;
	return !(tests & HTMTAP_TEST_LABEL) || rec->type == HTMTAP_BUS;
}

#endif
