// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel cannot wait at a probe, and a busy core would overwrite the call before the reader has
 * stopped the window. So a real-time thread idles the CPU that fired, as idle injection does.
 */
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/slab.h>

#include "idler.h"

/* The reader may need this very CPU, so the idling has an end. */
#define STEP_NS (20 * NSEC_PER_MSEC)
#define MAX_STEPS 50

struct idler {
	struct list_head node;
	struct htmtap_trigger *trigger;
	struct task_struct *thread;
	unsigned int cpu;
	u32 window; /* the last that it has idled for */
};

static bool idler_is_needed(const struct idler *idler)
{
	return htmtap_trigger_phase(idler->trigger) == HTMTAP_TRIGGER_STOPPING &&
	       READ_ONCE(idler->trigger->changed_on) == idler->cpu;
}

static bool idler_is_due(const struct idler *idler)
{
	return idler_is_needed(idler) && READ_ONCE(idler->trigger->window) != idler->window;
}

static int idler_run(void *data)
{
	struct idler *idler = data;

	for (;;) {
		wait_event_idle(idler->trigger->wait, idler_is_due(idler) || kthread_should_stop());
		if (kthread_should_stop())
			return 0;
		idler->window = READ_ONCE(idler->trigger->window);
		/* A thread whose CPU has gone offline is no longer bound to it. */
		for (int i = 0; i < MAX_STEPS && idler_is_needed(idler); i++)
			if (current->nr_cpus_allowed == 1)
				play_idle_precise(STEP_NS, U64_MAX);
	}
}

static int idler_start(struct list_head *idlers, struct htmtap_trigger *trigger, unsigned int cpu)
{
	struct idler *idler = kmalloc(sizeof(*idler), GFP_KERNEL);
	struct task_struct *thread;

	if (!idler)
		return -ENOMEM;
	thread = kthread_create(idler_run, idler, "htmtap_idle/%u", cpu);
	if (IS_ERR(thread)) {
		kfree(idler);
		return PTR_ERR(thread);
	}
	*idler = (struct idler){ .trigger = trigger, .thread = thread, .cpu = cpu };
	list_add(&idler->node, idlers);
	kthread_bind(thread, cpu);
	sched_set_fifo(thread);
	wake_up_process(thread);
	return 0;
}

int htmtap_idlers_start(struct list_head *idlers, struct htmtap_trigger *trigger)
{
	unsigned int cpu;
	int err = 0;

	if (!list_empty(idlers))
		return 0;
	for_each_cpu(cpu, trigger->cpus)
		err = err ?: idler_start(idlers, trigger, cpu);
	return err;
}

void htmtap_idlers_stop(struct list_head *idlers)
{
	struct idler *idler, *next;

	list_for_each_entry_safe(idler, next, idlers, node) {
		kthread_stop(idler->thread);
		list_del(&idler->node);
		kfree(idler);
	}
}
