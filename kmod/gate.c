// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a workload out of user mode between windows, with no signal and no wake-up.
 *
 * While the workload is frozen, each of its threads that is on a CPU, or gets one, is given a task
 * work that waits for the thaw. The kernel runs that on the way to user mode, when the system call
 * has its result and no lock is held. A thread that sleeps on is never touched.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "gate.h"
#include "hooks.h"
#include "resume_work.h"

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

static void freezer_count_down(struct htmtap_freezer *freezer, enum countdown event)
{
	if (freezer->countdown != event)
		return;
	freezer->countdown = COUNTDOWN_NONE;
	freezer_start_timer(freezer, freezer->length);
}

/* The lock orders this against a freeze, which either shows here or finds the work not queued. */
static bool thread_may_pass(struct thread *thread)
{
	struct htmtap_freezer *freezer = thread->freezer;
	bool passes;

	raw_spin_lock_irq(&freezer->lock);
	passes = !freezer->frozen || fatal_signal_pending(current) || current->flags & PF_EXITING;
	thread->queued = !passes;
	freezer_count_down(freezer, COUNTDOWN_AT_GATE);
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

	/* The barrier in set_current_state() pairs with try_to_wake_up(), whose hook reads this. */
	WRITE_ONCE(thread->at_gate, true);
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
	WRITE_ONCE(thread->at_gate, false);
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
	    (freezer->flags & HTMTAP_WORKLOAD_CHILDREN && thread_find(freezer, parent)))
		thread_add(freezer, child);
	rcu_read_unlock();
}

/* The signals of faults, and that of abort() */
#define FAULT_SIGNALS                                                                              \
	(sigmask(SIGSEGV) | sigmask(SIGBUS) | sigmask(SIGILL) | sigmask(SIGFPE) |                  \
	 sigmask(SIGTRAP) | sigmask(SIGSYS) | sigmask(SIGABRT))

static void on_signal(void *data, int number, struct kernel_siginfo *info,
		      struct k_sigaction *action)
{
	struct htmtap_freezer *freezer = data;
	struct thread *thread;
	unsigned long flags;

	if (!(freezer->flags & HTMTAP_WORKLOAD_FAULTS) || !siginmask(number, FAULT_SIGNALS) ||
	    action->sa.sa_handler == SIG_DFL || action->sa.sa_handler == SIG_IGN)
		return;
	rcu_read_lock();
	thread = thread_find(freezer, current);
	if (thread) {
		raw_spin_lock_irqsave(&freezer->lock, flags);
		thread->faulted = true;
		freezer->has_faults = true;
		freezer_count_down(freezer, COUNTDOWN_AT_FAULT);
		raw_spin_unlock_irqrestore(&freezer->lock, flags);
	}
	rcu_read_unlock();
}

static const struct htmtap_hook hooks[] = {
	{ "sched_switch", on_switch },
	{ "signal_deliver", on_signal },
	{ "sched_process_fork", on_fork },
	{},
};

bool htmtap_freezer_holds(struct htmtap_freezer *freezer, const struct task_struct *task)
{
	struct thread *thread;
	bool held;

	rcu_read_lock();
	thread = thread_find(freezer, task);
	held = thread && READ_ONCE(thread->at_gate);
	rcu_read_unlock();
	return held;
}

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
void htmtap_gate_close(struct htmtap_freezer *freezer)
{
	unsigned long flags;
	unsigned int cpu;

	raw_spin_lock_irqsave(&freezer->lock, flags);
	if (!freezer->frozen) {
		freezer->frozen_at = ktime_get();
		freezer->running = cpumask_weight(freezer->busy);
	}
	WRITE_ONCE(freezer->frozen, true);
	freezer->countdown = COUNTDOWN_NONE;
	for_each_cpu(cpu, freezer->busy)
		thread_hold(per_cpu_ptr(freezer->cpus, cpu)->running);
	raw_spin_unlock_irqrestore(&freezer->lock, flags);
}

int htmtap_gate_attach(struct htmtap_freezer *freezer)
{
	init_irq_work(&freezer->deferred, freezer_run_deferred);
	refcount_set(&freezer->works, 1);
	init_completion(&freezer->works_done);
	return htmtap_hooks_attach(hooks, freezer);
}

/* A new thread is on its process's list before on_fork() runs, so one of the two finds it. */
int htmtap_gate_add_process(struct htmtap_freezer *freezer)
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

void htmtap_gate_detach(struct htmtap_freezer *freezer)
{
	struct hlist_node *next;
	struct thread *thread;
	unsigned int bucket;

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
