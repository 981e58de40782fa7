// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/shadow.h"

#include <htmtap/map.h>

#define LINEAR_MAP 0xc000000000000000
#define LINEAR_SIZE (1ULL << 48)
#define BLOCK_BYTES 128
#define BLOCK_CELLS (BLOCK_BYTES / 8)

uint64_t linear_key(uint64_t ea, uint32_t lp)
{
	struct htmtap_address at = { ea, 0, ea - LINEAR_MAP, lp, HTMTAP_HAS_LOGICAL };

	return at.logical < LINEAR_SIZE && lp != HTMTAP_NO_LP ? address_key(&at) : 0;
}

void shadow_init(struct shadow *shadow, struct unknowns *unknowns)
{
	*shadow = (struct shadow){ unknowns, .clock = 1 };
	counts_init(&shadow->pages, 1, 1);
	counts_init(&shadow->unplaced, 2, 1);
}

static struct shadow_page *shadow_page_at(const struct shadow *shadow, size_t index)
{
	return GSIZE_TO_POINTER(*counts_values(&shadow->pages, index));
}

static void shadow_free_pages(struct shadow *shadow)
{
	for (size_t i = 0; i < shadow->pages.count; i++)
		g_free(shadow_page_at(shadow, i));
}

void shadow_release(struct shadow *shadow)
{
	shadow_free_pages(shadow);
	counts_release(&shadow->pages);
	counts_release(&shadow->unplaced);
}

static void page_forget(struct shadow_page *page, unsigned int first, unsigned int count)
{
	memset(page->filled + first, 0, count);
	memset(page->sure + first, 0, count);
	memset(page->cells + first, 0, count * sizeof(*page->cells));
}

/* A loss costs nothing until a page is used again. */
static void shadow_update(const struct shadow *shadow, struct shadow_page *page)
{
	if (page->clock < shadow->lost_at[LOSS_KERNEL] && !page->is_user) {
		page_forget(page, 0, SHADOW_CELLS);
	} else if (page->clock < shadow->lost_at[LOSS_VALUES]) {
		memset(page->filled, 0, sizeof(page->filled));
		for (unsigned int i = 0; i < SHADOW_CELLS; i++)
			page->cells[i] = (struct value){ .tag = page->cells[i].tag };
	}
	if (page->clock < shadow->lost_at[LOSS_CERTAINTY])
		memset(page->sure, 0, sizeof(page->sure));
	page->clock = shadow->clock;
}

void shadow_keep(struct shadow *shadow, struct renumbering *renumbering)
{
	for (size_t i = 0; i < shadow->pages.count; i++) {
		struct shadow_page *page = shadow_page_at(shadow, i);

		shadow_update(shadow, page);
		for (struct value *cell = page->cells; cell < page->cells + SHADOW_CELLS; cell++)
			if (cell->unknown || cell->tag)
				renumbering_keep(renumbering, cell);
	}
}

void shadow_switch(struct shadow *shadow, struct shadow_process process)
{
	if (process.pid != shadow->process.pid || process.is_alone != shadow->process.is_alone)
		shadow->clock++;
	shadow->process = process;
}

void shadow_lose(struct shadow *shadow, enum loss loss)
{
	shadow->clock++;
	for (enum loss each = LOSS_CERTAINTY; each <= loss; each++)
		shadow->lost_at[each] = shadow->clock;
	if (loss != LOSS_ALL || !(shadow->pages.count + shadow->unplaced.count))
		return;
	shadow_free_pages(shadow);
	counts_clear(&shadow->pages);
	counts_clear(&shadow->unplaced);
}

void shadow_lose_written(struct shadow *shadow, uint64_t writer)
{
	for (size_t i = 0; i < shadow->pages.count; i++) {
		struct shadow_page *page = shadow_page_at(shadow, i);

		if (page->writers & writer) {
			page_forget(page, 0, SHADOW_CELLS);
			page->writers = 0;
		}
	}
}

