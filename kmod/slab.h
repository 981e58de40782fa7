/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_SLAB_H
#define HTMTAP_SLAB_H

#include <linux/mm_types.h>

#include <htmtap/abi.h>

#ifdef CONFIG_HTMTAP_SLAB_NAMES

void htmtap_slab_init(void);
bool htmtap_slab_has_names(void);

/* Sets the name of a slab's cache, at most 64 bytes, and its flags; or nothing, if in doubt. */
void htmtap_slab_describe(struct folio *slab, struct htmtap_page *out);

#else

static inline void htmtap_slab_init(void)
{
}

static inline bool htmtap_slab_has_names(void)
{
	return false;
}

static inline void htmtap_slab_describe(struct folio *slab, struct htmtap_page *out)
{
}

#endif
#endif
