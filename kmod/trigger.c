// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decides, from what the probes report, when a window starts and stops.
 *
 *	IDLE --> WAITING --> STARTING --> OPEN --> CLOSING --> STOPPING --> IDLE
 *	    ARM          hit         START     return      return       STOP
 *
 * A window that wraps is open before any hit, and the first call that returns slowly enough stops
 * it. Any other admits calls until one returns, and stops when all of those have.
 */
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "trigger.h"

/* How long a thread waits for the reader, besides the time that a busy hypervisor may take */
#define HOLD_MS 5000

static DEFINE_PER_CPU(bool, trigger_locked);

bool htmtap_trigger_is_locked_here(void)
{
	return this_cpu_read(trigger_locked);
}

static unsigned long trigger_lock(struct htmtap_trigger *trigger) __acquires(&trigger->lock)
{
	unsigned long flags;

	local_irq_save(flags);
	this_cpu_write(trigger_locked, true);
	/* A call's dump begins shortly before its first mark, which must not wait for the lock. */
	if (!raw_spin_trylock(&trigger->lock)) {
		if (trigger->wraps)
			htmtap_marker_note(trigger->marker, HTMTAP_CONTEXT_TICK);
		raw_spin_lock(&trigger->lock);
	}
	return flags;
}

static void trigger_unlock(struct htmtap_trigger *trigger, unsigned long flags)
	__releases(&trigger->lock)
{
	raw_spin_unlock(&trigger->lock);
	this_cpu_write(trigger_locked, false);
	local_irq_restore(flags);
}

static void trigger_wake(struct irq_work *waker)
{
	wake_up_all(&container_of(waker, struct htmtap_trigger, waker)->wait);
}

/* A kprobe may run under the scheduler's locks, so the wake-up is put off. */
static void trigger_set_phase(struct htmtap_trigger *trigger, enum htmtap_trigger_phase phase)
{
	WRITE_ONCE(trigger->changed_on, smp_processor_id());
	/* Pairs with htmtap_trigger_phase(), whose callers hold no lock. */
	smp_store_release(&trigger->state.phase, phase);
	WRITE_ONCE(trigger->changed, true);
	irq_work_queue(&trigger->waker);
}

/* Keeps the current thread at its probe until the reader has ended @phase. */
static void trigger_hold(struct htmtap_trigger *trigger, enum htmtap_trigger_phase phase)
{
	if (READ_ONCE(trigger->abandoned) ||
	    wait_event_killable_timeout(trigger->wait, htmtap_trigger_phase(trigger) != phase,
					msecs_to_jiffies(HOLD_MS + htmtap_busy_timeout_ms())))
		return;
	WRITE_ONCE(trigger->abandoned, true);
}

static bool task_descends(struct task_struct *task, const struct pid *ancestor)
{
	for (; task->pid; task = rcu_dereference(task->real_parent))
		if (task_tgid(task) == ancestor)
			return true;
	return false;
}

bool htmtap_trigger_watches(const struct htmtap_trigger *trigger, struct task_struct *task)
{
	bool watched;

	if (!trigger->workload)
		return task->tgid != trigger->reader;
	if (!(trigger->aim.flags & HTMTAP_AIM_CHILDREN))
		return task_tgid(task) == trigger->workload;
	rcu_read_lock();
	watched = task_descends(task, trigger->workload);
	rcu_read_unlock();
	return watched;
}

static bool trigger_traces_here(const struct htmtap_trigger *trigger)
{
	return cpumask_test_cpu(smp_processor_id(), trigger->cpus);
}

static bool call_is_traced(const struct htmtap_trigger *trigger, const struct htmtap_call *call)
{
	return call->window == trigger->window && trigger->state.phase >= HTMTAP_TRIGGER_OPEN;
}

static void trigger_fire(struct htmtap_trigger *trigger, u32 role, bool captured)
{
	if (!trigger->counting)
		return;
	trigger->state.reached |= role;
	trigger->state.fired++;
	trigger->state.missed += !captured;
	trigger->state.wanted |= captured;
}

static void call_end(struct htmtap_trigger *trigger, struct htmtap_call *call)
{
	bool closes = !trigger->wraps && call_is_traced(trigger, call);

	htmtap_calls_remove(&trigger->calls, call);
	if (closes)
		trigger_set_phase(trigger, htmtap_calls_oldest(&trigger->calls, trigger->window)
						   ? HTMTAP_TRIGGER_CLOSING
						   : HTMTAP_TRIGGER_STOPPING);
}

