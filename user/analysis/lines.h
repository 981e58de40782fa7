/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lists the bytes of memory that a stretch of the trace writes, for a search to pass over it. They
 * are exact, since a variable that is written once often lies beside one that always is.
 */
#ifndef ANALYSIS_LINES_H
#define ANALYSIS_LINES_H

#include "stream/batch.h"
#include "values/program.h"
#include "values/shadow.h"

#define LINE_BYTES 64 /* a word has a bit for each */
#define RECENT_LINES 1024

/* Up to 8 bytes within one page */
struct memory_range {
	uint64_t key; /* of the page, or 0 if the trace names none */
	uint64_t ea;
	uint32_t pid;
	unsigned int size;
};

struct line_bytes {
	uint64_t line;
	uint64_t bytes;
};

/* Embed it, zeroed but for list(). */
struct line_lister {
	/* It may come again for the same line. */
	void (*list)(struct line_lister *lister, struct line_bytes written);
	struct line_bytes recent[RECENT_LINES];
};

/* Two lines may have one number, which only costs a search some time. */
static inline uint64_t line_number(uint64_t key, uint64_t ea)
{
	return key * (SHADOW_PAGE / LINE_BYTES) + ea % SHADOW_PAGE / LINE_BYTES;
}

/* A bit for each of the @size bytes from @ea on that lies in its line. @size is not 0. */
HTMTAP_INLINE uint64_t line_mask(uint64_t ea, unsigned int size)
{
	return UINT64_MAX >> (LINE_BYTES - MIN(size, LINE_BYTES)) << ea % LINE_BYTES;
}

/* Adds @size bytes from @ea on, which is in @line. */
HTMTAP_INLINE void lister_add(struct line_lister *lister, uint64_t line, uint64_t ea, int size)
{
	for (; size > 0; size -= LINE_BYTES - (int)(ea % LINE_BYTES), ea = 0, line++) {
		struct line_bytes *recent = &lister->recent[line % RECENT_LINES];

		if (htmtap_unlikely(recent->line != line)) {
			if (recent->bytes)
				lister->list(lister, *recent);
			*recent = (struct line_bytes){ line };
		}
		recent->bytes |= line_mask(ea, size);
	}
}

/* @addresses are those of a visit that runs @program. */
HTMTAP_INLINE void lister_add_writes(struct line_lister *lister, const struct program *program,
				     const struct htmtap_address *addresses)
{
	for (unsigned int i = 0; i < program->write_count; i++) {
		struct write write = program->writes[i];
		uint64_t ea = addresses[write.data].ea & ~(uint64_t)write.low_bits;

		lister_add(lister, line_number(address_key(&addresses[write.data]), ea), ea,
			   write.size);
	}
}

/* Lists all that has been added. */
static inline void lister_flush(struct line_lister *lister)
{
	for (struct line_bytes *recent = lister->recent; recent < lister->recent + RECENT_LINES;
	     recent++) {
		if (recent->bytes)
			lister->list(lister, *recent);
		recent->bytes = 0;
	}
}

#endif
