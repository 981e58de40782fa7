/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows larx and stcx. The trace has no register values, but a stcx. leaves its outcome in CR0,
 * and the branch that tests it shows that.
 */
#ifndef ANALYSIS_RESERVATION_H
#define ANALYSIS_RESERVATION_H

#include "stream/sink.h"

/* The verdicts on these two instructions. Others get none. */
enum reservation_verdict {
	LARX_FIRST,
	LARX_AGAIN, /* the last one found this word taken: see larx_judge() */
	STCX_STORED,
	STCX_FAILED,
	STCX_UNKNOWN,
	STCX_PENDING, /* no consumer sees this one */
};

/* What has happened in one mode since its last larx */
struct last_larx {
	uint64_t ip;
	uint64_t phys;
	uint8_t reg;
	bool looping; /* nothing has returned, or stored elsewhere */
	bool stored;
	bool tested; /* its register, after the stcx. */
};

struct reservations {
	struct model model;
	uint16_t *verdict; /* on the stcx. whose branch is still to come, or NULL */
	uint64_t next_seq;
	struct last_larx last[HTMTAP_MODES];
};

void reservations_init(struct reservations *reservations);

/* Atomic memory operations are atomic too, but write what they load, and set no CR0. */
static inline bool site_is_larx(const struct htmtap_site *site)
{
	return site->type == HTMTAP_INSN && site->facts.op == HTMTAP_OP_LOAD &&
	       (site->facts.flags & (HTMTAP_ATOMIC | HTMTAP_WRITES)) == HTMTAP_ATOMIC;
}

static inline bool site_is_stcx(const struct htmtap_site *site)
{
	return site->type == HTMTAP_INSN && site->facts.flags & HTMTAP_ATOMIC &&
	       site->facts.op == HTMTAP_OP_STORE && site->insn & 1;
}

#endif
