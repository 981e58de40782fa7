// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/cache_model.h"

#include <string.h>

#define KIB_LINES (1024 / CACHE_LINE)
#define MISS(level) (1U << 2 * (level))
#define SPARE_HINT_BITS 3
#define MOST_HINT_BITS 16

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

/* A line that an L1 lacks */
struct l1_miss {
	uint64_t line;
	uint32_t order; /* of its record in the batch */
	uint32_t seq;	/* from the batch's */
};

/* The L1s and the TLB each take a batch by themselves, and then L2 takes their misses in order. */
struct model_lists {
	struct record_ref accesses[BATCH_ADDRESSES + LIST_SLACK];
	struct l1_miss data[ACCESS_LINES * BATCH_ADDRESSES + 1];
	struct l1_miss code[BATCH_RECORDS + 1];
};

/* The way of the set at @index that has @tag, or else the least recently used one */
static G_GNUC_NO_INLINE uint32_t cache_search(const struct cache *cache, uint64_t index,
					      uint64_t tag)
{
	uint32_t sets = cache->sets;
	uint32_t first = (sets & (sets - 1) ? index % sets : index & (sets - 1)) * cache->ways;
	uint64_t oldest = UINT64_MAX;
	uint32_t found = first;

	for (uint32_t way = first; way < first + cache->ways; way++) {
		uint64_t age = (cache->all[way].used + 1) & -(uint64_t)(cache->all[way].tag != tag);

		found = age < oldest ? way : found;
		oldest = MIN(age, oldest);
	}
	return found;
}

/* Uses @tag, which belongs in the set that @index chooses. True if it was not there. */
HTMTAP_INLINE bool cache_misses(struct cache *cache, uint64_t index, uint64_t tag)
{
	uint32_t *hint = &cache->hints[htmtap_hash(0, ++tag) >> cache->hint_shift];
	struct cache_way *way = &cache->all[*hint];
	bool misses = false;

	if (htmtap_unlikely(way->tag != tag)) {
		way = &cache->all[ *hint = cache_search(cache, index, tag)];
		misses = way->tag != tag;
		way->tag = tag;
	}
	way->used = ++cache->clock;
	return misses;
}

uint64_t cache_model_find_region(struct cache_model *model, const uint64_t key[2])
{
	struct recent_region *recent = model_recent(model, key);

	*recent = (struct recent_region){ { key[0], key[1] },
					  (counts_find(&model->regions, key, 2) + 1) << PAGE_BITS };
	return recent->pages;
}

static uint32_t record_order(const struct batch *batch, const struct visit *visit,
			     unsigned int index)
{
	return (visit - batch->visits) * RUN_SITES + index;
}

/* Clears the verdicts of the lines' first instructions, and lists the misses. */
static struct l1_miss *model_fetch(struct cache_model *model, const struct batch *shared,
				   struct l1_miss *miss)
{
	const struct batch batch = *shared;

	batch_for_each_visit(visit, &batch) {
		for (uint32_t left = visit->run->new_lines; left; left &= left - 1) {
			unsigned int index = __builtin_ctz(left);
			const struct htmtap_site *site = &visit->run->sites[index]->traced;
			uint64_t line = site->ip.phys / CACHE_LINE;

			if (site->type != HTMTAP_INSN)
				break;
			batch.verdicts[visit->seq + index] = 0;
			if (site->ip.known & HTMTAP_HAS_PHYS &&
			    cache_misses(&model->levels[LEVEL_L1I], line, line))
				*miss++ =
					(struct l1_miss){ line, record_order(&batch, visit, index),
							  visit->seq + index };
		}
	}
	return miss;
}

/* Gives each access the verdict of the TLB, and lists the misses of L1. */
static struct l1_miss *model_access(struct cache_model *model, const struct batch *shared,
				    struct l1_miss *miss)
{
	const struct record_ref *list = model->lists->accesses;
	unsigned int count = batch_list(shared, WALK_ALL_WITH_DATA, model->lists->accesses);
	const struct batch batch = *shared;

	for (const struct record_ref *ref = list; ref < list + count; ref++) {
		struct record rec = batch_access(&batch, *ref);
		struct access_part parts[ACCESS_LINES];
		unsigned int part_count = access_split(&rec, parts), index = ref->bits % RUN_SITES;
		uint16_t verdict = 0;

		if (rec.site->type != HTMTAP_INSN)
			continue;
		for (const struct access_part *part = parts; part < parts + part_count; part++) {
			uint64_t page = cache_model_page(model, &batch, rec.site, part->at->ea);
			uint64_t line = part->phys / CACHE_LINE;

			if (cache_misses(&model->levels[LEVEL_TLB], page % (1ULL << PAGE_BITS),
					 page))
				verdict += MISS(LEVEL_TLB);
			if (cache_misses(&model->levels[LEVEL_L1], line, line))
				*miss++ = (struct l1_miss){ line,
							    record_order(&batch, rec.visit, index),
							    rec.visit->seq + index };
		}
		*record_verdict(&batch, &rec) = verdict;
	}
	return miss;
}

/* The misses of @line in L2 and L3 */
static uint16_t model_refill(struct cache_model *model, uint64_t line)
{
	if (!cache_misses(&model->levels[LEVEL_L2], line, line))
		return 0;
	return MISS(LEVEL_L2) +
	       (cache_misses(&model->levels[LEVEL_L3], line, line) ? MISS(LEVEL_L3) : 0);
}

void cache_model_run(struct cache_model *model, const struct batch *batch)
{
	struct l1_miss *code = model->lists->code, *data = model->lists->data;

	model_fetch(model, batch, code)->order = UINT32_MAX;
	model_access(model, batch, data)->order = UINT32_MAX;
	while (code->order != UINT32_MAX || data->order != UINT32_MAX) {
		if (code->order <= data->order) {
			model_refill(model, code->line);
			batch->verdicts[code++->seq] += MISS(LEVEL_L1I);
		} else {
			batch->verdicts[data->seq] +=
				MISS(LEVEL_L1) + model_refill(model, data->line);
			data++;
		}
	}
}

void cache_model_empty(struct cache_model *model)
{
	for (struct cache *cache = model->levels; cache < model->levels + LEVELS; cache++)
		memset(cache->all, 0, sizeof(*cache->all) * cache->sets * cache->ways);
}

static struct cache cache_of(struct cache_shape shape)
{
	unsigned int bits = MIN(g_bit_storage(shape.entries) + SPARE_HINT_BITS, MOST_HINT_BITS);

	return (struct cache){ g_new0(struct cache_way, shape.entries),
			       g_new0(uint32_t, 1U << bits), 64 - bits, shape.entries / shape.ways,
			       shape.ways };
}

void cache_model_init(struct cache_model *model, const struct cache_config *config)
{
	*model = (struct cache_model){ .config = *config, .lists = g_new(struct model_lists, 1) };
	for (enum cache_level level = 0; level < LEVELS; level++)
		model->levels[level] = cache_of(config->shapes[level]);
	counts_init(&model->regions, 2, 0);
}

void cache_model_release(struct cache_model *model)
{
	for (enum cache_level level = 0; level < LEVELS; level++) {
		g_free(model->levels[level].all);
		g_free(model->levels[level].hints);
	}
	g_free(model->lists);
	counts_release(&model->regions);
}
