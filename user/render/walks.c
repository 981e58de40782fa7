// SPDX-License-Identifier: GPL-2.0-or-later
/* --walks: the hardware's own translation misses. */
#include "analysis/walks.h"

#include "render/memory.h"
#include "render/summed.h"

#define NO_WALKS                                                                                   \
	"none; only a POWER10 core with radix translation traces them, and recordings of version 1 lack them"

struct walks_view {
	struct view view;
	struct sums walks;
};

static struct sums *view_walks(struct view *view)
{
	return &container_of(view, struct walks_view, view)->walks;
}

static void walks_show(struct view *view, struct document *document, struct extent extent)
{
	const struct sums *walks = view_walks(view);
	g_autofree char *count = count_words(sums_total(walks, WALKS_COUNT));
	g_autofree char *reads = count_noun(sums_total(walks, WALKS_READS), "read");

	if (!walks->table->sums.count) {
		document_add_note(document, "Walks", MESSAGE_INFO, "walks: ", g_strdup(NO_WALKS));
		return;
	}
	document_add_fact(document, "Walks",
			  g_strdup_printf("%s, with %s of page tables", count, reads));
	summed_show(walks, "Page-table walks", document, extent);
}

static void walks_free(struct view *view)
{
	sums_release(view_walks(view));
	g_free(container_of(view, struct walks_view, view));
}

struct view *walks_view_new(const struct field_list *keys)
{
	struct walks_view *walks = g_new(struct walks_view, 1);

	walks_init(&walks->walks, summed_table_new(keys));
	walks->view = (struct view){
		.consumer = &walks->walks.consumer,
		.show = walks_show,
		.free = walks_free,
	};
	return &walks->view;
}
