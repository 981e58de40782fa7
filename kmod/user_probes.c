// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Triggers on the workload's functions.
 *
 * A return probe would replace the return address, and a C++ exception that passes such a frame
 * ends the program. So the reader puts ordinary probes on a function's return instructions. Where
 * those do not see every return, as after a tail call, a probe goes after the call instruction
 * when a call comes from there. That may be a loop's head, so it goes again once it keeps trapping
 * with no call to end.
 */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/timekeeping.h>

#include "user_probes.h"
#include "user_stack.h"

#include <htmtap/probe.h>

#define PLACE_JIFFIES (5 * HZ)
/* The probe after a call is at most so many words further on. */
#define MAX_SLIDE 16
/* Traps in a row that end no call. So many cost about as much as placing the probe again. */
#define MAX_STRAYS 64
/* While calls wait for the probe, it takes more: without it they have no time. */
#define MAX_STRAYS_AWAITED 65536

/* Besides the flags of struct htmtap_probe */
#define SITE_GLOBAL_ENTRY BIT(16)
#define SITE_AFTER_CALL BIT(17)
#define SITE_RETURNING_ENTRY BIT(18) /* one request had both RETURN and a role */

static struct htmtap_user_probes *probes_of(const struct htmtap_uprobe_site *site)
{
	return container_of(site->sites, struct htmtap_user_probes, sites);
}

/* The file with the code at @address, with a reference; or NULL. */
static struct file *mapped_code(unsigned long address, loff_t *offset)
{
	struct vm_area_struct *vma;
	struct file *file = NULL;

	mmap_read_lock(current->mm);
	vma = vma_lookup(current->mm, address);
	if (vma && vma->vm_file && vma->vm_flags & VM_EXEC) {
		file = get_file(vma->vm_file);
		*offset = address - vma->vm_start + ((loff_t)vma->vm_pgoff << PAGE_SHIFT);
	}
	mmap_read_unlock(current->mm);
	return file;
}

/* Whether the next instruction is sure to follow, and may trap */
static bool word_is_passable(u32 word)
{
	return !htmtap_is_larx(word) &&
	       (!htmtap_may_branch(word) || htmtap_branch_flow(word) == HTMTAP_FLOW_NEXT);
}

/*
 * The first safe instruction from @offset on, or NULL. Whatever changes r1 or lr is safe or a
 * branch. A link register that no call has set may point at data, which a probe would damage.
 */
static struct htmtap_uprobe_site *site_after_call(struct htmtap_uprobe_sites *sites,
						  struct file *file, loff_t offset)
{
	struct htmtap_uprobe_site *site =
		htmtap_uprobe_site_get(sites, file, file_inode(file), offset - 4);

	if (IS_ERR(site) || !htmtap_is_call(site->code.word))
		return NULL;
	for (loff_t end = offset + 4 * MAX_SLIDE; offset < end;
	     offset += 4 * htmtap_insn_words(site->code.word)) {
		site = htmtap_uprobe_site_get(sites, file, file_inode(file), offset);
		if (!IS_ERR(site) && htmtap_probe_is_safe(site->code.word))
			return site;
		if (IS_ERR(site) || !word_is_passable(site->code.word))
			break;
	}
	return NULL;
}

/* Makes @hit's call wait for a probe after its call instruction, if there can be one. */
static void hit_watch_caller(struct htmtap_uprobe_sites *sites, struct htmtap_hit *hit)
{
	struct htmtap_uprobe_site *site;
	loff_t offset;
	struct file *file = mapped_code(hit->call.frame.link, &offset);

	if (!file)
		return;
	site = site_after_call(sites, file, offset);
	fput(file);
	if (!site)
		return;
	hit->call.waiters = &site->waiters;
	atomic_inc(&site->waiters);
	htmtap_uprobe_site_place(site, SITE_AFTER_CALL | (hit->flags & HTMTAP_PROBE_GO),
				 PLACE_JIFFIES);
}

static void site_enter(struct htmtap_uprobe_site *site, struct htmtap_hit *hit)
{
	struct htmtap_trigger *trigger = site->sites->trigger;

	atomic_inc(&probes_of(site)->entries);
	if (htmtap_user_stack_is_nested(trigger, &hit->call.frame, hit->call.probe))
		return;
	if (hit->flags & HTMTAP_PROBE_CALL && !(hit->flags & HTMTAP_PROBE_OWN_RETURNS))
		hit_watch_caller(site->sites, hit);
	if (hit->flags & SITE_GLOBAL_ENTRY)
		htmtap_trigger_approach(trigger, hit);
	else if (htmtap_trigger_enter(trigger, hit))
		return;
	if (hit->call.waiters)
		atomic_dec(hit->call.waiters);
}

