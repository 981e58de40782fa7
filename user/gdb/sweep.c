// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/sweep.h"

/* How many of @items are of a chapter before @chapter */
static size_t count_before(const char *items, size_t count, size_t size, uint64_t chapter)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint32_t *)(items + middle * size) < chapter)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct indexes sweep_chapters(struct sweep sweep, const void *items, size_t count, size_t size)
{
	size_t first, end;

	if (sweep.first >= sweep.end)
		return (struct indexes){};
	first = count_before(items, count, size, instant_chapter(sweep.first));
	end = count_before(items, count, size, instant_chapter(sweep.end - 1) + 1ULL);
	return (struct indexes){ first, end - first, sweep.backward };
}

struct indexes sweep_instructions(struct sweep sweep, uint32_t chapter, uint32_t count)
{
	sweep = sweep_within(sweep, instant_of(chapter, 0), instant_of(chapter, count));
	if (sweep.first >= sweep.end)
		return (struct indexes){};
	return (struct indexes){ instant_index(sweep.first), sweep.end - sweep.first,
				 sweep.backward };
}

GArray *chapters_new(void)
{
	return g_array_new(false, false, sizeof(uint32_t));
}

void chapters_add(GArray *chapters, uint32_t chapter)
{
	if (!chapters->len || g_array_index(chapters, uint32_t, chapters->len - 1) != chapter)
		g_array_append_val(chapters, chapter);
}

uint32_t chapters_find(const GArray *chapters, struct sweep sweep)
{
	struct indexes met = sweep_chapters(sweep, chapters->data, chapters->len, sizeof(uint32_t));

	return met.count ? g_array_index(chapters, uint32_t, indexes_nth(met, 0)) : UINT32_MAX;
}
