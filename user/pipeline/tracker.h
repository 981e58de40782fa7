/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Runs a stream's instructions on the machine, with a set of registers for each core.
 *
 * Interrupts, signals, context switches and fork need no care here, since the kernel saves and
 * restores registers in full view. What does is where records are missing.
 */
#ifndef PIPELINE_TRACKER_H
#define PIPELINE_TRACKER_H

#include "stream/stream.h"
#include "values/machine.h"
#include "values/programs.h"

enum continuity {
	REGISTERS_GO_ON,    /* from the core's last instruction */
	REGISTERS_RESTORED, /* the thread's, as after an earlier instruction */
	REGISTERS_LOST,
};

/* How a visit follows from what came before it */
struct joint {
	enum continuity registers;
	struct position after; /* that earlier instruction */
	bool was_syscall;      /* which may have changed the volatile ones */
	enum loss memory;
	bool is_unexplained; /* no record is missing, and yet the last does not lead here */
};

/* Where a core or thread is to go on */
struct outset {
	struct position after;
	uint64_t ips[2]; /* one of these, or 0 if unknown */
	uint8_t mode;
	uint8_t branch;
};

struct tracked_core {
	struct core core;
	struct outset outset;
	uint64_t next_seq;
	const struct task *task; /* of its last instruction */
	bool has_switched;	 /* since then */
	uint32_t lp;		 /* of its last instruction */
	bool is_starting;	 /* its window has begun since */
	bool in_firmware;
};

struct tracker {
	struct machine machine;
	struct programs programs;
	struct tracked_core *core;
	GHashTable *cores;     /* by source */
	GHashTable *threads;   /* by tid */
	GHashTable *processes; /* struct shadow_process by pid */
	uint64_t holes;	       /* how often records have been missing */
	enum loss pending;     /* of memory, for the next joint */
	unsigned int window;
	bool sees_code; /* no filter by data address is at work */
};

void tracker_init(struct tracker *tracker, bool with_memory);
void tracker_release(struct tracker *tracker);
/* Passes all its values. */
void tracker_keep(struct tracker *tracker, struct renumbering *renumbering);

void tracker_event(struct tracker *tracker, const struct event *event);
/* Before the visits of @batch */
void tracker_enter(struct tracker *tracker, const struct batch *batch);

struct joint tracker_join_slowly(struct tracker *tracker, const struct batch *batch,
				 const struct visit *visit);

/* Before each visit whose run is followed. Returns true, and sets @joint, unless all goes on. */
HTMTAP_INLINE bool tracker_join(struct tracker *tracker, const struct batch *batch,
				const struct visit *visit, struct joint *joint)
{
	const struct htmtap_site *first = &visit->run->sites[0]->traced;
	const struct tracked_core *core = tracker->core;

	if (htmtap_likely(visit_seq(batch, visit) == core->next_seq &&
			  first->mode == core->outset.mode && first->ip.lp == core->lp &&
			  !(first->flags & HTMTAP_DIVERTED) &&
			  core->outset.branch < HTMTAP_BRANCH_SYSCALL && !tracker->pending))
		return false;
	*joint = tracker_join_slowly(tracker, batch, visit);
	return joint->registers || joint->memory;
}

/*
 * For every visit. @moved goes by the index of the batch's addresses. Returns the operation at
 * which the trace contradicts itself, or NULL.
 */
const struct op *tracker_run(struct tracker *tracker, const struct batch *batch,
			     const struct visit *visit, struct moved *moved);

#endif
