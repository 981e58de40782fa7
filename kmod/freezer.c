// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a workload out of user mode between windows, with no signal and no wake-up.
 *
 * While the workload is frozen, each of its threads that is on a CPU, or gets one, is given a task
 * work that waits for the thaw. The kernel runs that on the way to user mode, when the system call
 * has its result and no lock is held. A thread that sleeps on is never touched.
 */
#include <linux/hashtable.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "freezer.h"
#include "hooks.h"
#include "resume_work.h"

#define THREAD_HASH_BITS 10

struct thread {
	struct hlist_node node;
	struct task_struct *task; /* with a reference */
	struct htmtap_freezer *freezer;
	struct callback_head work;
	bool queued; /* from adding the work until it lets the thread go */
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

struct htmtap_freezer {
	struct pid *process;
	bool children;
	bool attached;

	/* It nests inside the scheduler's locks, so nothing is woken or freed under it. */
	raw_spinlock_t lock;
	bool frozen;
	bool incomplete; /* there was no memory for a new thread */
	ktime_t thawed_at;
	ktime_t frozen_at;
	struct freezer_cpu __percpu *cpus;
	cpumask_var_t busy;			      /* the CPUs that run one of the threads */
	DECLARE_HASHTABLE(threads, THREAD_HASH_BITS); /* look-ups need only RCU */

	struct hrtimer timer;
	wait_queue_head_t gate; /* the threads that wait for the thaw, oldest first */
	wait_queue_head_t idle; /* for busy to be empty */
	struct llist_head dead;
	struct irq_work deferred; /* wakes idle, and frees the dead */
	refcount_t works;	  /* those queued, and one until the detach */
	struct completion works_done;
};

static struct thread *thread_find(struct htmtap_freezer *freezer, const struct task_struct *task)
{
	struct thread *thread;

