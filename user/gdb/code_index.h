/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which chapters run which instructions */
#ifndef GDB_CODE_INDEX_H
#define GDB_CODE_INDEX_H

#include "gdb/scene.h"

/* A run, in one address space */
struct indexed_run {
	const struct run *run;
	uint32_t space;
	uint32_t last; /* of its chapters */
	GArray *chapters;
};

struct code_index {
	struct counts numbers; /* by run and space: its struct indexed_run */
	GPtrArray *runs;
	GHashTable *by_ip; /* a GSList of those that have an instruction there */
};

void code_index_init(struct code_index *index);
void code_index_release(struct code_index *index);

/* For code_index_add() */
struct indexed_run *code_index_define(struct code_index *index, const struct run *run,
				      uint32_t space);

/* @run must outlast the index. */
HTMTAP_INLINE void code_index_add(struct code_index *index, const struct run *run, uint32_t space,
				  uint32_t chapter)
{
	uint64_t key[] = { GPOINTER_TO_SIZE(run), space };
	uint64_t *found = counts_at(&index->numbers, key, G_N_ELEMENTS(key));
	struct indexed_run *indexed = GSIZE_TO_POINTER(*found);

	if (htmtap_unlikely(!indexed)) {
		indexed = code_index_define(index, run, space);
		*found = GPOINTER_TO_SIZE(indexed);
	}
	if (indexed->last != chapter)
		g_array_append_val(indexed->chapters, chapter);
	indexed->last = chapter;
}

#define ANY_SPACE UINT32_MAX

/* The first chapter that @sweep meets in which the instruction at @ip runs, or NO_CHAPTER */
uint32_t code_index_find(const struct code_index *index, uint32_t space, uint64_t ip,
			 struct sweep sweep);
/* The instruction that ran at @ip last before @instant, or else first after it; or NULL */
const struct site *code_index_site(const struct code_index *index, uint32_t space, uint64_t ip,
				   uint64_t instant);

#endif
