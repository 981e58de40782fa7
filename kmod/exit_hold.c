// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Holds a process at its exit while it still has its memory, so that /proc can name its addresses.
 *
 * Only ptrace has a stop there, and a tracee is woken by the signals that it ignores. No tracepoint
 * or notifier runs before exit_mm() either. So a kprobe at the entry of do_exit() diverts one
 * thread to a function that waits, and then enters do_exit() again.
 */
#include <linux/anon_inodes.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "exit_hold.h"

struct exit_hold {
	struct kprobe probe;
	struct pid *process;
	refcount_t users; /* the descriptor, and the thread */
	atomic_t taken;	  /* by a thread */
	bool waiting;
	bool released;
	/*
	 * Apart, or else the thread would want the lock that the reader has just been woken to
	 * take. If the hypervisor preempts the reader then, the thread spins over the trace of its
	 * crash.
	 */
	wait_queue_head_t readers;
	wait_queue_head_t thread;
};

static bool ever_held;

static void hold_put(struct exit_hold *hold)
{
	if (!refcount_dec_and_test(&hold->users))
		return;
	put_pid(hold->process);
	kfree(hold);
}

/* do_exit() is not exported. Its probed instruction needs only the argument and the TOC. */
static void __noreturn exit_resume(void *probed, long code, unsigned long toc)
{
	asm volatile("mtctr %0; mr 3,%1; mr 2,%2; mflr 0; bctr"
		     :
		     : "r"(probed), "r"(code), "r"(toc)
		     : "r0", "r3", "ctr", "memory");
	unreachable();
}

static void __noreturn exit_wait(long code, struct exit_hold *hold, unsigned long toc)
{
	void *probed = hold->probe.addr;

	/* wake_up_all() orders this store against the test in hold_poll(). */
	WRITE_ONCE(hold->waiting, true);
	wake_up_all(&hold->readers);
	___wait_event(hold->thread, READ_ONCE(hold->released), (TASK_IDLE | HTMTAP_TASK_FREEZABLE),
		      0, 0, schedule());
	hold_put(hold);
	/* From here on, htmtap_exit_hold_sync() keeps the module's code in place. */
	WRITE_ONCE(ever_held, true);
	module_put(THIS_MODULE);
	exit_resume(probed, code, toc);
}

/* Whether the current thread's exit is that of its process */
static bool exit_ends_process(void)
{
	return READ_ONCE(current->signal->flags) & SIGNAL_GROUP_EXIT ||
	       atomic_read(&current->signal->live) == 1;
}

static int on_exit(struct kprobe *probe, struct pt_regs *regs)
{
	struct exit_hold *hold = container_of(probe, struct exit_hold, probe);

	if (task_tgid(current) != hold->process || !exit_ends_process() ||
	    atomic_xchg(&hold->taken, 1))
		return 0;
	refcount_inc(&hold->users);
	__module_get(THIS_MODULE);
	regs->gpr[4] = (unsigned long)hold;
	regs->gpr[5] = regs->gpr[2];
	/* A function's global entry computes its TOC from r12. */
	regs->gpr[12] = (unsigned long)exit_wait;
	regs_set_return_ip(regs, regs->gpr[12]);
	return 1;
}

/* A kprobe without a post handler may be optimized, and then cannot change the path. */
static void after_exit(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static __poll_t hold_poll(struct file *file, poll_table *table)
{
	struct exit_hold *hold = file->private_data;

	poll_wait(file, &hold->readers, table);
	return READ_ONCE(hold->waiting) ? EPOLLIN | EPOLLRDNORM : 0;
}

static void hold_close(struct exit_hold *hold)
{
	unregister_kprobe(&hold->probe);
	/* wake_up_all() orders this store against the test in exit_wait(). */
	WRITE_ONCE(hold->released, true);
	wake_up_all(&hold->thread);
	hold_put(hold);
}

static int hold_release(struct inode *inode, struct file *file)
{
	hold_close(file->private_data);
	return 0;
}

static const struct file_operations hold_operations = {
	.owner = THIS_MODULE,
	.poll = hold_poll,
	.release = hold_release,
};

int htmtap_exit_hold_open(pid_t pid)
{
	struct exit_hold *hold;
	int result;

	/* Under the first ELF ABI, a function's address is that of a descriptor. */
	if (IS_ENABLED(CONFIG_PPC64_ELF_ABI_V1))
		return -EOPNOTSUPP;
	/* The caller would wait at its exit for its own descriptor to be closed. */
	if (pid == task_tgid_vnr(current))
		return -EINVAL;
	hold = kzalloc(sizeof(*hold), GFP_KERNEL);
	if (!hold)
		return -ENOMEM;
	hold->probe.symbol_name = "do_exit";
	hold->probe.pre_handler = on_exit;
	hold->probe.post_handler = after_exit;
	hold->process = find_get_pid(pid);
	refcount_set(&hold->users, 1);
	init_waitqueue_head(&hold->readers);
	init_waitqueue_head(&hold->thread);
	result = hold->process ? register_kprobe(&hold->probe) : -ESRCH;
	if (result) {
		hold_put(hold);
		return result;
	}
	result = anon_inode_getfd("[htmtap-exit]", &hold_operations, hold, O_RDONLY | O_CLOEXEC);
	if (result < 0)
		hold_close(hold);
	return result;
}

void htmtap_exit_hold_sync(void)
{
	if (READ_ONCE(ever_held))
		synchronize_rcu_tasks();
}
