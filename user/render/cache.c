// SPDX-License-Identifier: GPL-2.0-or-later
/* --cache: what the cache model says. */
#include "render/memory.h"
#include "render/summed.h"

struct cache_view {
	struct view view;
	struct misses misses;
};

static struct misses *view_misses(struct view *view)
{
	return &container_of(view, struct cache_view, view)->misses;
}

static void append_size(GString *text, uint64_t size)
{
	const char *unit = "KMG";

	if (size % 1024) {
		g_string_append_printf(text, "%" PRIu64, size);
		return;
	}
	for (size /= 1024; size % 1024 == 0 && unit[1]; size /= 1024)
		unit++;
	g_string_append_printf(text, "%" PRIu64 "%c", size, *unit);
}

/* The levels are spelled as --cache-model takes them. */
static char *config_to_string(const struct cache_config *config)
{
	GString *text = g_string_new(NULL);

	for (enum cache_level level = 0; level < LEVELS; level++) {
		struct cache_shape shape = config->shapes[level];

		g_string_append_printf(text, "%s%s=", level ? "," : "", level_names[level]);
		if (level == LEVEL_TLB)
			g_string_append_printf(text, "%u", shape.entries);
		else
			append_size(text, (uint64_t)shape.entries * CACHE_LINE);
		g_string_append_printf(text, "/%u", shape.ways);
	}
	g_string_append(text, "; pages of ");
	append_size(text, 1ULL << config->page_shift);
	return g_string_free(text, false);
}

void misses_describe(const struct misses *misses, struct document *document)
{
	g_autofree char *starts = count_noun(misses->cold_starts, "time");
	g_autofree char *unseen = count_noun(misses->unseen, "instruction");
	g_autofree char *unmodelled = count_noun(misses->unmodelled, "record");

	document_add_note(
		document, "Model", MESSAGE_INFO, "Model: ",
		g_strdup(
			"misses are not measured: LRU caches with no prefetcher and no coherence"));
	document_add_note(document, "Caches", MESSAGE_INFO,
			  "Caches: ", config_to_string(&misses->model.config));
	if (misses->cold_starts > 1)
		document_add_note(
			document, "Cold", MESSAGE_WARNING, "Cold: ",
			g_strdup_printf(
				"the caches began empty %s, for each core and after each gap; that adds misses",
				starts));
	if (misses->unseen)
		document_add_note(
			document, "Unseen", MESSAGE_WARNING, "Unseen: ",
			g_strdup_printf(
				"the model did not see %s that the capture filtered or lost",
				unseen));
	if (misses->unmodelled)
		document_add_note(
			document, "Left out", MESSAGE_WARNING, "Left out: ",
			g_strdup_printf(
				"%s; the model needs a core trace, not samples or a bus trace",
				unmodelled));
}

static char *totals_to_string(const struct sums *sums)
{
	GString *list = g_string_new(NULL);
	g_autofree char *accesses = count_words(sums_total(sums, MISSES_ACCESSES));

	for (enum cache_level level = 0; level < LEVELS; level++) {
		g_autofree char *count = count_words(sums_total(sums, MISSES_LEVEL + level));

		list_append(list, g_strconcat(level_names[level], " ", count, NULL));
	}
	g_string_append_printf(list, "; %s data accesses", accesses);
	return g_string_free(list, false);
}

static void cache_show(struct view *view, struct document *document, struct extent extent)
{
	const struct misses *misses = view_misses(view);

	misses_describe(misses, document);
	document_add_fact(document, "Misses", totals_to_string(&misses->sums));
	summed_show(&misses->sums, "Data accesses, and misses in the model", document, extent);
}

static void cache_free(struct view *view)
{
	misses_release(view_misses(view));
	g_free(container_of(view, struct cache_view, view));
}

struct view *cache_view_new(const struct field_list *keys, const struct cache_config *config)
{
	struct cache_view *cache = g_new(struct cache_view, 1);

	misses_init(&cache->misses, summed_table_new(keys), config);
	cache->view = (struct view){
		.consumer = &cache->misses.sums.consumer,
		.show = cache_show,
		.free = cache_free,
	};
	return &cache->view;
}
