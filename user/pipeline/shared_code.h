/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sites and runs that workers offer each other, by their source's numbers. Those of a recording
 * mean the same to all workers, so one of them resolves each, and the others take that.
 */
#ifndef PIPELINE_SHARED_CODE_H
#define PIPELINE_SHARED_CODE_H

#include "stream/worker.h"

#define OFFERS_IN_BLOCK 4096

/* Any thread may add to these, or look. */
struct offers {
	const void **blocks[MAX_NUMBERS / OFFERS_IN_BLOCK];
};

/* All that a site depends on, but for its page. It has no padding. */
struct code_terms {
	uint64_t family; /* as in struct dictionary */
	uint64_t map_generation;
	uint64_t names_generation; /* 0 without a namer */
	uint64_t named;
};

struct shared_code {
	struct code_terms terms;
	struct run_table *table; /* each worker's is a sibling of this one */
	struct offers runs;
	struct offers sites;
};

/* Where the workers of a pipeline meet. All zeros is an empty one. */
struct code_exchange {
	GMutex lock;
	struct shared_code *open; /* or NULL */
};

struct shared_code *shared_code_join(struct code_exchange *exchange, struct code_terms terms);
/* Nobody joins @code after this, so what is stale in it is freed in the end. It may be NULL. */
void shared_code_leave(struct code_exchange *exchange, struct shared_code *code);

/* @item is complete, and takes the place of an earlier offer. */
void offers_add(struct offers *offers, uint32_t number, const void *item);

/* NULL if there is none. Both loads pair with the releases in offers_add(). */
static inline const void *offers_find(const struct offers *offers, uint32_t number)
{
	const void **block =
		__atomic_load_n(&offers->blocks[number / OFFERS_IN_BLOCK], __ATOMIC_ACQUIRE);

	return block ? __atomic_load_n(&block[number % OFFERS_IN_BLOCK], __ATOMIC_ACQUIRE) : NULL;
}

#endif
