/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says how frames stand to the calls of one function. */
#ifndef ANALYSIS_CALL_SCOPE_H
#define ANALYSIS_CALL_SCOPE_H

#include "pipeline/frame.h"

/* The same for all frames of one frame.node */
struct standing {
	uint32_t call_depth; /* with `inside`: that of the outermost call */
	bool known;
	bool matches;	 /* the frame is of the function, or of a piece of it */
	bool is_call;	 /* and no such piece */
	bool inside;	 /* it or a caller matches */
	bool interrupts; /* it is part of an interrupt or a signal handler inside that call */
};

struct call_scope {
	const char *pattern;
	GArray *nodes; /* struct standing */
	GPtrArray *path;
	GHashTable *names; /* of all functions that it has seen */
	bool any_match;
};

void call_scope_init(struct call_scope *scope, const char *pattern);
void call_scope_release(struct call_scope *scope);
struct standing call_scope_of(struct call_scope *scope, const struct frame *frame);
/* Tells the user if no frame has matched. */
void call_scope_tell(const struct call_scope *scope);
/* Tells the user that none of the set @names matches @pattern. */
void note_no_call_of(const char *pattern, GHashTable *names);

#endif