/* Only a return stops a window that wraps, so without one the call is in none. */
static void trigger_count_lost(struct htmtap_trigger *trigger, unsigned int calls)
{
	if (trigger->aim.slower_than_ns) {
		trigger->state.untimed += calls;
	} else if (trigger->wraps) {
		trigger->state.fired += calls;
		trigger->state.missed += calls;
	}
}

static void call_abandon(struct htmtap_trigger *trigger, struct htmtap_call *call)
{
	trigger_count_lost(trigger, call->counted && trigger->counting);
	call_end(trigger, call);
}

/*
 * Waking the thread that has started a window takes many times as long as a short call. So a dump
 * begins after the last mark before the first call, and this writes one.
 */
static void trigger_begin_dump(struct htmtap_trigger *trigger)
{
	if (trigger->wraps || trigger->since_ns || trigger->state.phase != HTMTAP_TRIGGER_OPEN)
		return;
	htmtap_marker_note(trigger->marker, HTMTAP_CONTEXT_TICK);
	trigger->since_ns = ktime_get_mono_fast_ns();
}

/* Calls that never return would fill the table, so the oldest makes room. */
static void call_begin(struct htmtap_trigger *trigger, struct htmtap_call call)
{
	if (trigger->calls.count == HTMTAP_MAX_CALLS)
		call_abandon(trigger, htmtap_calls_oldest(&trigger->calls, HTMTAP_ANY_WINDOW));
	call.window = trigger->state.phase == HTMTAP_TRIGGER_OPEN ? trigger->window : 0;
	call.counted = trigger->counting;
	call.entered_ns = ktime_get_mono_fast_ns();
	htmtap_calls_add(&trigger->calls, &call);
	trigger->state.calls += call.counted;
	if (!trigger->wraps)
		trigger_fire(trigger, HTMTAP_PROBE_CALL, call.window);
	trigger_begin_dump(trigger);
	if (call.window)
		htmtap_marker_note(trigger->marker, HTMTAP_CONTEXT_CALL);
}

static void call_return(struct htmtap_trigger *trigger, const struct htmtap_call *call, u64 now_ns)
{
	u64 took_ns = now_ns - call->entered_ns;
	bool traced = call_is_traced(trigger, call);

	if (trigger->counting)
		trigger->state.slowest_ns = max(trigger->state.slowest_ns, took_ns);
	if (trigger->wraps) {
		if (took_ns < trigger->aim.slower_than_ns)
			return;
		traced &= trigger->state.phase == HTMTAP_TRIGGER_OPEN;
		trigger_fire(trigger, HTMTAP_PROBE_CALL, traced);
	}
	if (!traced)
		return;
	htmtap_marker_note(trigger->marker, HTMTAP_CONTEXT_RETURN);
	if (trigger->wraps) {
		trigger->since_ns = call->hit_ns;
		trigger_set_phase(trigger, HTMTAP_TRIGGER_STOPPING);
	}
}

/* What this CPU runs after the window's last call is not wanted, so a stop mark ends its dump. */
static void trigger_end_dump(struct htmtap_trigger *trigger)
{
	if (!trigger->wraps && trigger->state.phase == HTMTAP_TRIGGER_STOPPING)
		htmtap_marker_note(trigger->marker, HTMTAP_CONTEXT_STOP);
}

bool htmtap_trigger_return(struct htmtap_trigger *trigger, const struct htmtap_frame *frame)
{
	u64 now_ns = ktime_get_mono_fast_ns();
	unsigned long flags = trigger_lock(trigger);
	struct htmtap_call *call = htmtap_calls_find(&trigger->calls, frame);
	bool returns = call && (!frame->link || frame->link == call->frame.link);

	if (returns && call->counted)
		call_return(trigger, call, now_ns);
	if (returns) {
		bool traced = call_is_traced(trigger, call);

		call_end(trigger, call);
		if (traced)
			trigger_end_dump(trigger);
	}
	trigger_unlock(trigger, flags);
	return returns;
}

void htmtap_trigger_await_stop(struct htmtap_trigger *trigger)
{
	trigger_hold(trigger, HTMTAP_TRIGGER_STOPPING);
}

bool htmtap_trigger_nearest(struct htmtap_trigger *trigger, const struct htmtap_frame *frame,
			    enum htmtap_direction direction, struct htmtap_call *call)
{
	unsigned long flags = trigger_lock(trigger);
	const struct htmtap_call *nearest = htmtap_calls_nearest(&trigger->calls, frame, direction);

	if (nearest)
		*call = *nearest;
	trigger_unlock(trigger, flags);
	return nearest;
}

