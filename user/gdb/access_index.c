// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/access_index.h"

struct line_entry {
	uint32_t chapter;
	uint32_t use;
};

/* Its room is the next power of two. */
struct line_entries {
	struct line_entry *all;
	uint64_t count;
};

void access_index_init(struct access_index *index)
{
	*index = (struct access_index){};
	counts_init(&index->lines, 1, 2);
	counts_init(&index->uses, 2, 0);
}

static struct line_entries entries_at(const struct access_index *index, size_t number)
{
	const uint64_t *words = counts_values(&index->lines, number);

	return (struct line_entries){ GSIZE_TO_POINTER(words[0]), words[1] };
}

void access_index_release(struct access_index *index)
{
	for (size_t i = 0; i < index->lines.count; i++)
		g_free(entries_at(index, i).all);
	counts_release(&index->lines);
	counts_release(&index->uses);
}

static void entries_insert(struct line_entries *entries, struct line_entry entry)
{
	size_t at = entries->count++;

	if (!(at & (at - 1)))
		entries->all = g_renew(struct line_entry, entries->all, at ? 2 * at : 1);
	for (; at && entries->all[at - 1].chapter > entry.chapter; at--)
		entries->all[at] = entries->all[at - 1];
	entries->all[at] = entry;
}

void access_index_close_line(struct access_index *index, struct open_line *open)
{
	uint64_t use[] = { open->use.loaded, open->use.stored }, *words;
	struct line_entries entries;
	size_t number;

	if (!(use[0] | use[1]))
		return;
	number = counts_find(&index->lines, &open->line, 1);
	entries = entries_at(index, number);
	entries_insert(&entries,
		       (struct line_entry){ index->chapter,
					    counts_find(&index->uses, use, G_N_ELEMENTS(use)) });
	words = counts_values(&index->lines, number);
	words[0] = GPOINTER_TO_SIZE(entries.all);
	words[1] = entries.count;
	open->use = (struct line_use){};
}

void access_index_begin(struct access_index *index, uint32_t chapter)
{
	index->chapter = chapter;
}

void access_index_end(struct access_index *index)
{
	for (struct open_line *open = index->open; open < index->open + OPEN_LINES; open++)
		if (open->use.loaded | open->use.stored)
			access_index_close_line(index, open);
}

static uint32_t line_find(struct access_index *index, uint64_t line, struct line_use wanted,
			  struct sweep sweep)
{
	struct line_entries entries = entries_at(index, counts_find(&index->lines, &line, 1));
	struct indexes met =
		sweep_chapters(sweep, entries.all, entries.count, sizeof(*entries.all));

	for (size_t n = 0; n < met.count; n++) {
		struct line_entry entry = entries.all[indexes_nth(met, n)];
		const uint64_t *use = counts_key(&index->uses, entry.use);

		if (use[0] & wanted.loaded || use[1] & wanted.stored)
			return entry.chapter;
	}
	return NO_CHAPTER;
}

uint32_t access_index_find(struct access_index *index, struct wanted_access wanted,
			   struct sweep sweep)
{
	uint32_t nearest = NO_CHAPTER;

	for (unsigned int at = wanted.offset, end = at + wanted.size, part; at < end; at += part) {
		uint64_t line = wanted.key * (SHADOW_PAGE / INDEX_LINE) + at / INDEX_LINE, bytes;
		uint32_t chapter;

		part = MIN(end - at, INDEX_LINE - at % INDEX_LINE);
		bytes = UINT64_MAX >> (64 - part) << at % INDEX_LINE;
		chapter = line_find(index, line,
				    (struct line_use){ wanted.kinds & ACCESS_LOADS ? bytes : 0,
						       wanted.kinds & ACCESS_STORES ? bytes : 0 },
				    sweep);
		if (chapter == NO_CHAPTER)
			continue;
		nearest = chapter;
		sweep = sweep_until(sweep, instant_of(chapter, 0));
	}
	return nearest;
}
