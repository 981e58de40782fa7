/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_FREEZER_H
#define HTMTAP_FREEZER_H

#include <linux/poll.h>
#include <linux/sched.h>

#include "htmtap.h"

struct htmtap_freezer;

/* The requests of abi.h, one at a time. The first returns an ERR_PTR() if it fails. */
struct htmtap_freezer *htmtap_freezer_attach(const struct htmtap_workload *workload);
int htmtap_freezer_thaw(struct htmtap_freezer *freezer, struct htmtap_thaw *thaw);
int htmtap_freezer_freeze(struct htmtap_freezer *freezer, struct htmtap_freeze *freeze);
/* Readable while the workload is frozen. It needs no lock. */
__poll_t htmtap_freezer_poll(struct htmtap_freezer *freezer, struct file *file, poll_table *table);
/* These two take NULL as well. */
void htmtap_freezer_detach(struct htmtap_freezer *freezer);
/* Call this once it is detached, and no more marks are written. */
void htmtap_freezer_free(struct htmtap_freezer *freezer);

/* Whether @task sleeps until the thaw, or is just waking from that. It takes no lock. */
bool htmtap_freezer_holds(struct htmtap_freezer *freezer, const struct task_struct *task);

/*
 * For each mark, with interrupts off. @window tells the windows apart. If @task is frozen, this
 * corrects the number of its time slice, and returns the mark's flags.
 */
u32 htmtap_freezer_mark(struct htmtap_freezer *freezer, u64 window, enum htmtap_context_cause cause,
			const struct task_struct *task, u32 *switches);

#endif
