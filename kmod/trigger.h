/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_MODULE_TRIGGER_H
#define HTMTAP_MODULE_TRIGGER_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/poll.h>
#include <linux/wait.h>

#include "calls.h"
#include "context.h"

/* A task at the entry of a probed function */
struct htmtap_hit {
	struct htmtap_call call; /* that it would begin */
	u32 flags;		 /* of struct htmtap_probe */
	bool may_sleep;
};

struct htmtap_trigger {
	/* These stay as they are once a probe exists. */
	struct htmtap_aim aim;
	struct pid *workload; /* or NULL */
	pid_t reader;
	bool wraps;
	cpumask_var_t cpus; /* that are traced */
	struct htmtap_marker *marker;

	wait_queue_head_t wait; /* for a change of phase */
	struct irq_work waker;

	raw_spinlock_t lock; /* for the rest */
	struct htmtap_triggers state;
	u32 roles;		 /* of all probes */
	bool changed;		 /* the phase, since the reader asked for it */
	unsigned int changed_on; /* the CPU */
	bool counting;
	bool running;	/* the hardware */
	bool abandoned; /* the reader has let a thread wait in vain, and has not come back */
	u32 window;	/* counts from 1 */
	u64 since_ns;
	struct htmtap_calls calls;
};

/* The acquire pairs with trigger_set_phase(): what was stored before that phase is visible. */
static inline u32 htmtap_trigger_phase(const struct htmtap_trigger *trigger)
{
	return smp_load_acquire(&trigger->state.phase);
}

/* The caller then sets `cpus`. Returns an ERR_PTR. */
struct htmtap_trigger *htmtap_trigger_new(const struct htmtap_aim *aim,
					  struct htmtap_marker *marker);
/* No probe is left. @trigger may be NULL. */
void htmtap_trigger_free(struct htmtap_trigger *trigger);

/* For the capture */

void htmtap_trigger_add_roles(struct htmtap_trigger *trigger, u32 roles);
void htmtap_trigger_arm(struct htmtap_trigger *trigger);
void htmtap_trigger_disarm(struct htmtap_trigger *trigger);
void htmtap_trigger_started(struct htmtap_trigger *trigger);
/* Returns the time from which the window is wanted, or 0 for all of it. */
u64 htmtap_trigger_stopped(struct htmtap_trigger *trigger);
void htmtap_trigger_state(struct htmtap_trigger *trigger, struct htmtap_triggers *state);
/* Readable from a change of phase to the next htmtap_trigger_state() */
__poll_t htmtap_trigger_poll(struct htmtap_trigger *trigger, struct file *file, poll_table *table);

/* For the probes, in any context. The current task is one that the trigger watches. */

/* A kprobe can sit on a function that runs under a trigger's lock, and must then do nothing. */
bool htmtap_trigger_is_locked_here(void);
bool htmtap_trigger_watches(const struct htmtap_trigger *trigger, struct task_struct *task);
/* Copies what htmtap_calls_nearest() finds to @call. False if that is nothing. */
bool htmtap_trigger_nearest(struct htmtap_trigger *trigger, const struct htmtap_frame *frame,
			    enum htmtap_direction direction, struct htmtap_call *call);
/* The call at @frame has ended with no return, as by longjmp(). */
void htmtap_trigger_abandon(struct htmtap_trigger *trigger, const struct htmtap_frame *frame);

/* The hits of these two lie inside no open call. */

/* At a global entry: starts the window, if the local entry is about to. */
void htmtap_trigger_approach(struct htmtap_trigger *trigger, const struct htmtap_hit *hit);
/* Returns whether this begins a call, whose return must be reported. */
bool htmtap_trigger_enter(struct htmtap_trigger *trigger, const struct htmtap_hit *hit);

/* Returns whether a call has ended. If @frame has a link, the call must have that too. */
bool htmtap_trigger_return(struct htmtap_trigger *trigger, const struct htmtap_frame *frame);
/* Keeps the current thread at its user probe while the window is to be stopped. */
void htmtap_trigger_await_stop(struct htmtap_trigger *trigger);
/* So many calls could not be followed to their returns. */
void htmtap_trigger_count_lost(struct htmtap_trigger *trigger, unsigned int calls);

#endif
