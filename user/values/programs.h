/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs as operations. Each is compiled once. */
#ifndef VALUES_PROGRAMS_H
#define VALUES_PROGRAMS_H

#include "stream/memo.h"
#include "values/op.h"

/* effects.unplaced: how memory is written where the trace has no address */
#define UNPLACED_CLEARING (1U << 0)
#define UNPLACED_STORE (1U << 1)

/* What some operations write */
struct effects {
	uint64_t written[SLOT_WORDS];
	unsigned int unplaced;
};

HTMTAP_INLINE void effects_add(struct effects *effects, const struct effects *more)
{
	for (unsigned int word = 0; word < SLOT_WORDS; word++)
		effects->written[word] |= more->written[word];
	effects->unplaced |= more->unplaced;
}

/* An address of a visit at which up to `size` bytes are written */
struct write {
	uint8_t data;
	uint8_t size;
};

/* It has all that the loop over the visits needs, so that this looks at no site. */
struct program {
	/* One run simply goes on from another if its `entry` is that one's `exit`. */
	uint64_t entry;
	uint64_t exit;
	uint16_t count;
	uint8_t length;
	uint8_t write_count;
	bool is_followed;  /* see run_is_followed(); otherwise it has no operations */
	bool begins_plain; /* with an instruction that no filter by data address would keep */
	const struct write *writes;
	struct effects effects;
	struct op ops[];
};

/* No program has these as its `exit`, and as its `entry`. */
#define NO_ENTRY 0
#define NO_EXIT 1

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
