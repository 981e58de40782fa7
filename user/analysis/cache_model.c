// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/cache_model.h"

#include <string.h>

#define KIB_LINES (1024 / CACHE_LINE)
#define MISS(level) (1U << 2 * (level))

const char *const level_names[LEVELS] = { "l1", "l2", "l3", "tlb", "l1i" };

const struct cache_config power10_caches = {
	.shapes = {
		[LEVEL_L1] = { 32 * KIB_LINES, 8 },
		[LEVEL_L1I] = { 48 * KIB_LINES, 6 },
		[LEVEL_L2] = { 1024 * KIB_LINES, 8 },
		[LEVEL_L3] = { 4096 * KIB_LINES, 16 },
		[LEVEL_TLB] = { 4096, 4 },
	},
	.page_shift = 16,
};

/* Puts @tag first in the set that @index chooses. True if it was not in the set. */
static inline bool cache_misses(struct cache *cache, uint64_t index, uint64_t tag)
{
	uint32_t sets = cache->sets;
	uint64_t *set =
		cache->tags + (sets & (sets - 1) ? index % sets : index & (sets - 1)) * cache->ways;
	uint64_t carried = ++tag;

	for (uint32_t way = 0; way < cache->ways; way++) {
		uint64_t was = set[way];

		set[way] = carried;
		if (was == tag)
			return false;
		carried = was;
	}
	return true;
}

static inline bool line_misses(struct cache_model *model, enum cache_level level, uint64_t line)
{
	return cache_misses(&model->levels[level], line, line);
}

static bool fetch_misses(struct cache_model *model, uint64_t line)
{
	model->fetched = line + 1;
	if (!line_misses(model, LEVEL_L1I, line))
		return false;
	if (line_misses(model, LEVEL_L2, line))
		line_misses(model, LEVEL_L3, line);
	return true;
}

uint64_t cache_model_find_region(struct cache_model *model, const uint64_t key[2])
{
	struct recent_region *recent = model_recent(model, key);

	*recent = (struct recent_region){ { key[0], key[1] },
					  (counts_find(&model->regions, key, 2) + 1) << PAGE_BITS };
	return recent->pages;
}

HTMTAP_INLINE uint16_t model_access(struct cache_model *model, const struct batch *batch,
				    const struct record *rec)
{
	struct access_part parts[ACCESS_LINES];
	unsigned int count = access_split(rec, parts);
	uint16_t verdict = 0;

	for (const struct access_part *part = parts; part < parts + count; part++) {
		uint64_t page = cache_model_page(model, batch, rec->site, part->at->ea);

		if (cache_misses(&model->levels[LEVEL_TLB], page % (1ULL << PAGE_BITS), page))
			verdict += MISS(LEVEL_TLB);
		for (enum cache_level level = LEVEL_L1;
		     level <= LEVEL_L3 && line_misses(model, level, part->phys / CACHE_LINE);
		     level++)
			verdict += MISS(level);
	}
	return verdict;
}

void cache_model_run(struct cache_model *model, const struct batch *shared)
{
	const struct batch batch = *shared;

	batch_for_each_visit(visit, &batch) {
		const struct run *run = visit->run;

		for (uint32_t left = run->with_data | run->new_lines; left; left &= left - 1) {
			struct record rec = visit_record(&batch, visit, __builtin_ctz(left));
			uint64_t line = rec.site->ip.phys / CACHE_LINE;
			uint16_t verdict = 0;

			if (rec.site->type != HTMTAP_INSN)
				break;
			if (line + 1 != model->fetched && rec.site->ip.known & HTMTAP_HAS_PHYS &&
			    fetch_misses(model, line))
				verdict = MISS(LEVEL_L1I);
			if (run->with_data & left & -left)
				verdict += model_access(model, &batch, &rec);
			*record_verdict(&batch, &rec) = verdict;
		}
	}
}

void cache_model_empty(struct cache_model *model)
{
	for (struct cache *cache = model->levels; cache < model->levels + LEVELS; cache++)
		memset(cache->tags, 0, sizeof(*cache->tags) * cache->sets * cache->ways);
	model->fetched = 0;
}

void cache_model_init(struct cache_model *model, const struct cache_config *config)
{
	*model = (struct cache_model){ .config = *config };
	for (enum cache_level level = 0; level < LEVELS; level++) {
		struct cache_shape shape = config->shapes[level];

		model->levels[level] = (struct cache){ g_new0(uint64_t, shape.entries),
						       shape.entries / shape.ways, shape.ways };
	}
	counts_init(&model->regions, 2, 0);
}

void cache_model_release(struct cache_model *model)
{
	for (enum cache_level level = 0; level < LEVELS; level++)
		g_free(model->levels[level].tags);
	counts_release(&model->regions);
}
