/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A model of one core's caches and its TLB. Each is set-associative and LRU, and allocates on
 * every miss. There is no prefetcher and no coherence.
 *
 *	fetch --> L1i --.
 *			 >--> L2 --> L3		by physical line
 *	data ---> L1 ---'
 *	data ---> TLB				by address space and effective page
 */
#ifndef ANALYSIS_CACHE_MODEL_H
#define ANALYSIS_CACHE_MODEL_H

#include "analysis/access.h"
#include "base/counts.h"

#define REGION_BITS 48
#define PAGE_BITS (REGION_BITS - 12) /* number the smallest pages of a region */
#define RECENT_REGION_BITS 6
/* Addresses below this are a process's own, and the kernel's above it are common to all. */
#define PROCESS_SPACE_END (1ULL << 62)

enum cache_level {
	LEVEL_L1,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_TLB,
	LEVEL_L1I,
	LEVELS
};

struct cache_shape {
	uint32_t entries; /* lines or pages; a multiple of the ways */
	uint32_t ways;
};

struct cache_config {
	struct cache_shape shapes[LEVELS];
	unsigned int page_shift;
};

extern const char *const level_names[LEVELS];
/* The half of a POWER10 core that one thread uses, with Linux's pages */
extern const struct cache_config power10_caches;

/* A verdict has two bits for the misses of each level. Those of L2 and L3 are of data only. */
static inline unsigned int verdict_misses(uint16_t verdict, enum cache_level level)
{
	return verdict >> 2 * level & 3;
}

struct cache_way {
	uint64_t tag;  /* plus 1, so that 0 is empty */
	uint64_t used; /* by the cache's clock */
};

struct cache {
	struct cache_way *all; /* set by set */
	uint32_t *hints;       /* by a hash of the tag: where in `all` such a one was last */
	unsigned int hint_shift;
	uint32_t sets;
	uint32_t ways;
	uint64_t clock;
};

struct cache_model {
	struct cache_config config;
	struct cache levels[LEVELS];
	struct counts regions; /* numbers the 2^48-byte regions of all address spaces */
	struct recent_region {
		uint64_t key[2];
		uint64_t pages; /* the number of its first, or 0 */
	} recent[1 << RECENT_REGION_BITS];
	struct model_lists *lists;
};

void cache_model_init(struct cache_model *model, const struct cache_config *config);
void cache_model_release(struct cache_model *model);
void cache_model_empty(struct cache_model *model);
/* Gives a verdict to each instruction that has data or begins a line. The others have none. */
void cache_model_run(struct cache_model *model, const struct batch *batch);

/* For cache_model_page() */
uint64_t cache_model_find_region(struct cache_model *model, const uint64_t key[2]);

HTMTAP_INLINE struct recent_region *model_recent(struct cache_model *model, const uint64_t key[2])
{
	return &model->recent[htmtap_hash(0, key[1]) >> (64 - RECENT_REGION_BITS)];
}

/*
 * A number for the page of @ea, as @site sees it, that no other address space has. That goes by the
 * partition of the code, and by the process where that is known.
 */
HTMTAP_INLINE uint64_t cache_model_page(struct cache_model *model, const struct batch *batch,
					const struct htmtap_site *site, uint64_t ea)
{
	bool in_hypervisor = site->mode == HTMTAP_MODE_HYPERVISOR;
	uint64_t lp =
		site->ip.known & HTMTAP_HAS_LOGICAL && !in_hypervisor ? site->ip.lp : HTMTAP_NO_LP;
	uint32_t pid = batch->task && ea < PROCESS_SPACE_END ? batch->task->pid : UINT32_MAX;
	uint64_t key[] = { lp << 32 | pid, ea >> REGION_BITS << 1 | in_hypervisor };
	const struct recent_region *recent = model_recent(model, key);
	uint64_t pages = recent->key[0] == key[0] && recent->key[1] == key[1] ? recent->pages : 0;

	return (pages ?: cache_model_find_region(model, key)) |
	       ea % (1ULL << REGION_BITS) >> model->config.page_shift;
}

#endif
