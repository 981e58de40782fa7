/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs as operations. Each is compiled once. */
#ifndef VALUES_PROGRAMS_H
#define VALUES_PROGRAMS_H

#include "stream/memo.h"
#include "values/op.h"

struct program {
	unsigned int count;
	uint32_t writers; /* the mask of the sites that write memory */
	uint64_t written[SLOT_WORDS];
	struct op ops[];
};

/* Each worker has a table of runs, so a stream goes back and forth between several. */
struct programs {
	GQueue memos; /* the latest first */
	struct memo *memo;
};

/* All zeros is an empty one. */
void programs_release(struct programs *programs);
/* Programs of other tables may go now. */
void programs_enter(struct programs *programs, struct run_table *table);
const struct program *programs_compile(struct programs *programs, const struct run *run);

/* Only for a run that run_is_followed() */
HTMTAP_INLINE const struct program *programs_get(struct programs *programs, const struct run *run)
{
	uint64_t word = memo_get(programs->memo, run->number);

	return htmtap_likely(word) ? GSIZE_TO_POINTER(word) : programs_compile(programs, run);
}

/* Whether it is POWER instructions of the traced partition */
HTMTAP_INLINE bool run_is_followed(const struct run *run)
{
	return !(run->flags & RUN_FOREIGN) && run->sites[0]->traced.type == HTMTAP_INSN &&
	       run->sites[0]->traced.insn;
}

#endif
