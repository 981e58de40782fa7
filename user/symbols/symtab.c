// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/symtab.h"

GArray *symtab_new(void)
{
	return g_array_new(false, false, sizeof(struct symbol));
}

static inline int symtab_compare(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->extent.start != b->extent.start)
		return a->extent.start < b->extent.start ? -1 : 1;
	if (a->unsized != b->unsized)
		return a->unsized - b->unsized;
	if (!a->unsized && a->extent.end != b->extent.end)
		return a->extent.end > b->extent.end ? -1 : 1;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

/* kallsyms is nearly in order, so only those that are out of place are sorted, and merged back. */
void symtab_sort(GArray *symtab)
{
	g_autoptr(GArray) strays = symtab_new();
	struct symbol *all = (void *)symtab->data;
	unsigned int kept = 0;

	for (unsigned int i = 0; i < symtab->len; i++) {
		if (kept && symtab_compare(&all[kept - 1], &all[i]) > 0)
			g_array_append_val(strays, all[i]);
		else
			all[kept++] = all[i];
	}
	g_array_sort(strays, symtab_compare);
	for (unsigned int left = strays->len; left; left--) {
		const struct symbol *stray = symtab_at(strays, left - 1);

		for (; kept && symtab_compare(&all[kept - 1], stray) > 0; kept--)
			all[kept + left - 1] = all[kept - 1];
		all[kept + left - 1] = *stray;
	}
}

/* Another name for @last, or a label inside it */
static bool symtab_covers(const struct symbol *last, const struct symbol *next)
{
	if (next->extent.start == last->extent.start)
		return true;
	return !last->unsized && next->extent.start < last->extent.end &&
	       (next->unsized || next->extent.end <= last->extent.end);
}

void symtab_settle(GArray *symtab)
{
	struct symbol *last = NULL;
	unsigned int kept = 0;

	symtab_sort(symtab);
	for (unsigned int i = 0; i < symtab->len; i++) {
		const struct symbol *next = symtab_at(symtab, i);

		if (next->extent.end <= next->extent.start || (last && symtab_covers(last, next)))
			continue;
		if (last)
			last->extent.end = MIN(last->extent.end, next->extent.start);
		last = symtab_at(symtab, kept++);
		*last = *next;
	}
	g_array_set_size(symtab, kept);
}

struct symbol *symtab_find(const GArray *symtab, uint64_t address, struct extent *around)
{
	unsigned int above = 0, limit = symtab->len;
	struct symbol *below;

	while (above < limit) {
		unsigned int middle = above + (limit - above) / 2;

		if (symtab_at(symtab, middle)->extent.start <= address)
			above = middle + 1;
		else
			limit = middle;
	}
	below = above ? symtab_at(symtab, above - 1) : NULL;
	if (below && address < below->extent.end) {
		if (around)
			*around = below->extent;
		return below;
	}
	if (around) {
		around->start = below ? below->extent.end : 0;
		around->end =
			above < symtab->len ? symtab_at(symtab, above)->extent.start : UINT64_MAX;
	}
	return NULL;
}
