/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the registers that the kernel really changes for user code. It writes nearly all of them in
 * each interrupt and system call, but most are only saved and restored, and a way folds that.
 */
#ifndef ANALYSIS_EXCURSION_H
#define ANALYSIS_EXCURSION_H

#include "values/program.h"
#include "values/shadow.h"

#define PAGE_DOUBLEWORDS (SHADOW_PAGE / 8)

/* All zeros is one whose beginning has not been seen. */
struct excursion {
	bool is_open;  /* the kernel has run since the last user code */
	bool is_whole; /* all that has run since that has been seen */
	struct effects effects;
	/* An owner is the slot that had this doubleword in the user code, plus 1; or 0. */
	uint8_t slot_owners[SLOTS];
	/* By the place in a page. A copy that is displaced only makes a register count as changed.
	 */
	uint8_t saved_owners[PAGE_DOUBLEWORDS];
	uint64_t saved_keys[PAGE_DOUBLEWORDS];
};

/* For each visit of the kernel's. @addresses are the visit's. */
void excursion_run(struct excursion *excursion, const struct program *program,
		   const struct htmtap_address *addresses);

/* Whether excursion_close() must come before a visit of user code */
static inline bool excursion_is_pending(const struct excursion *excursion)
{
	return excursion->is_open || !excursion->is_whole;
}

/* Returns what it has changed. */
struct effects excursion_close(struct excursion *excursion);
/* Where what follows is not seen, or is another's. Returns all that it has written. */
struct effects excursion_break(struct excursion *excursion);

#endif
