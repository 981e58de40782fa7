/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which records the user asked for. Lists of strings end with NULL, and are NULL if empty. */
#ifndef STREAM_SELECTION_H
#define STREAM_SELECTION_H

#include <htmtap/filter.h>

#include "stream/position.h"
#include "stream/task.h"

enum landmark_kind {
	LANDMARK_NONE,
	LANDMARK_FUNCTION, /* its entry */
	LANDMARK_MARK,
	LANDMARK_POSITION,
};

/* Where --from or --until cuts, or what --at shows */
struct landmark {
	const char *text; /* as it was given, or NULL */
	enum landmark_kind kind;
	uint64_t payload;
	struct position position;
};

static inline bool landmark_is_mark(const struct landmark *landmark, uint64_t payload)
{
	return landmark->kind == LANDMARK_MARK && landmark->payload == payload;
}

/* Its pattern, or NULL if it is no function */
static inline const char *landmark_function(const struct landmark *landmark)
{
	return landmark->kind == LANDMARK_FUNCTION ? landmark->text : NULL;
}

struct selection {
	struct htmtap_filter filter;
	struct task_selection tasks;
	const char **labels; /* interned */
	const char **syms;
	const char **dsos;
	const char **vars;
	bool marks;
	bool by_seq;
	bool by_cost;
	bool by_marks; /* context marks time the calls for slower_than_ns, and no probes */
	struct htmtap_span seq;
	struct landmark from;
	struct landmark until;
	struct landmark at;
	uint64_t context;
	const char *inside;
	uint64_t longer_than;
	uint64_t slower_than_ns; /* or 0 */
	uint64_t last;		 /* or 0 */
	uint64_t limit;		 /* -n, or 0 */

	/* These select nothing. */
	const char *subject; /* the function that the command is about, or NULL */
	const char **pools;  /* the names ALLOC and FREE of each --allocator */
	bool observed;	     /* a model sees the records that are not kept */

	/* Of a capture that is aimed */
	bool by_return;	 /* a window is for the one call whose return has stopped it */
	uint32_t probed; /* the roles of its probes */
};

/* Whether it may leave out any record, other than by -n */
bool selection_is_set(const struct selection *selection);
/* Whether it keeps all records of the tasks that it keeps */
bool selection_is_by_task(const struct selection *selection);
/* Whether what it keeps depends on records that it does not keep */
bool selection_has_memory(const struct selection *selection);
/* The part of the filter that a source may apply. @needs_all: stacks or a model see all records. */
struct htmtap_filter selection_source_filter(const struct selection *selection, bool needs_all);
/* What the pipeline must look up for it, as sink.needs */
unsigned int selection_needs(const struct selection *selection);
/* As options, with the defaults spelled out. Interned. */
const char *selection_words(const struct selection *selection);
/*
 * Whether @filters, which are such words or NULL, leave out nothing between two instructions that a
 * thread runs in one mode, but for other modes.
 */
bool filters_keep_code(const char *filters);

#endif
