// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tracepoint task_rename fires before the kernel stores the name. An interrupt or a preemption
 * in between finds the old name in task->comm, or half of each. So the new name is kept here until
 * task->comm has it.
 *
 * A slot's name is read and written only on the CPU where its task is, so it needs no lock. Of two
 * tasks that hash to one slot, the later goes without.
 */
#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/string.h>

#include "renames.h"

static struct htmtap_rename *slot_of(struct htmtap_renames *renames, const struct task_struct *task)
{
	return &renames->slots[hash_ptr(task, HTMTAP_RENAME_BITS)];
}

void htmtap_rename_begin(struct htmtap_renames *renames, const char *comm)
{
	struct htmtap_rename *slot = slot_of(renames, current);
	/* Pairs with htmtap_rename_end(), so that the last holder has finished with the name. */
	const struct task_struct *holder = cmpxchg_acquire(&slot->task, NULL, current);

	if (!holder || holder == current)
		strscpy_pad(slot->comm, comm, sizeof(slot->comm));
}

void htmtap_rename_end(struct htmtap_renames *renames, const struct task_struct *task)
{
	struct htmtap_rename *slot = slot_of(renames, task);

	if (READ_ONCE(slot->task) == task)
		/* Pairs with htmtap_rename_begin(). */
		cmpxchg_release(&slot->task, task, NULL);
}

void htmtap_rename_get_comm(struct htmtap_renames *renames, const struct task_struct *task,
			    void *comm)
{
	const struct htmtap_rename *slot = slot_of(renames, task);
	bool renaming = READ_ONCE(slot->task) == task;

	memcpy(comm, renaming ? slot->comm : task->comm, TASK_COMM_LEN);
	if (renaming && !strncmp(comm, task->comm, TASK_COMM_LEN))
		htmtap_rename_end(renames, task);
}
