/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trigger's instructions in files, and the uprobes that come and go on them. */
#ifndef HTMTAP_UPROBE_SITES_H
#define HTMTAP_UPROBE_SITES_H

#include <linux/hashtable.h>
#include <linux/mutex.h>

#include "displaced.h"
#include "trigger.h"

/* It lasts until htmtap_uprobe_sites_release(). */
struct htmtap_uprobe_site {
	struct hlist_node node;
	struct htmtap_uprobe_sites *sites;
	struct htmtap_code code;
	struct htmtap_placement *placement; /* or NULL */
	int status;			    /* -EINPROGRESS, and then the result of placing it */

	/* These are the handler's. */
	u32 flags;
	const struct htmtap_uprobe_site *local_entry;
	atomic_t waiters;
	atomic_t strays;
	int entries_seen;
};

struct htmtap_uprobe_sites {
	struct htmtap_trigger *trigger;
	/* @watched says whether the trigger watches the current task. */
	void (*handler)(struct htmtap_uprobe_site *site, struct pt_regs *regs, bool watched);
	wait_queue_head_t placed;

	struct mutex lock;		    /* for the rest, and for each site's placement */
	struct workqueue_struct *workqueue; /* NULL before the first placement */
	DECLARE_HASHTABLE(table, 8);
	unsigned int count;
	bool removed;
};

/* The caller sets `trigger` and `handler`. */
void htmtap_uprobe_sites_init(struct htmtap_uprobe_sites *sites);
/* When this returns, no handler runs. */
void htmtap_uprobe_sites_remove(struct htmtap_uprobe_sites *sites);
void htmtap_uprobe_sites_release(struct htmtap_uprobe_sites *sites);

/* A new site has no uprobe. Returns an ERR_PTR. */
struct htmtap_uprobe_site *htmtap_uprobe_site_get(struct htmtap_uprobe_sites *sites,
						  struct file *file, struct inode *inode,
						  loff_t offset);
/*
 * Adds @flags, and waits up to @timeout jiffies until the site has its uprobe. A handler may call
 * it for another site, and must give a limit: a registration that fails waits for all handlers.
 */
int htmtap_uprobe_site_place(struct htmtap_uprobe_site *site, u32 flags, long timeout);
/* For the site's handler: takes the uprobe away if at most @waiters calls wait for it. */
void htmtap_uprobe_site_retire(struct htmtap_uprobe_site *site, int waiters);

#endif
