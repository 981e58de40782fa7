/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A namer's second way to a name, where the page's owner gives none: the mappings of the task that
 * ran the instruction. It finds nothing unless the capture is live.
 */
#ifndef SYMBOLS_TASK_NAMER_H
#define SYMBOLS_TASK_NAMER_H

#include "symbols/name_sources.h"

#define RECENT_DATA_PAGES 4096

/* A program or library in a process: add `bias` to an address as it was linked. */
struct loaded {
	struct object *object;
	uint64_t bias;
};

struct data_page {
	uint64_t ea, logical; /* in units of SMALLEST_PAGE */
	pid_t pid;
	struct loaded loaded;
};

struct task_namer {
	struct name_sources *sources;
	uint64_t window;
	const struct task *task; /* NULL if it has no mappings to ask */
	pid_t last_pid;
	bool has_code; /* some site depends on this window's mappings */
	/* Pages of code to which another process may give other names: struct private_page */
	GHashTable *private_pages;
	struct data_page recent[RECENT_DATA_PAGES];
};

/* @namer is all zeros. */
void task_namer_init(struct task_namer *namer, struct name_sources *sources);
void task_namer_release(struct task_namer *namer);

/* Goes on in @task, which may be NULL. False if names that it gave before may no longer hold. */
bool task_namer_advance(struct task_namer *namer, const struct task *task);

/* For user code, with a `window`. Changes @place only if it finds something; returns the file. */
struct loaded task_namer_code(struct task_namer *namer, const struct htmtap_record *rec,
			      struct place *place);

void task_namer_find_data(struct task_namer *namer, const struct htmtap_address *at,
			  struct data_page *page);

static inline struct data_page *task_namer_page(struct task_namer *namer,
						const struct htmtap_address *at)
{
	return &namer->recent[at->ea / SMALLEST_PAGE % RECENT_DATA_PAGES];
}

static inline bool task_namer_knows(struct task_namer *namer, const struct htmtap_address *at)
{
	const struct data_page *page = task_namer_page(namer, at);

	return page->ea == at->ea / SMALLEST_PAGE && page->pid == namer->last_pid &&
	       page->logical == at->logical / SMALLEST_PAGE;
}

/* The file among whose variables @at may lie. Only while there is a task. */
static inline const struct loaded *task_namer_data(struct task_namer *namer,
						   const struct htmtap_address *at)
{
	if (!task_namer_knows(namer, at))
		task_namer_find_data(namer, at, task_namer_page(namer, at));
	return &task_namer_page(namer, at)->loaded;
}

/* Whether that is known to be none */
static inline bool task_namer_lacks_data(struct task_namer *namer, const struct htmtap_address *at)
{
	return task_namer_knows(namer, at) && !task_namer_page(namer, at)->loaded.object;
}

#endif
