/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses where a user function gets its probes, from its code. A site is an instruction of
 * htmtap/probe.h's list that lies in no loop and in no larx/stcx. sequence, so that a call costs a
 * fixed number of traps and computes what it would without them.
 */
#ifndef LIVE_PROBE_SITES_H
#define LIVE_PROBE_SITES_H

#include "base/base.h"

#define MAX_ENTRY_SITES 4
#define MAX_RETURN_SITES 32

struct function_body {
	const uint32_t *words; /* from the global entry */
	unsigned int count;
	unsigned int local_entry; /* an index of words */
	bool is_sized;		  /* the function ends with the last word */
};

/* Sites are indexes of the body's words. */
struct probe_sites {
	const char *refusal; /* why the function has no entry sites, or NULL */
	/* Every call passes one of these, with the stack pointer and link register of its entry. */
	unsigned int entries[MAX_ENTRY_SITES];
	bool entry_returns[MAX_ENTRY_SITES]; /* it may be retried, and counts when it returns */
	unsigned int entry_count;
	bool late;	 /* instructions may run before them */
	bool after_loop; /* and those may take any time */

	bool own_returns; /* a call can return only through these */
	unsigned int returns[MAX_RETURN_SITES];
	unsigned int return_count;

	bool is_go; /* it runs on a goroutine's stack, which may move */
};

struct probe_sites probe_sites_find(const struct function_body *body);

#endif
