// SPDX-License-Identifier: GPL-2.0-or-later
/* Triggers on the kernel's functions. Their handlers cannot wait, so the window runs already. */
#include <linux/kprobes.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "kernel_probes.h"

#include <htmtap/probe.h>

struct kernel_probe {
	struct list_head node;
	struct kretprobe kretprobe;
	struct htmtap_trigger *trigger;
	u32 flags;
	char name[HTMTAP_PROBE_NAME];
};

/* NULL once the probe is being removed, and where it must do nothing */
static struct kernel_probe *probe_of(struct kretprobe_instance *instance)
{
	struct kretprobe *kretprobe = get_kretprobe(instance);

	if (!kretprobe || htmtap_trigger_is_locked_here())
		return NULL;
	return container_of(kretprobe, struct kernel_probe, kretprobe);
}

/* Interrupts have stacks of their own, so a task has one frame here, whatever its stack pointer. */
static struct htmtap_frame kernel_frame(void)
{
	return (struct htmtap_frame){ .tgid = current->tgid,
				      .stack = (unsigned long)current,
				      .sp = current->pid };
}

/* Only the outermost call gets a return probe: for that, this returns 0. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kernel_probe *probe = probe_of(instance);
	struct htmtap_hit hit = { { kernel_frame() } };
	struct htmtap_call outer;

	if (!probe || !htmtap_trigger_watches(probe->trigger, current))
		return 1;
	hit.flags = probe->flags;
	hit.call.hit_ns = ktime_get_mono_fast_ns();
	if (htmtap_trigger_nearest(probe->trigger, &hit.call.frame, HTMTAP_OUTWARDS, &outer) &&
	    outer.frame.sp == hit.call.frame.sp)
		return 1;
	return !htmtap_trigger_enter(probe->trigger, &hit);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kernel_probe *probe = probe_of(instance);
	struct htmtap_frame frame = kernel_frame();

	if (probe)
		htmtap_trigger_return(probe->trigger, &frame);
	return 0;
}

/*
 * A probe at ftrace's nop displaces nothing. Any other is a breakpoint, and its instruction is
 * known only once the probe is registered, so it is enabled after that.
 */
static int probe_register(struct kretprobe *kretprobe)
{
	struct kprobe *kprobe = &kretprobe->kp;
	int err;

	kprobe->flags = KPROBE_FLAG_DISABLED;
	err = register_kretprobe(kretprobe);
	if (err)
		return err;
	err = kprobe_ftrace(kprobe) || htmtap_probe_is_safe(kprobe->opcode)
		      ? enable_kretprobe(kretprobe)
		      : -EILSEQ;
	if (err)
		unregister_kretprobe(kretprobe);
	return err;
}

int htmtap_kernel_probes_add(struct list_head *probes, struct htmtap_trigger *trigger,
			     const struct htmtap_probe *request)
{
	struct kernel_probe *probe = kzalloc(sizeof(*probe), GFP_KERNEL);
	int err;

	if (!probe)
		return -ENOMEM;
	probe->trigger = trigger;
	probe->flags = request->flags;
	probe->kretprobe.kp.symbol_name = probe->name;
	probe->kretprobe.entry_handler = on_entry;
	probe->kretprobe.handler = on_return;
	/* Each CPU needs one more for a hit that turns out to be nested. */
	probe->kretprobe.maxactive = HTMTAP_MAX_CALLS + num_possible_cpus();
	err = strscpy(probe->name, request->name, sizeof(probe->name)) < 0
		      ? -ENAMETOOLONG
		      : probe_register(&probe->kretprobe);
	if (err)
		kfree(probe);
	else
		list_add(&probe->node, probes);
	return err;
}

void htmtap_kernel_probes_remove(struct list_head *probes)
{
	struct kernel_probe *probe, *next;

	list_for_each_entry_safe(probe, next, probes, node) {
		unregister_kretprobe(&probe->kretprobe);
		if (probe->flags & HTMTAP_PROBE_CALL)
			htmtap_trigger_count_lost(probe->trigger, probe->kretprobe.nmissed);
		list_del(&probe->node);
		kfree(probe);
	}
}
