/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a run is to a stack. A stretch is one visit of it: all its records are of one frame.
 */
#ifndef PIPELINE_STRETCH_H
#define PIPELINE_STRETCH_H

#include "pipeline/frame.h"

enum stretch_kind {
	STRETCH_CODE,
	STRETCH_LONE, /* a record that is no instruction at a known address, so it has no callers */
	STRETCH_MARK,
};

struct stretch {
	const struct function *region;
	uint64_t ip; /* of its first record */
	uint32_t lp; /* or HTMTAP_NO_LP */
	uint8_t count;
	uint8_t kind;
	bool diverted : 1;
	bool uses_sp : 1; /* see stack_pointer.h */
	bool at_start;	  /* of its function */
	struct flow exit; /* its last record */
	uint64_t address; /* as `ip`, but as struct function has it */
	uint64_t seq;
};

/* run.class has these, under its region's number. They are for stack_follow_plain(). */
#define CLASS_BEGINS (1U << 0) /* something that is not plain */
#define CLASS_CALLS (1U << 1)
#define CLASS_RETURNS (1U << 2)
#define CLASS_ENDS (CLASS_CALLS | CLASS_RETURNS) /* both: in any other way that may leave a frame  \
						  */
#define CLASS_MODE_SHIFT 3
#define CLASS_MODE (3U << CLASS_MODE_SHIFT)
#define CLASS_REGION_SHIFT 5

static inline bool stretch_is_user_code(const struct stretch *stretch)
{
	return stretch->kind == STRETCH_CODE && stretch->exit.mode == HTMTAP_MODE_USER;
}

/* Whether @stretch is the vDSO's call of a signal handler, which no other code leads to */
bool stretch_begins_signal(const struct stretch *stretch);

/* Whether control does not go on with the next instruction */
static inline enum htmtap_branch site_branch(const struct htmtap_site *site)
{
	bool fell = (site->flags & (HTMTAP_HAS_TAKEN | HTMTAP_TAKEN)) == HTMTAP_HAS_TAKEN;

	return fell ? HTMTAP_BRANCH_NONE : site->facts.branch;
}

/* Gives @run, which is otherwise complete, its class, its effect on r1 and its stretch. */
void run_classify(struct run *run, struct run_table *table, const struct function *region);

#endif
