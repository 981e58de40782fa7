/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of a consumer that prints records: text that many records share, which is made once.
 * A site's text is a row of segments, between which the consumer writes what differs.
 */
#ifndef RENDER_SITE_TEXT_H
#define RENDER_SITE_TEXT_H

#include "base/out.h"
#include "stream/memo.h"
#include "stream/sink.h"

struct site_text {
	struct out *arena;
	struct memo offsets;
	struct out *of_batch; /* what is the same for every record of the batch */
};

/* For state_new and state_free of struct consumer */
void *site_text_new(struct consumer *consumer);
void site_text_free(void *state);
/* Before each batch. It empties of_batch. */
void site_text_enter(struct site_text *text, const struct batch *batch);

/* The site's first segment, until the next site_text_add(). NULL if it has none yet. */
static inline const char *site_text_find(const struct site_text *text, const struct site *site)
{
	uint64_t offset = memo_get(&text->offsets, site->number);

	return offset ? text->arena->buffer + offset : NULL;
}

/* Returns where to write the site's segments. The other sites may lose theirs. */
struct out *site_text_add(struct site_text *text, const struct site *site);

/* What is written to a memory out between these two is a segment. */
size_t segment_open(struct out *out);
void segment_close(struct out *out, size_t opened);

/* Copies a segment, and returns the next. */
static inline const char *out_segment(struct out *out, const char *segment)
{
	uint32_t size;

	memcpy(&size, segment, sizeof(size));
	out_blocks(out, segment + sizeof(size), size);
	return segment + sizeof(size) + size;
}

#endif
