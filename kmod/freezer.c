// SPDX-License-Identifier: GPL-2.0-or-later
/* The freezer's requests, and the timer that ends a thaw. gate.c holds the threads. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "gate.h"

/* A time that is shorter than a wake-up would let no thread run, so it starts at the gate. */
static void freezer_set_countdown(struct htmtap_freezer *freezer, const struct htmtap_thaw *thaw)
{
	freezer->length = min_t(u64, thaw->ns, KTIME_MAX);
	if (thaw->flags & HTMTAP_THAW_FROM_FAULT && !freezer->has_faults) {
		freezer->countdown = COUNTDOWN_AT_FAULT;
	} else if (thaw->wake_ns && cpumask_empty(freezer->busy) &&
		   wq_has_sleeper(&freezer->gate)) {
		freezer->countdown = COUNTDOWN_AT_GATE;
		freezer_start_timer(freezer,
				    min_t(u64, size_add(thaw->wake_ns, thaw->ns), KTIME_MAX));
	} else {
		freezer_start_timer(freezer, freezer->length);
	}
}

/* With @thaw NULL, the workload stays thawed. */
static void freezer_open(struct htmtap_freezer *freezer, const struct htmtap_thaw *thaw)
{
	unsigned long flags;
	unsigned int cpu;

	raw_spin_lock_irqsave(&freezer->lock, flags);
	WRITE_ONCE(freezer->frozen, false);
	freezer->thawed_at = ktime_get();
	for_each_cpu(cpu, freezer->busy)
		per_cpu_ptr(freezer->cpus, cpu)->slices++;
	if (thaw)
		freezer_set_countdown(freezer, thaw);
	raw_spin_unlock_irqrestore(&freezer->lock, flags);
	wake_up(&freezer->gate);
}

static void freezer_stop_timer(struct htmtap_freezer *freezer)
{
	raw_spin_lock_irq(&freezer->lock);
	freezer->countdown = COUNTDOWN_NONE;
	raw_spin_unlock_irq(&freezer->lock);
	hrtimer_cancel(&freezer->timer);
}

static enum hrtimer_restart freezer_expire(struct hrtimer *timer)
{
	struct htmtap_freezer *freezer = container_of(timer, struct htmtap_freezer, timer);

	htmtap_gate_close(freezer);
	irq_work_queue(&freezer->deferred);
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

static void on_thaw(void *data)
{
	struct thawing *thawing = data;
	struct htmtap_thaw *thaw = thawing->thaw;

	/* The first time warms the caches, and the hypervisor may take the core during another. */
	thaw->loads_ns = thaw->loads ? U64_MAX : 0;
	for (int i = 0; i < 3 && thaw->loads; i++)
		thaw->loads_ns = min(thaw->loads_ns, time_loads(thaw->loads));
	freezer_open(thawing->freezer, thaw);
}

int htmtap_freezer_thaw(struct htmtap_freezer *freezer, struct htmtap_thaw *thaw)
{
	struct thawing thawing = { freezer, thaw };

	if (!freezer || !freezer->attached)
		return -EBADFD;
	if (thaw->loads > HTMTAP_MAX_LOADS || thaw->flags & ~HTMTAP_THAW_FROM_FAULT ||
	    thaw->reserved)
		return -EINVAL;
	freezer_stop_timer(freezer);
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

/* Returns the id of a thread that has faulted, and clears its note; or 0. */
static pid_t freezer_next_fault(struct htmtap_freezer *freezer)
{
	struct thread *thread;
	unsigned int bucket;
	pid_t tid = 0;

	raw_spin_lock_irq(&freezer->lock);
	for (bucket = 0; freezer->has_faults && !tid && bucket < HASH_SIZE(freezer->threads);
	     bucket++) {
		hlist_for_each_entry(thread, &freezer->threads[bucket], node)
		{
			if (tid || !thread->faulted)
				continue;
			thread->faulted = false;
			tid = task_pid_vnr(thread->task);
		}
	}
	freezer->has_faults = tid;
	raw_spin_unlock_irq(&freezer->lock);
	return tid;
}

static int freezer_take_faults(struct htmtap_freezer *freezer, struct htmtap_freeze *freeze)
{
	s32 __user *tids = u64_to_user_ptr(freeze->faulted);
	u32 room = freeze->tid_count;
	pid_t tid;

	freeze->tid_count = 0;
	while (freeze->tid_count < room && (tid = freezer_next_fault(freezer))) {
		if (put_user(tid, tids + freeze->tid_count))
			return -EFAULT;
		freeze->tid_count++;
	}
	return 0;
}

int htmtap_freezer_freeze(struct htmtap_freezer *freezer, struct htmtap_freeze *freeze)
{
	ktime_t left;

	if (!freezer || !freezer->attached)
		return -EBADFD;
	if (freeze->reserved || freeze->grace_ns > HTMTAP_MAX_GRACE_NS)
		return -EINVAL;
	freezer_stop_timer(freezer);
	htmtap_gate_close(freezer);
	left = freezer->frozen_at + freeze->grace_ns - ktime_get();
	if (left > 0)
		wait_event_hrtimeout(freezer->idle, cpumask_empty(freezer->busy), left);
	freeze->running = freezer->running;
	freeze->ran_ns = ktime_get() - freezer->thawed_at;
	if (READ_ONCE(freezer->incomplete))
		return -ENOMEM;
	return freezer_take_slices(freezer, freeze) ?: freezer_take_faults(freezer, freeze);
}

__poll_t htmtap_freezer_poll(struct htmtap_freezer *freezer, struct file *file, poll_table *table)
{
	poll_wait(file, &freezer->idle, table);
	return READ_ONCE(freezer->frozen) ? EPOLLIN | EPOLLRDNORM : 0;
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
	freezer->flags = workload->flags;
	freezer->frozen = !(workload->flags & HTMTAP_WORKLOAD_FAULTS);
	freezer->frozen_at = freezer->thawed_at = ktime_get();
	raw_spin_lock_init(&freezer->lock);
	htmtap_hrtimer_setup(&freezer->timer, freezer_expire, HRTIMER_MODE_REL_PINNED_HARD);
	init_waitqueue_head(&freezer->gate);
	init_waitqueue_head(&freezer->idle);
	return freezer;
}

struct htmtap_freezer *htmtap_freezer_attach(const struct htmtap_workload *workload)
{
	struct htmtap_freezer *freezer;
	int err;

	if (workload->flags & ~(HTMTAP_WORKLOAD_CHILDREN | HTMTAP_WORKLOAD_FAULTS))
		return ERR_PTR(-EINVAL);
	freezer = freezer_new(workload);
	if (!freezer)
		return ERR_PTR(-ENOMEM);
	err = htmtap_gate_attach(freezer);
	freezer->attached = !err;
	err = err ?: htmtap_gate_add_process(freezer);
	if (!err)
		return freezer;
	htmtap_freezer_detach(freezer);
	htmtap_freezer_free(freezer);
	return ERR_PTR(err);
}

void htmtap_freezer_detach(struct htmtap_freezer *freezer)
{
	if (!freezer || !freezer->attached)
		return;
	freezer->attached = false;
	freezer_stop_timer(freezer);
	freezer_open(freezer, NULL);
	htmtap_gate_detach(freezer);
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
