/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a run is to a stack. A stretch is one visit of it: all its records are of one frame.
 */
#ifndef PIPELINE_STRETCH_H
#define PIPELINE_STRETCH_H

#include "pipeline/frame.h"
#include "pipeline/stack_pointer.h"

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
	bool at_start;	  /* of its function, or so near that a call may lead here */
	uint8_t symoff;	  /* if it is */
	struct flow exit; /* its last record */
	uint64_t address; /* as `ip`, but as struct function has it */
	uint64_t seq;
	struct sp_effect sp; /* all zeros unless it is user code */
};

/* run.class has these, under its region's number. They are for stack_follow_plain(). */
#define CLASS_BEGINS (1U << 0) /* something that is not plain */
#define CLASS_CALLS (1U << 1)
#define CLASS_RETURNS (1U << 2)
#define CLASS_ENDS                                                                                 \
	(CLASS_CALLS | CLASS_RETURNS) /* both: in any other way that may leave a frame             \
				       */
#define CLASS_MODE_SHIFT 3
#define CLASS_MODE (3U << CLASS_MODE_SHIFT)
#define CLASS_REGION_SHIFT 5

/* The number of its region */
static inline uint32_t run_region(const struct run *run)
{
	return run->class >> CLASS_REGION_SHIFT;
}

static inline bool stretch_is_user_code(const struct stretch *stretch)
{
	return stretch->kind == STRETCH_CODE && stretch->exit.mode == HTMTAP_MODE_USER;
}

/* r1 after @visit, which began with @sp. The data addresses are seldom needed, and in no cache. */
HTMTAP_INLINE uint64_t visit_sp(const struct batch *batch, const struct visit *visit, uint64_t sp)
{
	int32_t delta = visit->run->sp_delta;
	const struct sp_effect *effect;

	if (htmtap_likely(sp_is_known(sp) && delta != SP_VARIES))
		return sp + delta;
	effect = &visit->run->stretch->sp;
	return effect->shows ? batch_ea(batch, visit->data + effect->access) + effect->offset : 0;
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
