/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The stages for --inside. Where a call is wanted only if it is long, or one that a trigger has
 * aimed at, its records wait in a spool while stacks of the judge's own run ahead to find out:
 *
 *	--> judge ------ spool ------> stacks --> inside -->
 *	      '--> stacks --> calls that are wanted --^
 */
#ifndef PIPELINE_INSIDE_H
#define PIPELINE_INSIDE_H

#include "pipeline/frame.h"
#include "pipeline/stage.h"

/* Finds the outermost calls of a function among frames of one pool. */
struct call_finder {
	const char *pattern;
	GByteArray *nodes; /* what is known of each frame.node */
	GPtrArray *path;
	GPtrArray *calls; /* references to those found, while anything else may have one too */
	unsigned int most_calls;
};

/* frame.notes */
#define CALL_FOUND (1U << 0)
#define CALL_WANTED (1U << 1)
#define CALL_RETURNED (1U << 2) /* slowly enough, as a trigger's mark says */
#define CALL_AWAITS_MARK (1U << 3)

void call_finder_init(struct call_finder *finder, const char *pattern);
/* It gives up its references, so that their frames retire. */
void call_finder_finish(struct call_finder *finder);
void call_finder_release(struct call_finder *finder);
/* The outermost call on the stack of @frame, or NULL. *@is_new says if it was never found before.
 */
struct frame *call_finder_find(struct call_finder *finder, struct frame *frame, bool *is_new);
/* True if it is quick to see that @frames[0] has the same answer as the frame before it */
bool frames_share_call(struct call_finder *finder, struct frame **frames);
/* Whether a call that it has found may have more records to come */
bool call_finder_is_busy(struct call_finder *finder);

/* judge.c. NULL if every call is wanted. */
struct stage *judge_new(struct functions *functions, const struct selection *selection,
			struct ledger *ledger);
struct call_finder *judge_finder(struct stage *judge);
/* Whether the call with this frame.serial is wanted. Ask once for each. */
bool judge_wants(struct stage *judge, uint64_t serial);

/* @judge may be NULL. */
struct stage *inside_new(const struct selection *selection, struct stage *judge);
/* Whether @frame, which may be NULL, lies in a call that the stage has kept */
bool frame_is_wanted(const struct frame *frame);
/* Whether records that the function itself does not run may be inside a call now */
bool inside_is_busy(struct stage *stage);

#endif
