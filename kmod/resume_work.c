// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What task_work_add(TWA_RESUME) and task_work_cancel() would do, which modules cannot call. This
 * is the only file that depends on the rules of task->task_works in kernel/task_work.c:
 *
 *  - Anyone pushes with cmpxchg. The task takes the whole list, and then passes through pi_lock.
 *  - Only a holder of pi_lock walks the list.
 *  - Once PF_EXITING is set, the task closes the list by storing a sentinel in it.
 */
#include <linux/resume_user_mode.h>

#include "resume_work.h"

bool htmtap_resume_work_add(struct task_struct *task, struct callback_head *work)
{
	do {
		/* Pairs with the cmpxchg in task_work_run(): the sentinel implies PF_EXITING. */
		work->next = smp_load_acquire(&task->task_works);
		if (READ_ONCE(task->flags) & PF_EXITING)
			return false;
	} while (cmpxchg(&task->task_works, work->next, work) != work->next);
	set_notify_resume(task);
	return true;
}

/* The pointer to @work in @task's list, or NULL */
static struct callback_head **resume_work_link(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link = &task->task_works, *at;

	while ((at = READ_ONCE(*link)) && at != work)
		link = &at->next;
	return at ? link : NULL;
}

bool htmtap_resume_work_cancel(struct task_struct *task, struct callback_head *work)
{
	struct callback_head **link;
	unsigned long flags;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	do
		link = resume_work_link(task, work);
	while (link && cmpxchg(link, work, work->next) != work);
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return link;
}
