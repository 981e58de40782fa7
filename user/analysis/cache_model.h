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
	struct model_lists *lists;
};

void cache_model_init(struct cache_model *model, const struct cache_config *config);
void cache_model_release(struct cache_model *model);
void cache_model_empty(struct cache_model *model);
/* Gives each record a verdict. The runs have their footprints. */
void cache_model_run(struct cache_model *model, const struct batch *batch);

/* Numbers the pages of one batch. It remembers the region of the last. */
struct page_finder {
	struct cache_model *model;
	uint32_t pid;
	unsigned int shift;
	uint64_t key; /* a space, over the top bits of an address */
	uint64_t pages;
};

static inline struct page_finder page_finder(struct cache_model *model, const struct batch *batch)
{
	return (struct page_finder){ model, batch->task ? batch->task->pid : UINT32_MAX,
				     model->config.page_shift, UINT64_MAX };
}

/* For page_find(): the number of the first page of a region */
uint64_t cache_model_find_region(struct cache_model *model, uint64_t key, uint32_t pid);

/*
 * A number for the page of @ea that no other address space has. That goes by the @space of the
 * code, and by the process where that is known.
 */
HTMTAP_INLINE uint64_t page_find(struct page_finder *finder, uint64_t space, uint64_t ea)
{
	uint64_t key = space << (64 - REGION_BITS) | ea >> REGION_BITS;

	if (htmtap_unlikely(key != finder->key)) {
		finder->key = key;
		finder->pages = cache_model_find_region(
			finder->model, key, ea < PROCESS_SPACE_END ? finder->pid : UINT32_MAX);
	}
	return finder->pages | ea % (1ULL << REGION_BITS) >> finder->shift;
}

#endif
