/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sorts by numbers, for results that are so large that qsort() would hold their report up. */
#ifndef BASE_RADIX_H
#define BASE_RADIX_H

#include "base/base.h"

#define RANK_WORDS 3

struct ranked {
	uint64_t ranks[RANK_WORDS]; /* the first counts most, and the lowest comes first */
	const void *item;
};

/* Those of equal ranks keep their order. */
void radix_sort(struct ranked *all, size_t count);

#endif
