/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a table says of the source files that it quotes */
#ifndef RENDER_SOURCE_H
#define RENDER_SOURCE_H

#include "symbols/listing.h"

/* The names of the files, by state. Zero it to begin. */
struct source_doubts {
	GPtrArray *files[SOURCE_STATES];
};

/* The line that @listed has, or what stands in for it if its file has changed; or NULL */
const char *source_to_string(struct listing *listing, const struct listed *listed);

void source_doubts_add(struct source_doubts *doubts, struct listing *listing,
		       const struct listed *listed);
/* Appends the names of the doubtful files to a footnote, and releases @doubts. */
void source_doubts_tell(struct source_doubts *doubts, GString *footnote);

#endif
