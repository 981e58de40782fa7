// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes context marks, as include/htmtap/context.h describes them. No call says which CPU a target
 * is, so every CPU writes them.
 *
 * The probes stay attached from a capture's first window to its end, and return at once between
 * windows. Attaching them anew would put an RCU grace period into every gap.
 */
#include <linux/binfmts.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/smp.h>
#include <linux/string.h>
#include <linux/timekeeping.h>

#include "context.h"
#include "freezer.h"
#include "hooks.h"

static u32 module_nonce;
static bool hooks_exist;

/* The loads read the zero page, which no CPU writes, and which is mapped in every context. */
static void mark_spell(const u32 *words)
{
	/* clang-format off */
	asm volatile("addi 11,%[page],24576\n"
		     ".set .Lhtmtap_into,12\n"
		     ".irp word,%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11\n"
		     "rlwimi 11,\\word,0,20,31\n"
		     "lbz .Lhtmtap_into,-24576(11)\n"
		     "rlwimi 11,\\word,20,20,31\n"
		     "lbz 0,-24576(11)\n"
		     "rlwimi 11,\\word,8,24,31\n"
		     "lbz 0,-24576(11)\n"
		     ".set .Lhtmtap_into,0\n"
		     ".endr"
		     :
		     : "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(words[4]),
		       "r"(words[5]), "r"(words[6]), "r"(words[7]), "r"(words[8]), "r"(words[9]),
		       "r"(words[10]), "r"(words[11]), [page] "b"(page_address(ZERO_PAGE(0)))
		     : "r0", "r11", "r12", "memory");
	/* clang-format on */
}

/* Completes @words, and writes them. Interrupts are off, so marks neither nest nor change CPUs. */
static void mark_write_words(const struct htmtap_marker *marker, enum htmtap_context_cause cause,
			     const struct task_struct *task, u32 *words)
{
	u64 now = ktime_get_mono_fast_ns();
	u32 mark_flags = 0;

	if (marker->freezer && cause != HTMTAP_CONTEXT_DISPLACED)
		mark_flags = htmtap_freezer_mark(marker->freezer, marker->nonce.since_ns, cause,
						 task, &words[HTMTAP_CONTEXT_SWITCHES]);
	words[HTMTAP_CONTEXT_MODULE] = marker->nonce.module;
	words[HTMTAP_CONTEXT_WINDOW] = marker->nonce.window;
	words[HTMTAP_CONTEXT_TIME_LOW] = lower_32_bits(now);
	words[HTMTAP_CONTEXT_TIME_HIGH] = upper_32_bits(now);
	words[HTMTAP_CONTEXT_CPU] = cause << 24 | mark_flags << 20 | smp_processor_id();
	mark_spell(words);
}

static void mark_describe(struct htmtap_marker *marker, u32 *words, const struct task_struct *task,
			  u32 switches)
{
	BUILD_BUG_ON(HTMTAP_COMM_SIZE != TASK_COMM_LEN);
	words[HTMTAP_CONTEXT_PID] = task->tgid;
	words[HTMTAP_CONTEXT_TID] = task->pid;
	words[HTMTAP_CONTEXT_SWITCHES] = switches;
	htmtap_rename_get_comm(&marker->renames, task, &words[HTMTAP_CONTEXT_COMM]);
	le32_to_cpu_array(&words[HTMTAP_CONTEXT_COMM], HTMTAP_COMM_SIZE / sizeof(*words));
}

static void mark_write_slice(struct htmtap_marker *marker, enum htmtap_context_cause cause,
			     const struct task_struct *task, u32 switches)
{
	u32 words[HTMTAP_CONTEXT_WORDS];
	unsigned long flags;

	local_irq_save(flags);
	mark_describe(marker, words, task, switches);
	mark_write_words(marker, cause, task, words);
	local_irq_restore(flags);
}

