/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_MAP_WATCH_H
#define HTMTAP_MAP_WATCH_H

#include <linux/completion.h>
#include <linux/cpumask.h>
#include <linux/mutex.h>

#include "memmap.h"

/* Keeps reading the map while a long window runs. All zeros is one that has not begun. */
struct htmtap_map_watch {
	struct task_struct *thread;
	struct htmtap_hcall_context hv; /* the thread's */
	struct completion running;
	u32 lp;

	struct mutex lock; /* over the rest; never held through a hypervisor call */
	u64 opened_ns;	   /* 0 between windows */
	struct htmtap_snapshot latest;
	struct htmtap_map earlier; /* what all other snapshots of this window agree on */
	bool has_earlier;
	int error;
};

/* Before the hardware starts. The thread runs on @cpus. */
int htmtap_map_watch_open(struct htmtap_map_watch *watch, u32 lp, const struct cpumask *cpus);
/* Does nothing unless it is open. */
void htmtap_map_watch_close(struct htmtap_map_watch *watch);

/* These follow htmtap_map_watch_close(). Whether any snapshot differed from @before */
bool htmtap_map_watch_saw_change(const struct htmtap_map_watch *watch,
				 const struct htmtap_snapshot *before);
/* Makes all in @map unstable that some snapshot translated otherwise. */
int htmtap_map_watch_apply(const struct htmtap_map_watch *watch, struct htmtap_map *map,
			   struct htmtap_hcall_context *hv);

void htmtap_map_watch_destroy(struct htmtap_map_watch *watch);

#endif
