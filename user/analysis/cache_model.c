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
	struct access_columns accesses;
	struct l1_miss data[ACCESS_LINES * BATCH_ADDRESSES + 1];
	struct l1_miss code[BATCH_RECORDS + 1];
};

/* The way of the set at @index that has @tag, or else the least recently used one */
static G_GNUC_NO_INLINE uint32_t cache_search(const struct cache_way *all, uint32_t sets,
					      uint32_t ways, uint64_t index, uint64_t tag)
{
	uint32_t first = (sets & (sets - 1) ? index % sets : index & (sets - 1)) * ways;
	uint64_t oldest = UINT64_MAX;
	uint32_t found = first;

	for (uint32_t way = first; way < first + ways; way++) {
		uint64_t age = (all[way].used + 1) & -(uint64_t)(all[way].tag != tag);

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
		*hint = cache_search(cache->all, cache->sets, cache->ways, index, tag);
		way = &cache->all[*hint];
		misses = way->tag != tag;
		way->tag = tag;
	}
	way->used = ++cache->clock;
	return misses;
}

uint64_t cache_model_find_region(struct cache_model *model, uint64_t key, uint32_t pid)
{
	return (counts_find(&model->regions, (uint64_t[]){ key, pid }, 2) + 1) << PAGE_BITS;
}

static struct l1_miss l1_miss(const struct batch *batch, unsigned int visit, unsigned int index,
			      uint64_t line)
{
	return (struct l1_miss){ line, visit * RUN_SITES + index,
				 batch->visits[visit].seq + index };
}

/* Clears the verdicts, and lists the misses of L1i. */
static struct l1_miss *model_fetch(struct cache_model *model, const struct batch *batch,
				   struct l1_miss *miss)
{
	struct cache l1i = model->levels[LEVEL_L1I];
	unsigned int first = UINT16_MAX, end = 0;

	for (unsigned int i = 0, count = batch->count; i < count; i++) {
		const struct visit *visit = &batch->visits[i];
		const uint64_t *line = visit->run->footprint->lines;

		first = MIN(first, visit->seq);
		end = MAX(end, (unsigned int)visit->seq + visit->run->length);
		for (uint32_t left = visit->run->new_lines; left; left &= left - 1, line++)
			if (*line != NO_LINE && htmtap_unlikely(cache_misses(&l1i, *line, *line)))
				*miss++ = l1_miss(batch, i, __builtin_ctz(left), *line);
	}
	model->levels[LEVEL_L1I].clock = l1i.clock;
	memset(batch->verdicts + first, 0, (MAX(end, first) - first) * sizeof(*batch->verdicts));
	return miss;
}

/* Copies of the two levels that every access goes through, and the end of the list of misses */
struct data_pass {
	struct cache l1;
	struct cache tlb;
	struct l1_miss *miss;
};

HTMTAP_INLINE void pass_touch(struct data_pass *pass, const struct batch *batch,
			      const struct access_columns *columns, unsigned int data,
			      uint64_t page, uint64_t line)
{
	if (htmtap_unlikely(cache_misses(&pass->tlb, page % (1ULL << PAGE_BITS), page)))
		batch->verdicts[batch->visits[columns->visits[data]].seq +
				columns->indexes[data]] += MISS(LEVEL_TLB);
	if (htmtap_unlikely(cache_misses(&pass->l1, line, line)))
		*pass->miss++ = l1_miss(batch, columns->visits[data], columns->indexes[data], line);
}

/* Gives each access the verdict of the TLB, and lists the misses of L1. */
static struct l1_miss *model_access(struct cache_model *model, const struct batch *batch,
				    struct l1_miss *miss)
{
	struct data_pass pass = { model->levels[LEVEL_L1], model->levels[LEVEL_TLB], miss };
	const struct access_columns *columns = &model->lists->accesses;
	const struct htmtap_address *addresses = batch->addresses;
	struct page_finder finder = page_finder(model, batch);
	unsigned int data = batch->visits->data;

	for (unsigned int end = data + batch_count_addresses(batch); data < end; data++) {
		const struct htmtap_address *at = &addresses[data];
		struct access_part parts[ACCESS_LINES];
		struct record rec;

		if (htmtap_likely(access_is_plain(at, columns->spans[data]))) {
			pass_touch(
				&pass, batch, columns, data,
				page_find(&finder, columns->spaces[columns->visits[data]], at->ea),
				at->phys / CACHE_LINE);
			continue;
		}
		if (columns->spans[data] == SPAN_NONE)
			continue;
		rec = access_record(batch, columns, data);
		for (unsigned int i = 0, count = access_split(&rec, parts); i < count; i++)
			pass_touch(&pass, batch, columns, data,
				   page_find(&finder, site_space(rec.site), parts[i].at->ea),
				   parts[i].phys / CACHE_LINE);
	}
	model->levels[LEVEL_L1].clock = pass.l1.clock;
	model->levels[LEVEL_TLB].clock = pass.tlb.clock;
	return pass.miss;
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

	if (!batch->count)
		return;
	access_columns_fill(&model->lists->accesses, batch, false);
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
