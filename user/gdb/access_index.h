/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which chapters load and store which bytes, by the page that the trace names. It is exact to the
 * byte, since a variable that nothing touches often lies beside one that every chapter does.
 */
#ifndef GDB_ACCESS_INDEX_H
#define GDB_ACCESS_INDEX_H

#include "gdb/scene.h"

#define INDEX_LINE 64
#define OPEN_LINES 1024

/* A bit for each byte of a line */
struct line_use {
	uint64_t loaded;
	uint64_t stored;
};

struct access_index {
	struct counts lines; /* by line: its chapters, and how many */
	struct counts uses;  /* numbers each struct line_use */
	uint32_t chapter;    /* that is being added */
	struct open_line {
		uint64_t line;
		struct line_use use;
	} open[OPEN_LINES];
};

/* Some of the ACCESS_LOADS and ACCESS_STORES of bytes within one page */
struct wanted_access {
	uint64_t key;
	unsigned int offset;
	unsigned int size;
	unsigned int kinds;
};

void access_index_init(struct access_index *index);
void access_index_release(struct access_index *index);

/* For access_index_add() */
void access_index_close_line(struct access_index *index, struct open_line *open);

/* Adds an access to the chapter that is being added. It may run on into the page of the next key.
 */
HTMTAP_INLINE void access_index_add(struct access_index *index, uint64_t key, uint64_t ea,
				    unsigned int size, bool stores)
{
	uint64_t line = key * (SHADOW_PAGE / INDEX_LINE) + ea % SHADOW_PAGE / INDEX_LINE;

	for (unsigned int first = ea % INDEX_LINE, part; size; size -= part, first = 0, line++) {
		struct open_line *open = &index->open[htmtap_hash(0, line) >> 54];

		G_STATIC_ASSERT(OPEN_LINES == 1 << (64 - 54));
		part = MIN(size, INDEX_LINE - first);
		if (htmtap_unlikely(open->line != line)) {
			access_index_close_line(index, open);
			open->line = line;
		}
		*(stores ? &open->use.stored : &open->use.loaded) |= UINT64_MAX >> (64 - part)
											   << first;
	}
}

/* Chapters come in any order, but fastest in theirs. */
void access_index_begin(struct access_index *index, uint32_t chapter);
void access_index_end(struct access_index *index);

/* The first chapter that @sweep meets with such an access, or NO_CHAPTER */
uint32_t access_index_find(struct access_index *index, struct wanted_access wanted,
			   struct sweep sweep);

static inline bool access_is_wanted(const struct scene_access *access, struct wanted_access wanted)
{
	unsigned int offset = access->ea % SHADOW_PAGE;

	return access->key == wanted.key && access->flags & wanted.kinds &&
	       offset < wanted.offset + wanted.size && wanted.offset < offset + access->size;
}

#endif
