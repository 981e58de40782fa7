/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The freezer's state, which gate.c and freezer.c share. */
#ifndef HTMTAP_GATE_H
#define HTMTAP_GATE_H

#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>

#include "freezer.h"

#define THREAD_HASH_BITS 10

struct thread {
	struct hlist_node node;
	struct task_struct *task; /* with a reference */
	struct htmtap_freezer *freezer;
	struct callback_head work;
	bool faulted; /* a fault has gone to a handler, and no FREEZE has reported that */
	bool queued;  /* from adding the work until it lets the thread go */
	bool at_gate;
	union {
		struct llist_node dead;
		struct rcu_head rcu;
	};

	/* As of its last mark. Only the CPU that it runs on uses these. */
	u32 switches; /* as the kernel counts them */
	u32 slice;    /* as the marks do */
	u64 exec_id;
	bool stopped; /* that was a stop mark */
};

struct freezer_cpu {
	struct thread *running; /* or NULL */
	u32 slices;		/* since the thaw */
	u64 stopped_window;	/* the last for which this CPU has written its stop mark */
};

/* What starts the time for which the workload is thawed, if that has not begun */
enum countdown {
	COUNTDOWN_NONE,
	COUNTDOWN_AT_GATE,
	COUNTDOWN_AT_FAULT,
};

struct htmtap_freezer {
	struct pid *process;
	u32 flags;
	bool attached;

	/* It nests inside the scheduler's locks, so nothing is woken or freed under it. */
	raw_spinlock_t lock;
	bool frozen;
	bool has_faults; /* some thread may have `faulted` set */
	bool incomplete; /* there was no memory for a new thread */
	enum countdown countdown;
	ktime_t length;
	ktime_t thawed_at;
	ktime_t frozen_at;
	unsigned int running; /* threads that were on a CPU then */
	struct freezer_cpu __percpu *cpus;
	cpumask_var_t busy;			      /* the CPUs that run one of the threads */
	DECLARE_HASHTABLE(threads, THREAD_HASH_BITS); /* look-ups need only RCU */

	struct hrtimer timer;
	wait_queue_head_t gate; /* the threads that wait for the thaw, oldest first */
	wait_queue_head_t idle; /* for a freeze, and for busy to be empty */
	struct llist_head dead;
	struct irq_work deferred; /* wakes idle, and frees the dead */
	refcount_t works;	  /* those queued, and one until the detach */
	struct completion works_done;
};

/* The timer is the workload's CPU's own, so no delay elsewhere can make the freeze late. */
static inline void freezer_start_timer(struct htmtap_freezer *freezer, ktime_t length)
{
	lockdep_assert_held(&freezer->lock);
	hrtimer_start(&freezer->timer, length, HRTIMER_MODE_REL_PINNED_HARD);
}

int htmtap_gate_attach(struct htmtap_freezer *freezer);
int htmtap_gate_add_process(struct htmtap_freezer *freezer);
/* Freezes the workload, from any context. */
void htmtap_gate_close(struct htmtap_freezer *freezer);
/* The workload is thawed. This returns once no thread waits, and no hook runs. */
void htmtap_gate_detach(struct htmtap_freezer *freezer);

#endif
