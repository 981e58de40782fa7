/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists the lines of memory that a stretch of the trace writes, for a search to pass over it. */
#ifndef ANALYSIS_LINES_H
#define ANALYSIS_LINES_H

#include "stream/batch.h"
#include "values/program.h"
#include "values/shadow.h"

#define LINE_SHIFT 7
#define RECENT_LINES 1024

/* Embed it. */
struct line_lister {
	/* It may come again for the same line. */
	void (*list)(struct line_lister *lister, uint64_t line);
	uint64_t recent[RECENT_LINES]; /* inverted; clear it to have them listed again */
};

/* Two lines may have one number, which only costs a search some time. */
static inline uint64_t line_number(uint64_t key, uint64_t ea)
{
	return (key << SHADOW_SHIFT >> LINE_SHIFT) + (ea % SHADOW_PAGE >> LINE_SHIFT);
}

HTMTAP_INLINE void lister_add(struct line_lister *lister, uint64_t line)
{
	uint64_t *recent = &lister->recent[line % RECENT_LINES];

	if (htmtap_likely(*recent == ~line))
		return;
	*recent = ~line;
	lister->list(lister, line);
}

/* @addresses are those of a visit that runs @program. */
HTMTAP_INLINE void lister_add_writes(struct line_lister *lister, const struct program *program,
				     const struct htmtap_address *addresses)
{
	for (unsigned int i = 0; i < program->write_count; i++) {
		const struct htmtap_address *at = &addresses[program->writes[i].data];
		uint64_t line = line_number(address_key(at), at->ea);

		lister_add(lister, line);
		if ((at->ea ^ (at->ea + program->writes[i].size - 1)) >> LINE_SHIFT)
			lister_add(lister, line + 1);
	}
}

#endif