	hash_for_each_possible_rcu(freezer->threads, thread, node, (unsigned long)task)
		if (thread->task == task)
			return thread;
	return NULL;
}

static void freezer_put_work(struct htmtap_freezer *freezer)
{
	if (refcount_dec_and_test(&freezer->works))
		complete(&freezer->works_done);
}

/* The lock orders this against a freeze, which either shows here or finds the work not queued. */
static bool thread_may_pass(struct thread *thread)
{
	struct htmtap_freezer *freezer = thread->freezer;
	bool passes;

	raw_spin_lock_irq(&freezer->lock);
	passes = !freezer->frozen || fatal_signal_pending(current) || current->flags & PF_EXITING;
	thread->queued = !passes;
	raw_spin_unlock_irq(&freezer->lock);
	return passes;
}

/*
 * Each thread that passes wakes the next, so a window pays only for those that get to run in it.
 * One that was woken too late keeps its place in the queue, or it could be passed over for ever.
 */
static void thread_wait(struct callback_head *work)
{
	struct thread *thread = container_of(work, struct thread, work);
	struct htmtap_freezer *freezer = thread->freezer;
	DECLARE_WAITQUEUE(place, current);

	add_wait_queue_exclusive(&freezer->gate, &place);
	for (;;) {
		/* Pairs with the barrier in the wake_up() that follows a thaw. */
		set_current_state(TASK_KILLABLE | TASK_NOLOAD | HTMTAP_TASK_FREEZABLE);
		if (thread_may_pass(thread))
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	remove_wait_queue(&freezer->gate, &place);
	wake_up(&freezer->gate);
	freezer_put_work(freezer);
}

static void thread_hold(struct thread *thread)
{
	lockdep_assert_held(&thread->freezer->lock);
	if (thread->queued || !htmtap_resume_work_add(thread->task, &thread->work))
		return;
	thread->queued = true;
	refcount_inc(&thread->freezer->works);
}

/* The kernel's own workers in a process, such as io_uring's, never run in user mode. */
static void thread_add(struct htmtap_freezer *freezer, struct task_struct *task)
{
	struct thread *thread;
	unsigned long flags;

	if (task->flags & HTMTAP_PF_WORKER)
		return;
	thread = kmalloc(sizeof(*thread), GFP_ATOMIC);
	raw_spin_lock_irqsave(&freezer->lock, flags);
	if (!thread) {
		freezer->incomplete = true;
	} else if (!thread_find(freezer, task)) {
		*thread = (struct thread){ .task = get_task_struct(task),
					   .freezer = freezer,
					   .work.func = thread_wait,
					   .switches = task->nvcsw + task->nivcsw,
					   .exec_id = task->self_exec_id };
		hash_add_rcu(freezer->threads, &thread->node, (unsigned long)task);
		thread = NULL;
	}
	raw_spin_unlock_irqrestore(&freezer->lock, flags);
	kfree(thread);
}

static void thread_free(struct rcu_head *rcu)
{
	struct thread *thread = container_of(rcu, struct thread, rcu);

	put_task_struct(thread->task);
	kfree(thread);
}

static void freezer_run_deferred(struct irq_work *deferred)
{
	struct htmtap_freezer *freezer = container_of(deferred, struct htmtap_freezer, deferred);
	struct thread *thread, *next;

	wake_up(&freezer->idle);
	llist_for_each_entry_safe(thread, next, llist_del_all(&freezer->dead), dead)
		call_rcu(&thread->rcu, thread_free);
}

/* This CPU goes on with @thread, or with another task if that is NULL. Interrupts are off. */
static void freezer_switch(struct htmtap_freezer *freezer, struct thread *thread)
{
	struct freezer_cpu *cpu = this_cpu_ptr(freezer->cpus);
	struct thread *last = cpu->running;

	if (last == thread)
		return;
	raw_spin_lock(&freezer->lock);
	cpu->running = thread;
	if (thread)
		cpumask_set_cpu(smp_processor_id(), freezer->busy);
	else
		cpumask_clear_cpu(smp_processor_id(), freezer->busy);
	if (thread && freezer->frozen)
		thread_hold(thread);
	else if (thread)
		cpu->slices++;
	else if (freezer->frozen)
		irq_work_queue(&freezer->deferred);
	if (last && READ_ONCE(last->task->__state) == TASK_DEAD) {
		hash_del_rcu(&last->node);
		llist_add(&last->dead, &freezer->dead);
		irq_work_queue(&freezer->deferred);
	}
	raw_spin_unlock(&freezer->lock);
}

static void freezer_switch_to(struct htmtap_freezer *freezer, struct task_struct *task)
{
	rcu_read_lock();
	freezer_switch(freezer, thread_find(freezer, task));
	rcu_read_unlock();
}

static void on_switch(void *freezer, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	freezer_switch_to(freezer, next);
}

static void on_attach(void *freezer)
{
	freezer_switch_to(freezer, current);
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct htmtap_freezer *freezer = data;

	rcu_read_lock();
	if (task_tgid(child) == freezer->process ||
	    (freezer->children && thread_find(freezer, parent)))
		thread_add(freezer, child);
	rcu_read_unlock();
}

static const struct htmtap_hook hooks[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_fork", on_fork },
	{},
};

u32 htmtap_freezer_mark(struct htmtap_freezer *freezer, u64 window, enum htmtap_context_cause cause,
			const struct task_struct *task, u32 *switches)
{
	struct freezer_cpu *cpu = this_cpu_ptr(freezer->cpus);
	bool resumes = false;
	struct thread *thread;

	/* No reader sees what follows the stop mark. */
	if (cpu->stopped_window == window)
		return 0;
	if (cause == HTMTAP_CONTEXT_STOP)
		cpu->stopped_window = window;
	rcu_read_lock();
	thread = thread_find(freezer, task);
	if (thread) {
		/* With nothing missing, only the scheduler's mark has a new number: the next. */
		bool begins = cause == HTMTAP_CONTEXT_SCHEDULE;

		resumes = thread->stopped || *switches - thread->switches > begins;
		thread->slice += resumes || begins;
		/* Nothing goes on across an exec that the trace lacks, so that skips a number. */
		thread->slice += resumes && thread->exec_id != task->self_exec_id;
		if (resumes || cause == HTMTAP_CONTEXT_EXEC)
			thread->exec_id = task->self_exec_id;
		thread->switches = *switches;
		thread->stopped = cause == HTMTAP_CONTEXT_STOP;
		*switches = thread->slice;
	}
	rcu_read_unlock();
	return resumes ? HTMTAP_CONTEXT_RESUMES : 0;
}

/* A running thread is interrupted by the new work, so it leaves user mode at once. */
static void freezer_close(struct htmtap_freezer *freezer)
{
	unsigned long flags;
	unsigned int cpu;

	raw_spin_lock_irqsave(&freezer->lock, flags);
	if (!freezer->frozen)
		freezer->frozen_at = ktime_get();
	freezer->frozen = true;
	for_each_cpu(cpu, freezer->busy)
		thread_hold(per_cpu_ptr(freezer->cpus, cpu)->running);
	raw_spin_unlock_irqrestore(&freezer->lock, flags);
}

static void freezer_open(struct htmtap_freezer *freezer)
{
	unsigned long flags;
	unsigned int cpu;

	raw_spin_lock_irqsave(&freezer->lock, flags);
	freezer->frozen = false;
	freezer->thawed_at = ktime_get();
	for_each_cpu(cpu, freezer->busy)
		per_cpu_ptr(freezer->cpus, cpu)->slices++;
	raw_spin_unlock_irqrestore(&freezer->lock, flags);
	wake_up(&freezer->gate);
}

static enum hrtimer_restart freezer_expire(struct hrtimer *timer)
{
	freezer_close(container_of(timer, struct htmtap_freezer, timer));
	return HRTIMER_NORESTART;
}

struct thawing {
	struct htmtap_freezer *freezer;
	struct htmtap_thaw *thaw;
};

static noinline u64 time_loads(u32 count)
{
	static u8 byte;
	u64 start = ktime_get_ns();

	while (count--)
		(void)READ_ONCE(byte);
	return ktime_get_ns() - start;
}

/* The timer is the workload's CPU's own, so no delay elsewhere can make the freeze late. */
static void on_thaw(void *data)
{
	struct thawing *thawing = data;
	struct htmtap_thaw *thaw = thawing->thaw;

	/* The first time warms the caches. */
	for (int i = 0; i < 2 && thaw->loads; i++)
		thaw->loads_ns = time_loads(thaw->loads);
	freezer_open(thawing->freezer);
	hrtimer_start(&thawing->freezer->timer, min_t(u64, thaw->ns, KTIME_MAX),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

int htmtap_freezer_thaw(struct htmtap_freezer *freezer, struct htmtap_thaw *thaw)
{
	struct thawing thawing = { freezer, thaw };

	if (!freezer || !freezer->attached || !READ_ONCE(freezer->frozen))
		return -EBADFD;
	if (thaw->loads > HTMTAP_MAX_LOADS)
		return -EINVAL;
	hrtimer_cancel(&freezer->timer);
	if (thaw->cpu < 0 || smp_call_function_single(thaw->cpu, on_thaw, &thawing, true))
		return smp_call_function_any(cpu_online_mask, on_thaw, &thawing, true);
	return 0;
}

/* The workload is frozen, so no CPU counts meanwhile. */
static int freezer_take_slices(struct htmtap_freezer *freezer, struct htmtap_freeze *freeze)
{
	u32 __user *by_cpu = u64_to_user_ptr(freeze->by_cpu);
	unsigned int cpu;
	int err = 0;

	freeze->slices = 0;
	for_each_possible_cpu(cpu) {
		u32 slices = xchg(&per_cpu_ptr(freezer->cpus, cpu)->slices, 0);

		freeze->slices += slices;
		if (cpu < freeze->cpu_count && put_user(slices, by_cpu + cpu))
			err = -EFAULT;
	}
	return err;
}

int htmtap_freezer_freeze(struct htmtap_freezer *freezer, struct htmtap_freeze *freeze)
{
	ktime_t left;

	if (!freezer || !freezer->attached)
		return -EBADFD;
	if (freeze->reserved || freeze->grace_ns > HTMTAP_MAX_GRACE_NS)
		return -EINVAL;
	hrtimer_cancel(&freezer->timer);
	freezer_close(freezer);
	left = freezer->frozen_at + freeze->grace_ns - ktime_get();
	if (left > 0)
		wait_event_hrtimeout(freezer->idle, cpumask_empty(freezer->busy), left);
	freeze->ran_ns = ktime_get() - freezer->thawed_at;
	return READ_ONCE(freezer->incomplete) ? -ENOMEM : freezer_take_slices(freezer, freeze);
}

/* A new thread is on its process's list before on_fork() runs, so one of the two finds it. */
static int freezer_add_process(struct htmtap_freezer *freezer)
{
	struct task_struct *leader, *task;
	int err = 0;

	rcu_read_lock();
	leader = pid_task(freezer->process, PIDTYPE_TGID);
	if (!leader)
		err = -ESRCH;
	else if (leader->flags & PF_KTHREAD || same_thread_group(leader, current))
		err = -EINVAL;
	else
		for_each_thread(leader, task)
			thread_add(freezer, task);
	rcu_read_unlock();
	on_each_cpu(on_attach, freezer, true);
	return err ?: READ_ONCE(freezer->incomplete) ? -ENOMEM : 0;
}

static struct htmtap_freezer *freezer_new(const struct htmtap_workload *workload)
{
	struct htmtap_freezer *freezer = kvzalloc(sizeof(*freezer), GFP_KERNEL);

	if (!freezer)
		return NULL;
	freezer->cpus = alloc_percpu(struct freezer_cpu);
	if (!freezer->cpus || !zalloc_cpumask_var(&freezer->busy, GFP_KERNEL)) {
		htmtap_freezer_free(freezer);
		return NULL;
	}
	freezer->process = find_get_pid(workload->pid);
	freezer->children = workload->flags & HTMTAP_WORKLOAD_CHILDREN;
	freezer->frozen = true;
	freezer->frozen_at = freezer->thawed_at = ktime_get();
	raw_spin_lock_init(&freezer->lock);
	htmtap_hrtimer_setup(&freezer->timer, freezer_expire, HRTIMER_MODE_REL_PINNED_HARD);
	init_waitqueue_head(&freezer->gate);
	init_waitqueue_head(&freezer->idle);
	init_irq_work(&freezer->deferred, freezer_run_deferred);
	refcount_set(&freezer->works, 1);
	init_completion(&freezer->works_done);
	return freezer;
}

struct htmtap_freezer *htmtap_freezer_attach(const struct htmtap_workload *workload)
{
	struct htmtap_freezer *freezer;
	int err;

	if (workload->flags & ~HTMTAP_WORKLOAD_CHILDREN)
		return ERR_PTR(-EINVAL);
	freezer = freezer_new(workload);
	if (!freezer)
		return ERR_PTR(-ENOMEM);
	err = htmtap_hooks_attach(hooks, freezer);
	freezer->attached = !err;
	err = err ?: freezer_add_process(freezer);
	if (!err)
		return freezer;
	htmtap_freezer_detach(freezer);
	htmtap_freezer_free(freezer);
	return ERR_PTR(err);
}

void htmtap_freezer_detach(struct htmtap_freezer *freezer)
{
	struct hlist_node *next;
	struct thread *thread;
	unsigned int bucket;

	if (!freezer || !freezer->attached)
		return;
	freezer->attached = false;
	hrtimer_cancel(&freezer->timer);
	freezer_open(freezer);
	wake_up_all(&freezer->gate);
	htmtap_hooks_detach(hooks, freezer);
	irq_work_sync(&freezer->deferred);

	/* A thread that woke and slept again in one system call still has its work. */
	hash_for_each(freezer->threads, bucket, thread, node)
		if (htmtap_resume_work_cancel(thread->task, &thread->work))
			freezer_put_work(freezer);
	freezer_put_work(freezer);
	wait_for_completion(&freezer->works_done);

	hash_for_each_safe(freezer->threads, bucket, next, thread, node) {
		hash_del_rcu(&thread->node);
		call_rcu(&thread->rcu, thread_free);
	}
	/* thread_free() and thread_wait() must return before the module can be unloaded. */
	rcu_barrier();
	synchronize_rcu_tasks();
}

void htmtap_freezer_free(struct htmtap_freezer *freezer)
{
	if (!freezer)
		return;
	put_pid(freezer->process);
	free_cpumask_var(freezer->busy);
	free_percpu(freezer->cpus);
	kvfree(freezer);
}
