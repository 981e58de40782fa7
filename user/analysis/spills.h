/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds where a function of user code takes a nonvolatile register back from its stack. A pointer
 * that lives through a long call goes through thousands of such spills, and a way folds them all.
 * It goes by the addresses and not by the ABI, so a store over the saved register counts.
 */
#ifndef ANALYSIS_SPILLS_H
#define ANALYSIS_SPILLS_H

#include "analysis/lines.h"

#define SAVE_BITS 13

/* A load that gives its register a value from an earlier section, which only spills have moved */
struct restore {
	struct position at;
	uint64_t save_seq; /* of the first store that is known to have saved it */
};

/* All zeros is a new one. Masks have a bit for each general register. */
struct spills {
	uint32_t section; /* counts them from 0 */
	uint32_t changed; /* those that do not have what they had when the section began */
	uint32_t saved;	  /* those whose value has been saved, first at `save_seqs` */
	uint64_t save_seqs[SLOT_ZERO];
	uint64_t known_since; /* a save with a lower serial may have been overwritten */
	uint64_t serial;

	/* By a hash of the doubleword. One that is displaced only makes its restore count as a
	 * change. */
	uint64_t doublewords[1 << SAVE_BITS];
	struct save {
		const char *sym;
		uint64_t seq;
		uint64_t serial;
		uint32_t section;
		uint8_t slot;
		bool is_changed;
	} saves[1 << SAVE_BITS];
};

/* These registers get new values. */
static inline void spills_write(struct spills *spills, uint32_t registers)
{
	spills->changed |= registers;
	spills->saved &= ~registers;
}

/* Memory may have been written where the trace does not show it. */
static inline void spills_forget(struct spills *spills)
{
	spills->known_since = spills->serial;
}

/* Returns the registers that the section has changed. */
uint32_t spills_end_section(struct spills *spills);
/* For each visit, whatever its mode. It appends to @restores. */
void spills_run(struct spills *spills, const struct batch *batch, const struct visit *visit,
		GArray *restores);

#endif
