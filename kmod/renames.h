/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_RENAMES_H
#define HTMTAP_RENAMES_H

#include <linux/sched.h>

#define HTMTAP_RENAME_BITS 10

/* The names that tasks are giving themselves. All zeros is an empty table. */
struct htmtap_renames {
	struct htmtap_rename {
		const struct task_struct *task; /* or NULL */
		char comm[TASK_COMM_LEN];
	} slots[BIT(HTMTAP_RENAME_BITS)];
};

/* The current task is about to store @comm as its name. Interrupts must be off. */
void htmtap_rename_begin(struct htmtap_renames *renames, const char *comm);
/* @task has stored its name, or another task is giving it a newer one. */
void htmtap_rename_end(struct htmtap_renames *renames, const struct task_struct *task);
/* Copies the name of @task, which is on this CPU, to TASK_COMM_LEN bytes. Interrupts must be off.
 */
void htmtap_rename_get_comm(struct htmtap_renames *renames, const struct task_struct *task,
			    void *comm);

#endif
