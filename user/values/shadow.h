/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is known of memory. It goes by the page that the trace names, and not by effective address,
 * so all mappings of a page agree.
 *
 * A byte is sure only if a process stored it that shares its memory with nobody, and it has not
 * left the CPU since. Another core or a device may have changed any other byte.
 */
#ifndef VALUES_SHADOW_H
#define VALUES_SHADOW_H

#include <htmtap/record.h>

#include "base/counts.h"
#include "values/value.h"

#define SHADOW_SHIFT 12 /* the trace names pages of 4 KiB */
#define SHADOW_PAGE (1U << SHADOW_SHIFT)
#define SHADOW_CELLS (SHADOW_PAGE / 8)
#define SHADOW_MAPPINGS 512
#define ALL_BYTES 0xff

/* A cell has an unknown only if all its bytes are `filled`. */
struct shadow_page {
	uint64_t clock;	  /* the shadow's, when the page was last brought up to date */
	uint64_t writers; /* a bit for each process, which several may share */
	bool is_user;
	uint8_t filled[SHADOW_CELLS]; /* a bit for each byte */
	uint8_t sure[SHADOW_CELLS];
	struct value cells[SHADOW_CELLS];
};

/* A cached translation */
struct mapping {
	uint64_t ea_page;
	uint64_t key;
	uint64_t clock;
	uint64_t excursions; /* the shadow's, when the trace last showed it */
	struct shadow_page *page;
	uint8_t sure; /* ALL_BYTES if stores through it are */
};

/* From the mildest up. Each includes those before it. */
enum loss {
	LOSS_NONE,
	LOSS_CERTAINTY,
	LOSS_VALUES, /* but not the tags */
	LOSS_KERNEL, /* the tags too, in pages that no user address has led to */
	LOSS_ALL,
	LOSSES,
};

/* Whose accesses come now */
struct shadow_process {
	uint32_t pid;
	uint64_t writer;  /* its bit in shadow_page.writers */
	bool is_alone;	  /* the trace shows, from its exec on, that it shares no memory */
	bool has_company; /* the trace shows that it may share some, or run on another CPU */
};

struct shadow {
	struct unknowns *unknowns;
	struct counts pages; /* by key */
	/* By pid and effective page: the blocks of 128 bytes that were written in an unknown page
	 */
	struct counts unplaced;
	struct shadow_process process;
	uint64_t clock;
	uint64_t lost_at[LOSSES];
	uint64_t excursions; /* count one whenever a mapping may have changed */
	struct mapping mappings[SHADOW_MAPPINGS];
};

void shadow_init(struct shadow *shadow, struct unknowns *unknowns);
void shadow_release(struct shadow *shadow);
void shadow_keep(struct shadow *shadow, struct renumbering *renumbering);

void shadow_switch(struct shadow *shadow, struct shadow_process process);
void shadow_lose(struct shadow *shadow, enum loss loss);
/* Forgets the pages that a process has written, because it has run unseen. */
void shadow_lose_written(struct shadow *shadow, uint64_t writer);

/* The key of the page that @at is in, or 0 if the trace names none */
HTMTAP_INLINE uint64_t address_key(const struct htmtap_address *at)
{
	if (htmtap_likely(at->known & HTMTAP_HAS_LOGICAL))
		return (at->lp + 1ULL) << 48 ^ at->logical >> SHADOW_SHIFT;
	return at->known & HTMTAP_HAS_PHYS ? 1ULL << 63 | at->phys >> SHADOW_SHIFT : 0;
}

static inline bool is_user_address(uint64_t ea)
{
	return !(ea >> 62);
}

/* The key for an address in Linux's linear map of partition @lp, which may be HTMTAP_NO_LP */
uint64_t linear_key(uint64_t ea, uint32_t lp);

void shadow_remap(struct shadow *shadow, struct mapping *mapping, uint64_t ea, uint64_t key);

/* It holds until the next call for any page but the two beside it. */
HTMTAP_INLINE struct mapping *shadow_map(struct shadow *shadow, uint64_t ea, uint64_t key)
{
	struct mapping *mapping = &shadow->mappings[(ea >> SHADOW_SHIFT) % SHADOW_MAPPINGS];

	if (htmtap_unlikely(mapping->key != key || mapping->ea_page != ea >> SHADOW_SHIFT ||
			    mapping->clock != shadow->clock))
		shadow_remap(shadow, mapping, ea, key);
	mapping->excursions = shadow->excursions;
	return mapping;
}

/* The mapping of @ea if the trace has shown it since it could last change, or else NULL */
struct mapping *shadow_recall(struct shadow *shadow, uint64_t ea);
/* Forgets the block of 128 bytes at @ea, as soon as the trace shows its page. */
void shadow_lose_unplaced(struct shadow *shadow, uint64_t ea);

/* These take bytes within one cell. */
struct known shadow_read(const struct shadow *shadow, const struct mapping *mapping, uint64_t ea,
			 unsigned int size);
void shadow_write(struct shadow *shadow, const struct mapping *mapping, uint64_t ea,
		  unsigned int size, struct known known);

/* These take a whole cell. */
HTMTAP_INLINE struct value *shadow_cell(const struct mapping *mapping, uint64_t ea)
{
	return &mapping->page->cells[ea % SHADOW_PAGE / 8];
}

HTMTAP_INLINE struct value shadow_load(struct shadow *shadow, const struct mapping *mapping,
				       uint64_t ea)
{
	struct shadow_page *page = mapping->page;
	unsigned int index = ea % SHADOW_PAGE / 8;
	struct value *cell = &page->cells[index];
	uint32_t tag = cell->tag;

	if (htmtap_likely(page->filled[index] == ALL_BYTES)) {
		if ((page->sure[index] & mapping->sure) == ALL_BYTES)
			return *cell;
		page->sure[index] = 0;
		return *cell = value_assume(shadow->unknowns, *cell);
	}
	if (page->filled[index])
		return value_unknown(shadow->unknowns, 0);
	*cell = value_unknown(shadow->unknowns, 0);
	cell->tag = tag;
	page->filled[index] = ALL_BYTES;
	return *cell;
}

HTMTAP_INLINE void shadow_store(struct shadow *shadow, const struct mapping *mapping, uint64_t ea,
				struct value value)
{
	struct shadow_page *page = mapping->page;
	unsigned int index = ea % SHADOW_PAGE / 8;

	page->cells[index] = value;
	page->filled[index] = ALL_BYTES;
	page->sure[index] = mapping->sure;
	page->writers |= shadow->process.writer;
}

#endif
