/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of the namer share. */
#ifndef SYMBOLS_NAMER_STATE_H
#define SYMBOLS_NAMER_STATE_H

#include "symbols/namer.h"
#include "symbols/task_namer.h"

#define RECENT_PAGES 16384
#define NEED_DATA (NEED_ADDR_SYM | NEED_ADDR_TYPE)

/* The variable that was last found */
struct last_variable {
	struct variable variable;
	uint64_t address; /* for which `member` holds */
	const char *member;
};

/* Whose variables a site can name: a kernel's, a program's that lies at `bias`, or nobody's */
struct site_scope {
	struct extent nameless; /* effective addresses to which it is known to give no names */
	const struct partition_kernel *kernel;
	struct object *object;
	uint64_t bias;
	const char *addr_type; /* by the pointer in its base register */
	struct last_variable last;
	struct site_scope *other; /* live: the other file whose variable it last touched */
};

/* A page that sites were named from, as it was described then */
struct code_page {
	const struct known_page *page;
	struct page_description description;
	bool disputed;	 /* it ran code that its file does not have */
	bool lacks_file; /* it is not at hand, and will not be */
};

struct namer {
	struct name_sources *sources;
	uint64_t generation;
	uint64_t epoch;
	bool has_scopes; /* some site can name a variable */
	GHashTable *code_pages;
	struct code_page *last_code_page; /* one of those, or NULL */
	struct last_variable bus[MAX_KERNELS];
	struct task_namer by_task;
	const struct known_page *recent[RECENT_PAGES];
};

/* Looks in the table that all workers share, under its lock. */
const struct known_page *namer_recall(struct name_sources *sources, uint64_t logical);

static inline struct page_description page_now(const struct namer *namer,
					       const struct known_page *page)
{
	const struct page_description *description = pages_at(page, namer->epoch);

	return description ? *description : (struct page_description){};
}

/* NULL unless @at is in the partition whose pages are known. */
static inline const struct known_page *namer_page(struct namer *namer,
						  const struct htmtap_address *at)
{
	struct name_sources *sources = namer->sources;
	uint64_t frame = at->logical >> sources->pages.shift;
	const struct known_page **recent = &namer->recent[frame % RECENT_PAGES];

	if (!(at->known & HTMTAP_HAS_LOGICAL) || at->lp != sources->pages_lp ||
	    !sources->pages.shift)
		return NULL;
	if (htmtap_unlikely(!*recent || (*recent)->frame != frame))
		*recent = namer_recall(sources, at->logical);
	return *recent;
}

/* An address that a map leaves untranslated may be anybody's. */
static inline bool kernel_owns(const struct partition_kernel *kernel,
			       const struct name_sources *sources, const struct htmtap_address *at)
{
	if (at->known & HTMTAP_HAS_LOGICAL)
		return at->lp == kernel->lp;
	return !sources->mapped || !(at->known & HTMTAP_HAS_PHYS);
}

static inline const struct partition_kernel *kernel_of(const struct name_sources *sources,
						       const struct htmtap_address *at)
{
	for (unsigned int i = 0; i < sources->kernel_count; i++)
		if (kernel_owns(&sources->kernels[i], sources, at))
			return &sources->kernels[i];
	return NULL;
}

/* With translation off, an effective address is the logical one. */
static inline uint64_t kernel_address(const struct htmtap_address *at)
{
	bool real = at->known & HTMTAP_HAS_LOGICAL && at->logical == at->ea;

	return real ? at->ea | KERNEL_LINEAR : at->ea;
}

#endif
