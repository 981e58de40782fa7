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

#include "pipeline/call_scope.h"
#include "pipeline/stage.h"

/* frame.notes */
#define CALL_FOUND (1U << 0)
#define CALL_WANTED (1U << 1)
#define CALL_RETURNED (1U << 2) /* slowly enough, as a trigger's mark says */
#define CALL_AWAITS_MARK (1U << 3)

/* The calls of --inside, whose selector knows functions only by their names */
void inside_scope_init(struct call_scope *scope, const struct selection *selection);
/* Whether this is the first time that it is asked of @call, which may be NULL */
bool call_is_new(struct frame *call);

/* judge.c. NULL if every call is wanted. */
struct stage *judge_new(struct functions *functions, const struct selection *selection,
			struct ledger *ledger);
struct call_scope *judge_scope(struct stage *judge);
/* Whether the call with this frame.serial is wanted. Ask once for each. */
bool judge_wants(struct stage *judge, uint64_t serial);

/* @judge may be NULL. */
struct stage *inside_new(const struct selection *selection, struct stage *judge);
/* Whether @frame, which may be NULL, lies in a call that the stage has kept */
bool frame_is_wanted(const struct frame *frame);
/* Whether records that the function itself does not run may be inside a call now */
bool inside_is_busy(struct stage *stage);

#endif
