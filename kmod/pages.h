/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_PAGES_H
#define HTMTAP_PAGES_H

#include "capture.h"

#include <htmtap/run_table.h>

/* The pages for which one worker has emitted a PAGE event, target by target */
struct htmtap_pages;

#ifdef CONFIG_HTMTAP_PAGES

struct htmtap_pages *htmtap_pages_new(struct htmtap_capture *capture,
				      struct htmtap_emitter *emitter);
void htmtap_pages_free(struct htmtap_pages *pages);
/* For a new window, since pages change hands; and before @table is cleared. */
void htmtap_pages_forget(struct htmtap_pages *pages, const struct htmtap_table *table);

/* Emits a PAGE event for each page of our partition that @visits first touch in that @target. */
void htmtap_pages_emit(struct htmtap_pages *pages, unsigned int target,
		       const struct htmtap_table *table, const struct htmtap_visits *visits);

#else

static inline struct htmtap_pages *htmtap_pages_new(struct htmtap_capture *capture,
						    struct htmtap_emitter *emitter)
{
	return NULL;
}

static inline void htmtap_pages_free(struct htmtap_pages *pages)
{
}

static inline void htmtap_pages_forget(struct htmtap_pages *pages, const struct htmtap_table *table)
{
}

static inline void htmtap_pages_emit(struct htmtap_pages *pages, unsigned int target,
				     const struct htmtap_table *table,
				     const struct htmtap_visits *visits)
{
}

#endif
#endif
