/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A stretch is visits in a row that stay in one frame: it ends at a call, a return, an interrupt or
 * a change of function. Stacks are followed from stretch to stretch.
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
	uint64_t ip;	  /* of its first record */
	uint64_t address; /* the same, as struct function has it */
	uint64_t seq;
	struct flow exit; /* its last record */
	uint32_t lp;	  /* or HTMTAP_NO_LP */
	uint16_t count;
	uint8_t kind;
	bool diverted;
	bool at_start; /* of its function */
	bool uses_sp;  /* see stack_pointer.h. Such a run is a stretch of its own. */
};

/* run.class has these flags, under its mode and its region's number. */
#define CLASS_BEGINS (1U << 0) /* a stretch */
#define CLASS_ENDS (1U << 1)

/* Whether control does not go on with the next instruction */
static inline enum htmtap_branch site_branch(const struct htmtap_site *site)
{
	bool fell = (site->flags & (HTMTAP_HAS_TAKEN | HTMTAP_TAKEN)) == HTMTAP_HAS_TAKEN;

	return fell ? HTMTAP_BRANCH_NONE : site->facts.branch;
}

/* Gives @run, which is otherwise complete, its class and the stretch that it is alone. */
void run_classify(struct run *run, struct run_table *table, const struct function *region);

/*
 * Reads the stretch that begins at @first, and returns the visit after it, at most @end.
 * *@selected becomes the number of its selected records.
 */
static inline const struct visit *stretch_read(struct stretch *stretch, const struct batch *batch,
					       const struct visit *first, const struct visit *end,
					       unsigned int *selected)
{
	const struct visit *visit = first + 1;
	const struct run *run = first->run;
	uint32_t plain = run->class & ~(CLASS_BEGINS | CLASS_ENDS);
	unsigned int count = run->length, kept = visit_selected(first);

	for (; !(run->class & CLASS_ENDS) && visit < end &&
	       (visit->run->class & ~CLASS_ENDS) == plain && visit->seq == first->seq + count;
	     visit++) {
		run = visit->run;
		count += run->length;
		kept += visit_selected(visit);
	}
	*stretch = *first->run->stretch;
	stretch->exit = run->stretch->exit;
	stretch->seq = visit_seq(batch, first);
	stretch->count = count;
	*selected = kept;
	return visit;
}

#endif
