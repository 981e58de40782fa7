/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What differs between kernels. Distributions backport, so this asks for features, not versions. */
#ifndef HTMTAP_COMPAT_H
#define HTMTAP_COMPAT_H

#include <asm/hvcall.h>
#include <linux/dcache.h>
#include <linux/page-flags.h>
#include <linux/sched.h>

#ifndef H_HTM
#define H_HTM 0x458
#endif

/* The union that holds a dentry's place among its inode's aliases has lost its name. */
#ifdef for_each_alias
#define htmtap_for_each_alias for_each_alias
#else
#define htmtap_for_each_alias(alias, inode)                                                        \
	hlist_for_each_entry(alias, &(inode)->i_dentry, d_u.d_alias)
#endif

/* Kbuild looks for the export. Without it, only the first page of a free block is known. */
#ifdef HAVE_IS_FREE_BUDDY_PAGE
#define htmtap_unreferenced_owner(page)                                                            \
	(is_free_buddy_page(page) ? HTMTAP_OWNER_FREE : HTMTAP_OWNER_UNKNOWN)
#else
#define htmtap_unreferenced_owner(page) (PageBuddy(page) ? HTMTAP_OWNER_FREE : HTMTAP_OWNER_UNKNOWN)
#endif

#ifdef TASK_FREEZABLE
#define HTMTAP_TASK_FREEZABLE TASK_FREEZABLE
#else
#define HTMTAP_TASK_FREEZABLE 0
#endif

#ifdef PF_USER_WORKER
#define HTMTAP_PF_WORKER (PF_IO_WORKER | PF_USER_WORKER)
#else
#define HTMTAP_PF_WORKER PF_IO_WORKER
#endif

/* Kbuild looks for the export. */
#ifdef HAVE_HRTIMER_INIT
#define htmtap_hrtimer_setup(timer, callback, mode)                                                \
	(hrtimer_init(timer, CLOCK_MONOTONIC, mode), (timer)->function = (callback))
#else
#define htmtap_hrtimer_setup(timer, callback, mode)                                                \
	hrtimer_setup(timer, callback, CLOCK_MONOTONIC, mode)
#endif

/* Kbuild reads linux/uprobes.h for these. */
#ifdef HAVE_UPROBE_FILTER_CONTEXT
#define HTMTAP_UPROBE_FILTER_ARGS(consumer, mm)                                                    \
	struct uprobe_consumer *consumer, enum uprobe_filter_ctx context, struct mm_struct *mm
#else
#define HTMTAP_UPROBE_FILTER_ARGS(consumer, mm)                                                    \
	struct uprobe_consumer *consumer, struct mm_struct *mm
#endif

#ifdef HAVE_UPROBE_HANDLER_DATA
#define HTMTAP_UPROBE_HANDLER_ARGS(consumer, regs)                                                 \
	struct uprobe_consumer *consumer, struct pt_regs *regs, __u64 *data
#else
#define HTMTAP_UPROBE_HANDLER_ARGS(consumer, regs)                                                 \
	struct uprobe_consumer *consumer, struct pt_regs *regs
#endif

#ifdef HAVE_UPROBE_UNREGISTER_NOSYNC
#define htmtap_uprobe_register(uprobe, inode, offset, consumer)                                    \
	PTR_ERR_OR_ZERO(*(uprobe) = uprobe_register(inode, offset, 0, consumer))
#define htmtap_uprobe_unregister(uprobe, inode, offset, consumer)                                  \
	uprobe_unregister_nosync(uprobe, consumer)
#define htmtap_uprobe_unregister_sync uprobe_unregister_sync
#else
#define htmtap_uprobe_register(uprobe, inode, offset, consumer)                                    \
	uprobe_register(inode, offset, consumer)
#define htmtap_uprobe_unregister(uprobe, inode, offset, consumer)                                  \
	uprobe_unregister(inode, offset, consumer)
#define htmtap_uprobe_unregister_sync() ((void)0)
#endif

#endif