/* A trap is a stray if it ends no call, and no probed function was entered since the last one. */
static void site_come_back(struct htmtap_uprobe_site *site, const struct htmtap_hit *hit)
{
	struct htmtap_trigger *trigger = site->sites->trigger;
	int entries = atomic_read(&probes_of(site)->entries), strays;

	if (htmtap_trigger_return(trigger, &hit->call.frame))
		return;
	htmtap_user_stack_is_nested(trigger, &hit->call.frame, NULL);
	if (xchg(&site->entries_seen, entries) != entries)
		atomic_set(&site->strays, 0);
	strays = atomic_inc_return(&site->strays);
	if (strays >= MAX_STRAYS && !(hit->flags & (HTMTAP_PROBE_ROLES | HTMTAP_PROBE_RETURN)))
		htmtap_uprobe_site_retire(site, strays < MAX_STRAYS_AWAITED ? 0 : INT_MAX);
}

/* What the site means this time: a conditional return may fall through. */
static u32 site_flags(const struct htmtap_uprobe_site *site, const struct pt_regs *regs)
{
	u32 flags = READ_ONCE(site->flags);

	if (!(flags & HTMTAP_PROBE_RETURN) ||
	    htmtap_code_next_ip(&site->code, regs) == (regs->link & ~3UL))
		return flags;
	flags &= ~HTMTAP_PROBE_RETURN;
	return flags & SITE_RETURNING_ENTRY ? flags & ~HTMTAP_PROBE_ROLES : flags;
}

/* The instruction goes into the trace after the mark of a call, and before that of a return. */
static void site_handle(struct htmtap_uprobe_site *site, struct pt_regs *regs, bool watched)
{
	struct htmtap_trigger *trigger = site->sites->trigger;
	struct htmtap_hit hit = { .flags = watched ? site_flags(site, regs) : 0,
				  .may_sleep = true };

	hit.call.hit_ns = ktime_get_mono_fast_ns();
	hit.call.frame = htmtap_user_frame(regs, hit.flags & HTMTAP_PROBE_GO);
	hit.call.probe = READ_ONCE(site->local_entry);
	if (hit.flags & SITE_AFTER_CALL)
		site_come_back(site, &hit);
	if (hit.flags & HTMTAP_PROBE_ROLES)
		site_enter(site, &hit);
	htmtap_displaced_mark(trigger->marker, &probes_of(site)->copies, &site->code, regs);
	/* Another tool's return probe may have changed the link register. */
	hit.call.frame.link = 0;
	if (hit.flags & HTMTAP_PROBE_RETURN)
		htmtap_trigger_return(trigger, &hit.call.frame);
	if (watched)
		htmtap_trigger_await_stop(trigger);
}

static int probes_add_site(struct htmtap_user_probes *probes, struct file *file, u64 offset,
			   u32 flags, struct htmtap_uprobe_site **local_entry)
{
	struct htmtap_uprobe_site *site = htmtap_uprobe_site_get(
		&probes->sites, file, d_real_inode(file->f_path.dentry), offset);

	if (IS_ERR(site))
		return PTR_ERR(site);
	if (flags & HTMTAP_PROBE_RETURN && !htmtap_is_return(site->code.word))
		return -EILSEQ;
	if (flags & HTMTAP_PROBE_RETURN && flags & HTMTAP_PROBE_ROLES)
		flags |= SITE_RETURNING_ENTRY;
	*local_entry = *local_entry ?: site;
	WRITE_ONCE(site->local_entry, *local_entry);
	return htmtap_uprobe_site_place(site, flags, MAX_SCHEDULE_TIMEOUT);
}

int htmtap_user_probes_add(struct htmtap_user_probes *probes, const struct htmtap_probe *request)
{
	bool starts = !probes->sites.trigger->wraps &&
		      request->flags & (HTMTAP_PROBE_CALL | HTMTAP_PROBE_FROM);
	struct htmtap_uprobe_site *local_entry = NULL;
	struct file *file = fget(request->fd);
	int err;

	if (!file)
		return -EBADF;
	err = probes_add_site(probes, file, request->local_entry, request->flags, &local_entry);
	if (!err && starts && request->global_entry != request->local_entry)
		err = probes_add_site(probes, file, request->global_entry,
				      request->flags | SITE_GLOBAL_ENTRY, &local_entry);
	fput(file);
	return err;
}

void htmtap_user_probes_init(struct htmtap_user_probes *probes, struct htmtap_trigger *trigger)
{
	probes->sites.trigger = trigger;
	probes->sites.handler = site_handle;
	htmtap_uprobe_sites_init(&probes->sites);
}

void htmtap_user_probes_remove(struct htmtap_user_probes *probes)
{
	htmtap_uprobe_sites_remove(&probes->sites);
}

void htmtap_user_probes_release(struct htmtap_user_probes *probes)
{
	htmtap_uprobe_sites_release(&probes->sites);
}
