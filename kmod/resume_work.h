/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_RESUME_WORK_H
#define HTMTAP_RESUME_WORK_H

#include <linux/sched.h>

/*
 * Has @task run @work before it next returns to user mode, or as it exits. This does not wake it.
 * Returns false if it is exiting already. Any context may call this.
 */
bool htmtap_resume_work_add(struct task_struct *task, struct callback_head *work);
/* Returns false if @work is not queued, or @task has begun to run it. */
bool htmtap_resume_work_cancel(struct task_struct *task, struct callback_head *work);

#endif
