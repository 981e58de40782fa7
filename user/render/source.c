// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/source.h"

#include "base/printable.h"

static const char *const doubt_words[SOURCE_STATES] = {
	[SOURCE_UNVERIFIED] = "unverified source, with no checksum",
	[SOURCE_NEWER] = "unverified source, and newer than the program",
	[SOURCE_AS_RECORDED] = "unverified source, as it was at the recording",
	[SOURCE_CHANGED] = "source that has changed, and is not shown",
};

const char *source_to_string(struct listing *listing, const struct listed *listed)
{
	struct source_line line = listing_source(listing, listed);

	return line.state == SOURCE_CHANGED ? "(the file has changed)" : line.text;
}

void source_doubts_add(struct source_doubts *doubts, struct listing *listing,
		       const struct listed *listed)
{
	enum source_state state = listing_source(listing, listed).state;
	GPtrArray **files = &doubts->files[state];

	if (!doubt_words[state])
		return;
	*files = *files ?: g_ptr_array_new();
	if (!g_ptr_array_find(*files, listed->names.srcfile, NULL))
		g_ptr_array_add(*files, (void *)listed->names.srcfile);
}

void source_doubts_tell(struct source_doubts *doubts, GString *footnote)
{
	for (enum source_state state = 0; state < SOURCE_STATES; state++) {
		g_autoptr(GPtrArray) files = g_steal_pointer(&doubts->files[state]);

		if (!files)
			continue;
		g_string_append_printf(footnote, "%s%s", footnote->len ? "; " : "",
				       doubt_words[state]);
		for (unsigned int i = 0; i < files->len; i++) {
			g_autofree char *base = g_path_get_basename(files->pdata[i]);
			g_autofree char *name = printable(base);

			g_string_append_printf(footnote, "%s %s", i ? "," : ":", name);
		}
	}
}
