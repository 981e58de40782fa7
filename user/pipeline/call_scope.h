/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says how the frames of one pool stand to the calls of one function. */
#ifndef PIPELINE_CALL_SCOPE_H
#define PIPELINE_CALL_SCOPE_H

#include "pipeline/frame.h"

struct standing {
	struct frame *call; /* the outermost that matches, of the frame and its callers */
	bool inside;	    /* there is one */
	bool matches;	    /* the frame is of the function, or of a piece of it */
	bool is_call;	    /* and no such piece */
	bool interrupts;    /* it is part of an interrupt or a signal handler inside that call */
};

struct call_scope {
	const char *pattern;
	bool by_name_only; /* no function without a sym matches */
	GArray *frames;	   /* what is known, by frame.index */
	GArray *functions; /* whether each matches, by number */
	GPtrArray *path;
	GArray *calls; /* struct weak_frame: outermost ones, of which some have retired */
	unsigned int most_calls;
	GHashTable *names; /* of all functions that it has seen */
	bool any_match;
};

void call_scope_init(struct call_scope *scope, const char *pattern);
void call_scope_release(struct call_scope *scope);
/* @frame may be NULL. */
struct standing call_scope_of(struct call_scope *scope, const struct frame *frame);
/* Whether a call that it has seen may have more records to come */
bool call_scope_is_busy(struct call_scope *scope);
/* Tells the user if no frame has matched. */
void call_scope_tell(const struct call_scope *scope);
/* Tells the user that none of the set @names matches @pattern. */
void note_no_call_of(const char *pattern, GHashTable *names);

#endif
