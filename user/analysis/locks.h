/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The cache lines under larx and stcx., and who uses them. */
#ifndef ANALYSIS_LOCKS_H
#define ANALYSIS_LOCKS_H

#include "analysis/reservation.h"
#include "base/counts.h"
#include "stream/sink.h"

struct function;

enum lock_count {
	LOCK_ATTEMPTS, /* stcx. */
	LOCK_FAILED,
	LOCK_SPINS,
	LOCK_UNKNOWN, /* attempts whose outcome the trace does not show */
	LOCK_COUNTS
};

/* A function that uses a line. It is an entry of counts, so all members are words. */
struct lock_user {
	uint64_t phys_line;
	uint64_t lp; /* HTMTAP_NO_LP if untranslated */
	uint64_t line;
	const char *addr_sym;
	const char *addr_type;
	const char *addr_owner;
	const char *alloc_site;
	uint64_t alloc_offset_plus_one;
	const char *sym;
	const char *name;
	uint64_t function;
	const char *caller;		/* as people write it */
	const struct function *calling; /* it keeps callers of one name apart */
	uint64_t counts[LOCK_COUNTS];
};

struct lock_line {
	const struct lock_user *users; /* the busiest first */
	size_t user_count;
	uint64_t counts[LOCK_COUNTS];
};

struct locks {
	struct consumer consumer;
	struct reservations reservations;
	uint64_t of_tracer; /* records of htmtap's own threads, which are left out */
	struct counts users;
};

void locks_init(struct locks *locks);
void locks_release(struct locks *locks);

/* Ends the counting. Returns struct lock_line, the most contended first. */
GArray *locks_rank(struct locks *locks);

#endif
