// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/code_index.h"

static void indexed_run_free(void *indexed)
{
	g_array_unref(((struct indexed_run *)indexed)->chapters);
	g_free(indexed);
}

void code_index_init(struct code_index *index)
{
	counts_init(&index->numbers, 2, 1);
	index->runs = g_ptr_array_new_with_free_func(indexed_run_free);
	index->by_ip = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
}

void code_index_release(struct code_index *index)
{
	counts_release(&index->numbers);
	g_ptr_array_unref(index->runs);
	g_hash_table_unref(index->by_ip);
}

struct indexed_run *code_index_define(struct code_index *index, const struct run *run,
				      uint32_t space)
{
	struct indexed_run *indexed = g_new(struct indexed_run, 1);

	*indexed = (struct indexed_run){ run, space, NO_CHAPTER, chapters_new() };
	g_ptr_array_add(index->runs, indexed);
	for (unsigned int i = 0; i < run->length; i++) {
		const struct htmtap_address *ip = &run->sites[i]->traced.ip;
		GSList *runs = g_hash_table_lookup(index->by_ip, GSIZE_TO_POINTER(ip->ea));

		if (runs && ip->known & HTMTAP_HAS_EA)
			runs->next = g_slist_prepend(runs->next, indexed);
		else if (ip->known & HTMTAP_HAS_EA)
			g_hash_table_insert(index->by_ip, GSIZE_TO_POINTER(ip->ea),
					    g_slist_prepend(NULL, indexed));
	}
	return indexed;
}

/* Sets *@nearest to the chapter. */
static const struct run *code_index_nearest(const struct code_index *index, uint32_t space,
					    uint64_t ip, struct sweep sweep, uint32_t *nearest)
{
	const struct run *run = NULL;

	*nearest = NO_CHAPTER;
	for (const GSList *link = g_hash_table_lookup(index->by_ip, GSIZE_TO_POINTER(ip)); link;
	     link = link->next) {
		const struct indexed_run *indexed = link->data;
		uint32_t chapter = chapters_find(indexed->chapters, sweep);

		if (chapter == NO_CHAPTER || (space != ANY_SPACE && indexed->space != space))
			continue;
		run = indexed->run;
		*nearest = chapter;
		sweep = sweep_until(sweep, instant_of(chapter, 0));
	}
	return run;
}

uint32_t code_index_find(const struct code_index *index, uint32_t space, uint64_t ip,
			 struct sweep sweep)
{
	uint32_t chapter;

	code_index_nearest(index, space, ip, sweep, &chapter);
	return chapter;
}

const struct site *code_index_site(const struct code_index *index, uint32_t space, uint64_t ip,
				   uint64_t instant)
{
	uint32_t chapter;
	const struct run *run =
		code_index_nearest(index, space, ip, sweep_from(instant + 1, true), &chapter)
			?: code_index_nearest(index, space, ip, sweep_from(instant, false),
					      &chapter);

	for (unsigned int i = 0; run && i < run->length; i++)
		if (run->sites[i]->traced.ip.ea == ip)
			return run->sites[i];
	return NULL;
}
