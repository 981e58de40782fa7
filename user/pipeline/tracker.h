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
#include "values/program.h"

enum continuity {
	REGISTERS_GO_ON,    /* from the core's last instruction */
	REGISTERS_RESTORED, /* the thread's, as after an earlier instruction */
	REGISTERS_LOST,
};

enum company {
	COMPANY_UNKNOWN,
	COMPANY_TRACED, /* -C has pinned its threads, but it may have shared mappings */
	COMPANY_NONE,
};

/* How a visit follows from what came before it */
struct joint {
	enum continuity registers;
	struct position after; /* that earlier instruction */
	bool was_syscall;      /* one is missing, and may have changed the volatile ones */
	enum loss memory;
	bool opens_core; /* no code of it has come before */
	bool lacks_past; /* a tracker that had begun earlier might not have lost the registers */
	bool is_unexplained; /* no record is missing, and yet the last does not lead here */
};

/* Where a core or thread is to go on */
struct outset {
	struct position after;
	uint64_t ips[2]; /* one of these, or 0 if unknown */
	uint8_t mode;
	uint8_t branch;
	bool hides_target; /* an interrupt came after an indirect branch */
};

struct tracked_core {
	struct core core;
	struct outset outset;
	uint64_t next_seq;
	uint64_t exit;		 /* of its last program, or NO_EXIT */
	const struct task *task; /* of its last instruction */
	bool has_switched;	 /* since then */
	uint32_t lp;		 /* of its last instruction */
	bool is_starting;	 /* its window has begun since */
	bool has_run;
	bool in_firmware;
};

struct tracker {
	struct machine machine;
	struct tracked_core *core;
	const struct run
		*last;	       /* that it has run in this batch, if its outset is not of that yet */
	GHashTable *cores;     /* by source */
	GHashTable *threads;   /* by tid */
	GHashTable *processes; /* struct shadow_process by pid */
	uint64_t holes;	       /* how often records have been missing */
	enum loss pending;     /* of memory, for the next joint */
	unsigned int window;
	uint32_t pinned_pid; /* of that window */
	bool sees_code;	     /* no filter by data address is at work */
	bool has_seen_gap;
	bool keeps_code; /* as in struct origin */
};

void tracker_init(struct tracker *tracker, bool with_memory);
void tracker_release(struct tracker *tracker);
/* Passes all its values. */
void tracker_keep(struct tracker *tracker, struct renumbering *renumbering);

void tracker_event(struct tracker *tracker, const struct event *event);
/* How far the trace shows who else can write the memory of the process that runs */
enum company tracker_company(const struct tracker *tracker);
/* Before the visits of @batch, and after them */
void tracker_enter(struct tracker *tracker, const struct batch *batch);
void tracker_exit(struct tracker *tracker, const struct batch *batch);

/* The rest is for the visits, each with its program. */

/* Whether nothing lies between the core's last instruction and the visit, not even an interrupt */
HTMTAP_INLINE bool tracker_goes_on(const struct tracker *tracker, const struct batch *batch,
				   const struct visit *visit, const struct program *program)
{
	return visit_seq(batch, visit) == tracker->core->next_seq &&
	       program->entry == tracker->core->exit;
}

struct joint tracker_join_slowly(struct tracker *tracker, const struct batch *batch,
				 const struct visit *visit);

/* Before each one that is followed. Returns true, and sets @joint, unless all goes on. */
HTMTAP_INLINE bool tracker_join(struct tracker *tracker, const struct batch *batch,
				const struct visit *visit, const struct program *program,
				struct joint *joint)
{
	if (htmtap_likely(tracker_goes_on(tracker, batch, visit, program)))
		return false;
	*joint = tracker_join_slowly(tracker, batch, visit);
	return joint->registers || joint->memory;
}

void tracker_pass_over(struct tracker *tracker, const struct batch *batch,
		       const struct visit *visit);
const struct op *tracker_end_run(struct tracker *tracker, const struct batch *batch);

/* In place of tracker_run(), where only the joints are wanted. Returns whether it is followed. */
HTMTAP_INLINE bool tracker_skip(struct tracker *tracker, const struct batch *batch,
				const struct visit *visit, const struct program *program)
{
	struct tracked_core *core = tracker->core;

	if (htmtap_unlikely(!program->is_followed || core->in_firmware)) {
		tracker_pass_over(tracker, batch, visit);
		return false;
	}
	tracker->last = visit->run;
	tracker->sees_code |= program->begins_plain;
	core->next_seq = visit_seq(batch, visit) + program->length;
	core->exit = program->exit;
	return true;
}

/* For a tracker that only skips: all its unknowns are alike, so their numbers can begin again. */
static inline void tracker_drop_unknowns(struct tracker *tracker)
{
	tracker->machine.unknowns.count = 1;
}

/*
 * For every one. @moved goes by the index of the batch's addresses. Returns the operation at which
 * the trace contradicts itself, or NULL.
 */
HTMTAP_INLINE const struct op *tracker_run(struct tracker *tracker, const struct batch *batch,
					   const struct visit *visit, const struct program *program,
					   struct moved *moved)
{
	if (!tracker_skip(tracker, batch, visit, program))
		return NULL;
	machine_run(&tracker->machine, program->ops, program->count, batch->addresses + visit->data,
		    moved + visit->data);
	if (htmtap_likely(program->exit != NO_EXIT && !tracker->machine.contradiction))
		return NULL;
	return tracker_end_run(tracker, batch);
}

#endif
