// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/translations.h"

void translations_init(struct translations *translations)
{
	*translations = (struct translations){};
	counts_init(&translations->pages, 2, 1);
}

void translations_release(struct translations *translations)
{
	for (size_t i = 0; i < translations->pages.count; i++)
		if (*counts_values(&translations->pages, i))
			g_array_unref(GSIZE_TO_POINTER(*counts_values(&translations->pages, i)));
	counts_release(&translations->pages);
}

static uint64_t *translations_at(struct translations *translations, uint32_t space, uint64_t ea)
{
	uint64_t key[] = { space, ea >> SHADOW_SHIFT };

	return counts_at(&translations->pages, key, G_N_ELEMENTS(key));
}

struct translation *translations_add(struct translations *translations, uint32_t space, uint64_t ea,
				     uint64_t key, uint64_t instant)
{
	uint64_t *found = translations_at(translations, space, ea);
	GArray *all = GSIZE_TO_POINTER(*found);
	struct translation translation = { key, instant };

	if (!all)
		all = g_array_sized_new(false, false, sizeof(translation), 1);
	*found = GPOINTER_TO_SIZE(all);
	if (!all->len || g_array_index(all, struct translation, all->len - 1).key != key)
		g_array_append_val(all, translation);
	return &g_array_index(all, struct translation, all->len - 1);
}

struct translation_list translations_find(struct translations *translations, uint32_t space,
					  uint64_t ea, uint64_t instant)
{
	const GArray *all = GSIZE_TO_POINTER(*translations_at(translations, space, ea));
	struct translation_list list = {};

	if (all)
		list = (struct translation_list){ (void *)all->data, all->len };
	for (size_t high = list.count; list.begun < high;) {
		size_t middle = list.begun + (high - list.begun) / 2;

		if (list.all[middle].first < instant)
			list.begun = middle + 1;
		else
			high = middle;
	}
	return list;
}
