/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Time, and searches that go either way through it.
 *
 * An instant is the moment before an instruction: its chapter of the history, and its index among
 * the chapter's instructions. That index may be their number. Instants compare as numbers do.
 */
#ifndef GDB_SWEEP_H
#define GDB_SWEEP_H

#include "base/base.h"

#define NEVER UINT64_MAX

static inline uint64_t instant_of(uint32_t chapter, uint32_t index)
{
	return (uint64_t)chapter << 32 | index;
}

static inline uint32_t instant_chapter(uint64_t instant)
{
	return instant >> 32;
}

static inline uint32_t instant_index(uint64_t instant)
{
	return instant;
}

/* The instructions from `first` up to, but without, `end` */
struct sweep {
	uint64_t first;
	uint64_t end;
	bool backward;
};

/* All that comes after @instant, or before it */
static inline struct sweep sweep_from(uint64_t instant, bool backward)
{
	return backward ? (struct sweep){ 0, instant, true } : (struct sweep){ instant, NEVER };
}

static inline struct sweep sweep_within(struct sweep sweep, uint64_t first, uint64_t end)
{
	return (struct sweep){ MAX(sweep.first, first), MIN(sweep.end, end), sweep.backward };
}

/* What @sweep comes to before the instruction at @instant */
static inline struct sweep sweep_until(struct sweep sweep, uint64_t instant)
{
	return sweep.backward ? sweep_within(sweep, instant + 1, NEVER)
			      : sweep_within(sweep, 0, instant);
}

/* What it comes to after @chapter */
static inline struct sweep sweep_past(struct sweep sweep, uint32_t chapter)
{
	return sweep.backward ? sweep_within(sweep, 0, instant_of(chapter, 0))
			      : sweep_within(sweep, instant_of(chapter + 1, 0), NEVER);
}

static inline bool sweep_has(struct sweep sweep, uint64_t instant)
{
	return instant >= sweep.first && instant < sweep.end;
}

/* Indexes of an array, in the order of a sweep */
struct indexes {
	size_t first;
	size_t count;
	bool backward;
};

static inline size_t indexes_nth(struct indexes indexes, size_t n)
{
	return indexes.first + (indexes.backward ? indexes.count - 1 - n : n);
}

/* Of @items, which begin with a chapter's number and are sorted by it: those that @sweep meets */
struct indexes sweep_chapters(struct sweep sweep, const void *items, size_t count, size_t size);
/* Of the @count instructions of a chapter that it meets */
struct indexes sweep_instructions(struct sweep sweep, uint32_t chapter, uint32_t count);

/* A sorted GArray of chapters' numbers */
GArray *chapters_new(void);
/* Appends @chapter, unless it is the last already. */
void chapters_add(GArray *chapters, uint32_t chapter);
/* The first that @sweep meets, or UINT32_MAX */
uint32_t chapters_find(const GArray *chapters, struct sweep sweep);

#endif