static uint64_t *shadow_unplaced(struct shadow *shadow, uint64_t ea)
{
	uint64_t key[] = { is_user_address(ea) ? shadow->process.pid : 0, ea >> SHADOW_SHIFT };

	return counts_at(&shadow->unplaced, key, G_N_ELEMENTS(key));
}

void shadow_remap(struct shadow *shadow, struct mapping *mapping, uint64_t ea, uint64_t key)
{
	uint64_t *found = counts_at(&shadow->pages, &key, 1);
	struct shadow_page *page = GSIZE_TO_POINTER(*found);

	if (!page) {
		page = g_new0(struct shadow_page, 1);
		page->clock = shadow->clock;
		*found = GPOINTER_TO_SIZE(page);
	}
	shadow_update(shadow, page);
	page->is_user |= is_user_address(ea);
	if (shadow->unplaced.count)
		for (uint64_t *blocks = shadow_unplaced(shadow, ea); *blocks;
		     *blocks &= *blocks - 1)
			page_forget(page, __builtin_ctzll(*blocks) * BLOCK_CELLS, BLOCK_CELLS);
	*mapping = (struct mapping){ ea >> SHADOW_SHIFT, key, shadow->clock, .page = page,
				     .sure = shadow->process.is_alone && is_user_address(ea)
						     ? ALL_BYTES
						     : 0 };
}

static struct mapping *shadow_cached(struct shadow *shadow, uint64_t ea)
{
	struct mapping *mapping = &shadow->mappings[(ea >> SHADOW_SHIFT) % SHADOW_MAPPINGS];

	return mapping->ea_page == ea >> SHADOW_SHIFT && mapping->clock == shadow->clock ? mapping
											 : NULL;
}

struct mapping *shadow_recall(struct shadow *shadow, uint64_t ea)
{
	struct mapping *mapping = shadow_cached(shadow, ea);

	return mapping && mapping->excursions == shadow->excursions ? mapping : NULL;
}

void shadow_lose_unplaced(struct shadow *shadow, uint64_t ea)
{
	struct mapping *likely = shadow_cached(shadow, ea);
	unsigned int block = ea % SHADOW_PAGE / BLOCK_BYTES;

	*shadow_unplaced(shadow, ea) |= 1ULL << block;
	if (likely) {
		page_forget(likely->page, block * BLOCK_CELLS, BLOCK_CELLS);
		likely->clock = 0;
	}
}

static unsigned int byte_bits(uint64_t ea, unsigned int size)
{
	return ((1U << size) - 1) << ea % 8;
}

struct known shadow_read(const struct shadow *shadow, const struct mapping *mapping, uint64_t ea,
			 unsigned int size)
{
	const struct shadow_page *page = mapping->page;
	unsigned int index = ea % SHADOW_PAGE / 8, bits = byte_bits(ea, size);
	struct known known;

	if (bits & ~page->filled[index])
		return (struct known){};
	known = value_known(shadow->unknowns, page->cells[index]);
	known.number = known.number >> ea % 8 * 8 & low_bytes(size);
	if (bits & ~(page->sure[index] & mapping->sure))
		known.certainty = MIN(known.certainty, ASSUMED);
	return known;
}

void shadow_write(struct shadow *shadow, const struct mapping *mapping, uint64_t ea,
		  unsigned int size, struct known known)
{
	struct shadow_page *page = mapping->page;
	unsigned int index = ea % SHADOW_PAGE / 8, bits = byte_bits(ea, size);
	struct known old = value_known(shadow->unknowns, page->cells[index]);
	uint64_t mask = low_bytes(size) << ea % 8 * 8;
	unsigned int filled = old.certainty ? page->filled[index] & ~bits : 0;
	unsigned int sure = old.certainty == SURE ? page->sure[index] & ~bits : 0;

	page->cells[index] =
		value_constant((old.number & ~mask) | (known.number << ea % 8 * 8 & mask));
	page->filled[index] = filled | (known.certainty ? bits : 0);
	page->sure[index] = sure | (known.certainty == SURE ? bits & mapping->sure : 0);
	page->writers |= shadow->process.writer;
}
