/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run as operations */
#ifndef VALUES_PROGRAM_H
#define VALUES_PROGRAM_H

#include "stream/batch.h"
#include "values/op.h"

/* What some operations write */
struct effects {
	uint64_t written[SLOT_WORDS];
	bool unplaced; /* memory where the trace has no address */
};

HTMTAP_INLINE void effects_add(struct effects *effects, const struct effects *more)
{
	for (unsigned int word = 0; word < SLOT_WORDS; word++)
		effects->written[word] |= more->written[word];
	effects->unplaced |= more->unplaced;
}

/* An address of a visit at which up to `size` bytes are written, once its `low_bits` are clear */
struct write {
	uint8_t data;
	uint8_t size;
	uint8_t low_bits;
};

/* User code stores a nonvolatile register by r1, or loads one so. */
struct spill {
	/* The general registers that the run writes between its previous spill and this one */
	uint32_t written_before;
	uint8_t slot;
	uint8_t site;
	uint8_t data;
	bool is_store;
};

/* It has all that the loop over the visits needs, so that this looks at no site. */
struct program {
	/* One run simply goes on from another if its `entry` is that one's `exit`. */
	uint64_t entry;
	uint64_t exit;
	uint16_t count;
	uint8_t length;
	uint8_t write_count;
	uint8_t spill_count;
	bool is_followed; /* see run_is_followed(); otherwise it has no operations */
	bool is_user;
	bool begins_plain;     /* with an instruction that no filter by data address would keep */
	uint32_t written_last; /* of user code: the general registers written after its spills */
	const struct write *writes;
	const struct spill *spills;
	const char *sym;
	struct effects effects;
	struct op ops[];
};

/* No program has these as its `exit`, and as its `entry`. */
#define NO_ENTRY 0
#define NO_EXIT 1

/* For the maker of @table, which has @run. It lasts as long as that. */
const struct program *program_compile(const struct run *run, struct run_table *table);

/*
 * The program of @visit, in a loop up to @end. A trace has more programs than the processor's cache
 * holds, so it fetches those that are to come.
 */
HTMTAP_INLINE const struct program *visit_program(const struct visit *visit,
						  const struct visit *end)
{
	if (htmtap_likely(visit + 6 < end)) {
		const char *later = (const char *)visit[3].run->program;

		__builtin_prefetch(&visit[6].run->program);
		for (unsigned int line = 0; line < 3; line++)
			__builtin_prefetch(later + 64 * line);
	}
	return visit->run->program;
}

/* Whether it is POWER instructions of the traced partition */
HTMTAP_INLINE bool run_is_followed(const struct run *run)
{
	return !(run->flags & RUN_FOREIGN) && run->sites[0]->traced.type == HTMTAP_INSN &&
	       run->sites[0]->traced.insn;
}

#endif
