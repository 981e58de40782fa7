/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sums up the heap by allocation site, and collects its errors. */
#ifndef ANALYSIS_HEAP_USE_H
#define ANALYSIS_HEAP_USE_H

#include "pipeline/call_path.h"
#include "symbols/listing.h"

struct heap_site {
	const char *site; /* NULL for the accesses whose block is unknown */
	uint64_t blocks;
	uint64_t freed;
	uint64_t loads;
	uint64_t stores;
};

/* Those of one kind, by one call of one function, to blocks that came and went alike */
struct heap_error {
	uint64_t count;
	/* Of the first */
	const struct heap_event *event;
	struct position at;
	const struct task *task;
	const struct call_path *path;
	uint64_t ip;
	struct listed listed;
	uint64_t addr; /* 0 for a double free */
	uint32_t offset_plus_one;
};

struct heap_use {
	struct consumer consumer;
	GArray *sites;
	struct counts site_numbers;
	GArray *errors; /* in the order of their first */
	struct counts error_numbers;
	struct call_paths paths;
};

void heap_use_init(struct heap_use *use);
void heap_use_release(struct heap_use *use);

#endif
