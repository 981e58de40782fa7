/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Live only: turns what the module says of a page into what the stream says. */
#ifndef SYMBOLS_OWNERS_H
#define SYMBOLS_OWNERS_H

#include "symbols/programs.h"

#define OWNER_FILE_PREFIX "file:"

/* All zeros is empty. */
struct owners {
	GArray *mounts;
	GArray *other_mounts; /* of other namespaces; NULL until a file is not found here */
	GHashTable *files;
};

struct page owners_describe(struct owners *owners, struct programs *programs,
			    const struct htmtap_page *page);

/* Mounts and files change, so what was found holds for one window. */
void owners_forget(struct owners *owners);

/*
 * Whether user code cannot touch a page of @owner, or NULL. If it did, the page was reused since.
 */
bool owner_is_kernel_only(const char *owner);

#endif