void htmtap_trigger_abandon(struct htmtap_trigger *trigger, const struct htmtap_frame *frame)
{
	unsigned long flags = trigger_lock(trigger);
	struct htmtap_call *call = htmtap_calls_find(&trigger->calls, frame);

	if (call)
		call_abandon(trigger, call);
	trigger_unlock(trigger, flags);
}

void htmtap_trigger_count_lost(struct htmtap_trigger *trigger, unsigned int calls)
{
	unsigned long flags = trigger_lock(trigger);

	trigger->state.calls += calls;
	trigger_count_lost(trigger, calls);
	trigger_unlock(trigger, flags);
}

static bool trigger_awaits_from(const struct htmtap_trigger *trigger)
{
	return trigger->roles & ~trigger->state.reached & HTMTAP_PROBE_FROM;
}

/* Returns whether it has waited for a window to start. */
static bool trigger_start(struct htmtap_trigger *trigger, const struct htmtap_hit *hit)
{
	u32 phase = htmtap_trigger_phase(trigger);
	unsigned long flags;
	bool starts;

	if ((phase != HTMTAP_TRIGGER_WAITING && phase != HTMTAP_TRIGGER_STARTING) ||
	    !hit->may_sleep)
		return false;
	flags = trigger_lock(trigger);
	starts = hit->flags & (HTMTAP_PROBE_CALL | HTMTAP_PROBE_FROM) &&
		 trigger_traces_here(trigger);
	if (starts && trigger->state.phase == HTMTAP_TRIGGER_WAITING)
		trigger_set_phase(trigger, HTMTAP_TRIGGER_STARTING);
	trigger_unlock(trigger, flags);
	if (starts)
		trigger_hold(trigger, HTMTAP_TRIGGER_STARTING);
	return starts;
}

void htmtap_trigger_approach(struct htmtap_trigger *trigger, const struct htmtap_hit *hit)
{
	bool started = trigger_start(trigger, hit);
	unsigned long flags = trigger_lock(trigger);

	if (hit->flags & HTMTAP_PROBE_CALL)
		trigger_begin_dump(trigger);
	trigger_unlock(trigger, flags);
	if (started)
		htmtap_marker_note(trigger->marker, HTMTAP_CONTEXT_CALL);
}

static void trigger_pass_landmark(struct htmtap_trigger *trigger, const struct htmtap_hit *hit)
{
	if (trigger->state.phase != HTMTAP_TRIGGER_OPEN)
		return;
	if (hit->flags & HTMTAP_PROBE_FROM && trigger_awaits_from(trigger)) {
		trigger_fire(trigger, HTMTAP_PROBE_FROM, true);
		trigger->since_ns = hit->call.hit_ns;
		htmtap_marker_note(trigger->marker, HTMTAP_CONTEXT_CALL);
		if (!(trigger->roles & HTMTAP_PROBE_UNTIL))
			trigger_set_phase(trigger, HTMTAP_TRIGGER_CLOSING);
	} else if (hit->flags & HTMTAP_PROBE_UNTIL && !trigger_awaits_from(trigger)) {
		trigger_fire(trigger, HTMTAP_PROBE_UNTIL, true);
		trigger_set_phase(trigger, HTMTAP_TRIGGER_STOPPING);
	}
}

static bool trigger_pass_entry(struct htmtap_trigger *trigger, const struct htmtap_hit *hit)
{
	if (!trigger_traces_here(trigger)) {
		trigger->state.elsewhere += trigger->counting;
		return false;
	}
	trigger_pass_landmark(trigger, hit);
	if (!(hit->flags & HTMTAP_PROBE_CALL))
		return false;
	call_begin(trigger, hit->call);
	return true;
}

bool htmtap_trigger_enter(struct htmtap_trigger *trigger, const struct htmtap_hit *hit)
{
	unsigned long flags;
	bool begun;

	trigger_start(trigger, hit);
	flags = trigger_lock(trigger);
	begun = trigger_pass_entry(trigger, hit);
	trigger_unlock(trigger, flags);
	return begun;
}

void htmtap_trigger_add_roles(struct htmtap_trigger *trigger, u32 roles)
{
	unsigned long flags = trigger_lock(trigger);

	trigger->roles |= roles;
	trigger_unlock(trigger, flags);
}

void htmtap_trigger_arm(struct htmtap_trigger *trigger)
{
	unsigned long flags = trigger_lock(trigger);

	trigger->counting = true;
	WRITE_ONCE(trigger->window, trigger->window + 1);
	trigger->since_ns = 0;
	trigger->state.wanted = false;
	trigger_set_phase(trigger, trigger->running ? HTMTAP_TRIGGER_OPEN : HTMTAP_TRIGGER_WAITING);
	trigger_unlock(trigger, flags);
}