static u32 task_switches(const struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

static void mark_write(struct htmtap_marker *marker, enum htmtap_context_cause cause,
		       const struct task_struct *task)
{
	mark_write_slice(marker, cause, task, task_switches(task));
}

bool htmtap_marker_is_open(const struct htmtap_marker *marker)
{
	/* Pairs with htmtap_marker_start(), so that the nonce is this window's. */
	return smp_load_acquire(&marker->open);
}

static void mark_task(void *marker, enum htmtap_context_cause cause, const struct task_struct *task)
{
	if (htmtap_marker_is_open(marker))
		mark_write(marker, cause, task);
}

void htmtap_marker_note(struct htmtap_marker *marker, enum htmtap_context_cause cause)
{
	mark_task(marker, cause, current);
}

void htmtap_marker_displaced(struct htmtap_marker *marker, const struct htmtap_displaced *displaced)
{
	u32 words[HTMTAP_CONTEXT_WORDS] = {
		[HTMTAP_CONTEXT_TID] = current->pid,
		[HTMTAP_DISPLACED_DATA] = displaced->data,
		[HTMTAP_DISPLACED_NEXT_IP] = displaced->next_ip,
		[HTMTAP_DISPLACED_IP_LOW] = lower_32_bits(displaced->ip),
		[HTMTAP_DISPLACED_IP_HIGH] = upper_32_bits(displaced->ip),
		[HTMTAP_DISPLACED_INSN] = lower_32_bits(displaced->insn),
		[HTMTAP_DISPLACED_PREFIX] = upper_32_bits(displaced->insn),
	};
	unsigned long flags;

	if (!htmtap_marker_is_open(marker))
		return;
	local_irq_save(flags);
	mark_write_words(marker, HTMTAP_CONTEXT_DISPLACED, current, words);
	local_irq_restore(flags);
}

/* Names the task of the records so far, whose own mark may have been overwritten. */
static void mark_outgoing(struct htmtap_marker *marker, const struct task_struct *task,
			  u32 switches)
{
	if (marker->wraps && htmtap_marker_is_open(marker))
		mark_write_slice(marker, HTMTAP_CONTEXT_TICK, task, switches);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct htmtap_marker *marker = data;

	/* Only a preemption can come in the middle of a rename. */
	if (!preempt)
		htmtap_rename_end(&marker->renames, prev);
	/* The scheduler has counted this switch already. */
	mark_outgoing(marker, prev, task_switches(prev) - 1);
	mark_task(marker, HTMTAP_CONTEXT_SCHEDULE, next);
}

static void on_exec(void *marker, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *program)
{
	mark_task(marker, HTMTAP_CONTEXT_EXEC, task);
}

/* A task that another renames shows its new name at its next mark. */
static void on_rename(void *data, struct task_struct *task, const char *comm)
{
	struct htmtap_marker *marker = data;
	unsigned long flags;

	if (task != current) {
		htmtap_rename_end(&marker->renames, task);
		return;
	}
	local_irq_save(flags);
	mark_outgoing(marker, task, task_switches(task));
	htmtap_rename_begin(&marker->renames, comm);
	mark_task(marker, HTMTAP_CONTEXT_RENAME, task);
	local_irq_restore(flags);
}

static void on_tick(void *marker, struct pt_regs *regs)
{
	mark_task(marker, HTMTAP_CONTEXT_TICK, current);
}

/* The freezer's own wake-ups say nothing of the workload, so they get no mark. */
static void on_waking(void *data, struct task_struct *woken)
{
	struct htmtap_marker *marker = data;
	u32 words[HTMTAP_CONTEXT_WORDS], tid = woken->pid;
	unsigned long flags;

	BUILD_BUG_ON(PID_MAX_LIMIT > BIT(HTMTAP_CONTEXT_ID_BITS));
	if (!htmtap_marker_is_open(marker) ||
	    (marker->freezer && htmtap_freezer_holds(marker->freezer, woken)))
		return;
	local_irq_save(flags);
	mark_describe(marker, words, current, task_switches(current));
	words[HTMTAP_CONTEXT_PID] |= tid << HTMTAP_CONTEXT_ID_BITS;
	tid >>= HTMTAP_CONTEXT_SPARE_BITS;
	words[HTMTAP_CONTEXT_TID] |= tid << HTMTAP_CONTEXT_ID_BITS;
	tid >>= HTMTAP_CONTEXT_SPARE_BITS;
	words[HTMTAP_CONTEXT_COMM_LAST] =
		(words[HTMTAP_CONTEXT_COMM_LAST] & GENMASK(23, 0)) | tid << 24;
	mark_write_words(marker, HTMTAP_CONTEXT_WAKE, current, words);
	local_irq_restore(flags);
}

static const struct htmtap_hook hooks[] = {
	{ "sched_switch", on_switch },	      { "sched_waking", on_waking },
	{ "sched_process_exec", on_exec },    { "task_rename", on_rename },
	{ "timer_interrupt_entry", on_tick }, {},
};

void htmtap_context_init(void)
{
	module_nonce = get_random_u32() ?: 1;
	hooks_exist = htmtap_hooks_exist(hooks);
}

bool htmtap_context_available(void)
{
	return hooks_exist;
}

int htmtap_marker_prepare(struct htmtap_marker *marker)
{
	int err;

	marker->nonce = (struct htmtap_nonce){ module_nonce, get_random_u32(), ktime_get_ns() };
	err = marker->attached ? 0 : htmtap_hooks_attach(hooks, marker);
	marker->attached = !err;
	return err;
}

static void on_start(void *marker)
{
	mark_write(marker, HTMTAP_CONTEXT_START, current);
}

static void on_stop(void *marker)
{
	mark_write(marker, HTMTAP_CONTEXT_STOP, current);
}

void htmtap_marker_start(struct htmtap_marker *marker)
{
	if (!marker->attached)
		return;
	/* Pairs with htmtap_marker_is_open(). */
	smp_store_release(&marker->open, true);
	on_each_cpu(on_start, marker, true);
}

/* Switches are marked until every CPU has its stop mark, so the task is right up to there. */
void htmtap_marker_stop(struct htmtap_marker *marker)
{
	if (!marker->open)
		return;
	on_each_cpu(on_stop, marker, true);
	WRITE_ONCE(marker->open, false);
}

void htmtap_marker_destroy(struct htmtap_marker *marker)
{
	if (marker->attached)
		htmtap_hooks_detach(hooks, marker);
}
