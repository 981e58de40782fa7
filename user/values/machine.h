/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs operations on values that may be unknown. Each address and branch of the trace either solves
 * an unknown, or tests what was predicted.
 */
#ifndef VALUES_MACHINE_H
#define VALUES_MACHINE_H

#include "values/op.h"
#include "values/shadow.h"

/* What a field of CR was last set from. A branch on it may show that the two were equal. */
struct comparison {
	struct value a;
	struct value b;
	struct value result;
	bool of_words;
};

struct core {
	struct value slots[SLOTS];
	struct comparison comparisons[8];
};

/* What a load or store moved, by the index of its address. It is all zeros at first. */
struct moved {
	struct value value; /* its low bytes */
	uint32_t tag;	    /* of the address */
	uint32_t size;	    /* 0 without a value */
};

enum prediction {
	PREDICTED_ADDRESS,
	PREDICTED_BRANCH,
	PREDICTIONS,
};

struct prediction_count {
	uint64_t tested;
	uint64_t failed;
};

/* The access of the instruction that is running */
struct access_state {
	struct known ea;
	struct mapping *mapping;	     /* NULL if the page is unknown, or a device's */
	const struct htmtap_address *second; /* or NULL */
	bool is_device;
	struct value
		unseen; /* its address if the trace lacks that, which a later one may give away */
};

struct machine {
	struct unknowns unknowns;
	struct shadow *shadow; /* NULL if it has no memory */
	struct core *core;
	uint32_t lp; /* whose code runs, or HTMTAP_NO_LP */
	struct access_state access;

	struct prediction_count tallies[PREDICTIONS]
				       [SURE + 1]; /* by the certainty of the prediction */
	/* The first that contradicted a sure value, after which nothing is sure; or NULL */
	const struct op *contradiction;
};

void machine_init(struct machine *machine, bool with_memory);
void machine_release(struct machine *machine);

/* @addresses and @moved are indexed by op.data. */
void machine_run(struct machine *machine, const struct op *ops, unsigned int count,
		 const struct htmtap_address *addresses, struct moved *moved);

void core_forget(struct core *core, struct unknowns *unknowns);
/* Forgets what a system call may change. */
void core_forget_volatile(struct core *core, struct unknowns *unknowns);
/* Its registers have probably stayed as they were. */
void core_assume(struct core *core, struct unknowns *unknowns);
void core_keep(struct core *core, struct renumbering *renumbering);

#endif