void htmtap_trigger_disarm(struct htmtap_trigger *trigger)
{
	unsigned long flags = trigger_lock(trigger);

	trigger_count_lost(trigger, trigger->counting ? htmtap_calls_counted(&trigger->calls) : 0);
	trigger->counting = false;
	trigger_set_phase(trigger, HTMTAP_TRIGGER_IDLE);
	trigger_unlock(trigger, flags);
}

void htmtap_trigger_started(struct htmtap_trigger *trigger)
{
	unsigned long flags = trigger_lock(trigger);

	trigger->running = true;
	WRITE_ONCE(trigger->abandoned, false);
	if (trigger->state.phase != HTMTAP_TRIGGER_IDLE)
		trigger_set_phase(trigger, HTMTAP_TRIGGER_OPEN);
	trigger_unlock(trigger, flags);
}

/* A window that no return has stopped is wanted for a call that has been slow enough so far. */
static void trigger_take_unfinished(struct htmtap_trigger *trigger)
{
	struct htmtap_call *call = htmtap_calls_oldest(&trigger->calls, trigger->window);

	if (!call || ktime_get_mono_fast_ns() - call->entered_ns < trigger->aim.slower_than_ns)
		return;
	trigger_fire(trigger, HTMTAP_PROBE_CALL, true);
	trigger->state.untimed += trigger->counting && trigger->aim.slower_than_ns;
	trigger->since_ns = call->hit_ns;
	call_end(trigger, call);
}

u64 htmtap_trigger_stopped(struct htmtap_trigger *trigger)
{
	unsigned long flags;
	u64 since_ns;

	flags = trigger_lock(trigger);
	if (trigger->wraps && trigger->state.phase == HTMTAP_TRIGGER_OPEN)
		trigger_take_unfinished(trigger);
	since_ns = trigger->wraps || trigger->roles == HTMTAP_PROBE_CALL ? trigger->since_ns : 0;
	trigger->counting &= trigger->window != trigger->aim.windows;
	trigger->running = false;
	WRITE_ONCE(trigger->abandoned, false);
	trigger_set_phase(trigger, HTMTAP_TRIGGER_IDLE);
	trigger_unlock(trigger, flags);
	return since_ns;
}

void htmtap_trigger_state(struct htmtap_trigger *trigger, struct htmtap_triggers *state)
{
	unsigned long flags = trigger_lock(trigger);

	*state = trigger->state;
	state->running = htmtap_calls_counted(&trigger->calls);
	WRITE_ONCE(trigger->changed, false);
	trigger_unlock(trigger, flags);
}

__poll_t htmtap_trigger_poll(struct htmtap_trigger *trigger, struct file *file, poll_table *table)
{
	poll_wait(file, &trigger->wait, table);
	return READ_ONCE(trigger->changed) ? EPOLLIN | EPOLLRDNORM : 0;
}

struct htmtap_trigger *htmtap_trigger_new(const struct htmtap_aim *aim,
					  struct htmtap_marker *marker)
{
	struct htmtap_trigger *trigger;

	if (aim->flags & ~HTMTAP_AIM_CHILDREN || (aim->slower_than_ns && !marker->wraps) ||
	    memchr_inv(aim->reserved, 0, sizeof(aim->reserved)))
		return ERR_PTR(-EINVAL);
	trigger = kvzalloc(sizeof(*trigger), GFP_KERNEL);
	if (!trigger || !zalloc_cpumask_var(&trigger->cpus, GFP_KERNEL)) {
		kvfree(trigger);
		return ERR_PTR(-ENOMEM);
	}
	trigger->aim = *aim;
	trigger->reader = current->tgid;
	trigger->wraps = marker->wraps;
	trigger->marker = marker;
	init_waitqueue_head(&trigger->wait);
	init_irq_work(&trigger->waker, trigger_wake);
	raw_spin_lock_init(&trigger->lock);
	trigger->workload = aim->pid ? find_get_pid(aim->pid) : NULL;
	if (aim->pid && !trigger->workload) {
		htmtap_trigger_free(trigger);
		return ERR_PTR(-ESRCH);
	}
	return trigger;
}

void htmtap_trigger_free(struct htmtap_trigger *trigger)
{
	if (!trigger)
		return;
	irq_work_sync(&trigger->waker);
	put_pid(trigger->workload);
	free_cpumask_var(trigger->cpus);
	kvfree(trigger);
}
