// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Registering a uprobe and unregistering it may wait for all handlers to end, so a workqueue does
 * both. A consumer cannot be used again until they have, so each placement has a new one.
 */
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uprobes.h>
#include <linux/workqueue.h>

#include "uprobe_sites.h"

#include <htmtap/probe.h>

#define MAX_SITES 65536

struct htmtap_placement {
	struct htmtap_uprobe_site *site;
	struct uprobe_consumer consumer;
	struct uprobe *uprobe;
	struct work_struct placing;
	struct work_struct retiring;
};

static bool placement_is_current(const struct htmtap_placement *placement)
{
	return READ_ONCE(placement->site->placement) == placement;
}

static bool placement_filter(HTMTAP_UPROBE_FILTER_ARGS(consumer, mm))
{
	struct htmtap_placement *placement = container_of(consumer, typeof(*placement), consumer);
	struct htmtap_trigger *trigger = placement->site->sites->trigger;
	struct task_struct *process, *thread;
	bool watched = false;

	if (!placement_is_current(placement))
		return false;
	if (mm == current->mm)
		return htmtap_trigger_watches(trigger, current);
	rcu_read_lock();
	for_each_process_thread(process, thread)
		watched = watched ||
			  (READ_ONCE(thread->mm) == mm && htmtap_trigger_watches(trigger, thread));
	rcu_read_unlock();
	return watched;
}

/*
 * A child of a process that is watched alone inherits its breakpoints, and sheds them here. A site
 * may have a retired placement beside its current one, and its handler runs for only one of them.
 */
static int placement_handle(HTMTAP_UPROBE_HANDLER_ARGS(consumer, regs))
{
	struct htmtap_placement *placement = container_of(consumer, typeof(*placement), consumer);
	struct htmtap_uprobe_site *site = placement->site;
	bool watched = htmtap_trigger_watches(site->sites->trigger, current);

	if (placement_is_current(placement) || !READ_ONCE(site->placement))
		site->sites->handler(site, regs, watched);
	return watched && placement_is_current(placement) ? 0 : UPROBE_HANDLER_REMOVE;
}

static void placement_register(struct work_struct *placing)
{
	struct htmtap_placement *placement = container_of(placing, typeof(*placement), placing);
	struct htmtap_uprobe_site *site = placement->site;
	int status = htmtap_uprobe_register(&placement->uprobe, site->code.inode, site->code.offset,
					    &placement->consumer);

	mutex_lock(&site->sites->lock);
	WRITE_ONCE(site->status, status);
	mutex_unlock(&site->sites->lock);
	wake_up_all(&site->sites->placed);
}

static void placement_unregister(struct htmtap_placement *placement)
{
	htmtap_uprobe_unregister(placement->uprobe, placement->site->code.inode,
				 placement->site->code.offset, &placement->consumer);
}

static void placement_retire(struct work_struct *retiring)
{
	struct htmtap_placement *placement = container_of(retiring, typeof(*placement), retiring);

	placement_unregister(placement);
	htmtap_uprobe_unregister_sync();
	kfree(placement);
}

static int site_begin_placement(struct htmtap_uprobe_site *site)
{
	struct htmtap_uprobe_sites *sites = site->sites;
	struct htmtap_placement *placement;

	if (!sites->workqueue)
		sites->workqueue = alloc_workqueue("htmtap_uprobes", WQ_UNBOUND, 0);
	placement = sites->workqueue ? kzalloc(sizeof(*placement), GFP_KERNEL) : NULL;
	if (!placement)
		return -ENOMEM;
	placement->site = site;
	placement->consumer.handler = placement_handle;
	placement->consumer.filter = placement_filter;
	INIT_WORK(&placement->placing, placement_register);
	INIT_WORK(&placement->retiring, placement_retire);
	WRITE_ONCE(site->status, -EINPROGRESS);
	WRITE_ONCE(site->placement, placement);
	queue_work(sites->workqueue, &placement->placing);
	return 0;
}

int htmtap_uprobe_site_place(struct htmtap_uprobe_site *site, u32 flags, long timeout)
{
	struct htmtap_uprobe_sites *sites = site->sites;
	int err = 0;

	if (!htmtap_probe_is_safe(site->code.word))
		return -EILSEQ;
	mutex_lock(&sites->lock);
	WRITE_ONCE(site->flags, site->flags | flags);
	if (sites->removed)
		err = -EBADFD;
	else if (!site->placement)
		err = site_begin_placement(site);
	mutex_unlock(&sites->lock);
	if (err)
		return err;
	wait_event_killable_timeout(sites->placed, READ_ONCE(site->status) != -EINPROGRESS,
				    timeout);
	return READ_ONCE(site->status);
}

void htmtap_uprobe_site_retire(struct htmtap_uprobe_site *site, int waiters)
{
	struct htmtap_uprobe_sites *sites = site->sites;
	struct htmtap_placement *placement;

	mutex_lock(&sites->lock);
	placement = site->placement;
	if (placement && !site->status && !sites->removed &&
	    atomic_read(&site->waiters) <= waiters) {
		WRITE_ONCE(site->placement, NULL);
		queue_work(sites->workqueue, &placement->retiring);
	}
	mutex_unlock(&sites->lock);
}

static struct htmtap_uprobe_site *site_get_locked(struct htmtap_uprobe_sites *sites,
						  struct file *file, struct inode *inode,
						  loff_t offset)
{
	struct htmtap_uprobe_site *site;
	int err;

	hash_for_each_possible(sites->table, site, node, offset)
		if (site->code.inode == inode && site->code.offset == offset)
			return site;
	if (sites->removed || sites->count == MAX_SITES)
		return ERR_PTR(sites->removed ? -EBADFD : -ENOSPC);
	site = kzalloc(sizeof(*site), GFP_KERNEL);
	err = site ? htmtap_code_read(&site->code, file, inode, offset) : -ENOMEM;
	if (err) {
		kfree(site);
		return ERR_PTR(err);
	}
	site->sites = sites;
	hash_add(sites->table, &site->node, offset);
	sites->count++;
	return site;
}

struct htmtap_uprobe_site *htmtap_uprobe_site_get(struct htmtap_uprobe_sites *sites,
						  struct file *file, struct inode *inode,
						  loff_t offset)
{
	struct htmtap_uprobe_site *site;

	mutex_lock(&sites->lock);
	site = site_get_locked(sites, file, inode, offset);
	mutex_unlock(&sites->lock);
	return site;
}

void htmtap_uprobe_sites_init(struct htmtap_uprobe_sites *sites)
{
	init_waitqueue_head(&sites->placed);
	mutex_init(&sites->lock);
	hash_init(sites->table);
}

void htmtap_uprobe_sites_remove(struct htmtap_uprobe_sites *sites)
{
	struct htmtap_uprobe_site *site;
	struct workqueue_struct *workqueue;
	unsigned int bucket;

	mutex_lock(&sites->lock);
	sites->removed = true;
	workqueue = sites->workqueue;
	sites->workqueue = NULL;
	mutex_unlock(&sites->lock);
	if (!workqueue)
		return;
	destroy_workqueue(workqueue);
	hash_for_each(sites->table, bucket, site, node)
		if (site->placement && !site->status)
			placement_unregister(site->placement);
	htmtap_uprobe_unregister_sync();
}

void htmtap_uprobe_sites_release(struct htmtap_uprobe_sites *sites)
{
	struct htmtap_uprobe_site *site;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(sites->table, bucket, next, site, node) {
		fput(site->code.file);
		kfree(site->placement);
		kfree(site);
	}
}
