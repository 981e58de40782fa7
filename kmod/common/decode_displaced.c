// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts back the instructions that the capture's uprobes have displaced.
 *
 * The trace has a trap in their place. In the kernel follow the mark that spells the instruction, a
 * load from its address, and the access that emulates it, if it makes one. These two give the
 * physical addresses, and the instruction goes in after them: a signal handler may run next, or the
 * window may stop. If the kernel has not emulated it, it goes in where its thread is back after it.
 */
#include "decoder.h"

#include <htmtap/probe.h>

/* 1 more than the index of the entry of @tid, which is 0 for a free one; or 0. */
static __u32 displaced_find(const struct htmtap_displacements *all, __u32 tid)
{
	for (__u32 i = 0; i < HTMTAP_DISPLACEMENTS; i++)
		if (all->entries[i].mark.tid == tid)
			return i + 1;
	return 0;
}

/* Entries are left over only where threads have gone to another core, so any may make room. */
void htmtap_displaced_expect(struct htmtap_decoder *dec, const struct htmtap_displaced *mark)
{
	struct htmtap_displacements *all = &dec->displaced;

	all->running = displaced_find(all, mark->tid) ?: displaced_find(all, 0);
	if (!all->running)
		all->running = mark->tid % HTMTAP_DISPLACEMENTS + 1;
	all->entries[all->running - 1] =
		(struct htmtap_displacement){ *mark, { mark->ip, .known = HTMTAP_HAS_EA } };
}

void htmtap_displaced_switch(struct htmtap_decoder *dec, __u32 tid)
{
	dec->displaced.running = tid ? displaced_find(&dec->displaced, tid) : 0;
}

static void displaced_take_access(struct htmtap_displacement *entry, const struct htmtap_insn *insn)
{
	const struct htmtap_address *at = &insn->data[0];

	if (!(at->known & HTMTAP_HAS_PHYS) || at->ea >> 63)
		return;
	if (!(entry->ip.known & HTMTAP_HAS_PHYS) && at->ea == entry->ip.ea)
		entry->ip = *at;
	else if (!entry->data.known && entry->mark.data && (__u32)at->ea == entry->mark.data)
		entry->data = *at;
}

/* Makes the running entry the open instruction, and holds that. */
static void displaced_put_back(struct htmtap_decoder *dec)
{
	struct htmtap_displacement *entry = &dec->displaced.entries[dec->displaced.running - 1];

	htmtap_insn_site(&dec->open.site, &(struct htmtap_address){}, 0);
	dec->open.site.mode = HTMTAP_MODE_USER;
	dec->open.site.insn = entry->mark.insn;
	dec->open.site.ip = entry->ip;
	dec->open.data[0] = entry->data;
	dec->open.data[1] = (struct htmtap_address){};
	dec->open.head = 0;
	htmtap_insn_hold(dec);
	*entry = (struct htmtap_displacement){};
	dec->displaced.running = 0;
}

/* The next instruction is the kernel's, so only the mark says where a branch has gone. */
static void displaced_settle(struct htmtap_decoder *dec, __u32 next_ip)
{
	struct htmtap_site *site = &dec->last.site;

	if (dec->flow == HTMTAP_FLOW_DIRECT_IF || dec->flow == HTMTAP_FLOW_INDIRECT_IF)
		site->flags |=
			HTMTAP_HAS_TAKEN | (next_ip == (__u32)site->ip.ea + 4 ? 0 : HTMTAP_TAKEN);
	dec->flow = HTMTAP_FLOW_NONE;
}

void htmtap_displaced_complete(struct htmtap_decoder *dec)
{
	const struct htmtap_displacement *entry =
		&dec->displaced.entries[dec->displaced.running - 1];
	struct htmtap_displaced mark = entry->mark;

	if (!(entry->ip.known & HTMTAP_HAS_PHYS) || (mark.data && !entry->data.known) ||
	    entry->resumed || mark.insn >> 32 || !htmtap_probe_is_safe(mark.insn))
		return;
	dec->open.seq = dec->progress.seq++;
	dec->flow = HTMTAP_FLOW_NONE;
	displaced_put_back(dec);
	displaced_settle(dec, mark.next_ip);
}

bool htmtap_displaced_take(struct htmtap_decoder *dec)
{
	struct htmtap_displacements *all = &dec->displaced;
	struct htmtap_displacement *entry = &all->entries[all->running - 1];
	const struct htmtap_site *site = &dec->open.site;

	if (site->mode != HTMTAP_MODE_USER || !site->ip.known) {
		displaced_take_access(entry, &dec->open);
		return false;
	}
	if ((__u32)site->ip.ea == entry->mark.next_ip) {
		struct htmtap_insn next = dec->open;

		displaced_put_back(dec);
		dec->open = next;
		dec->open.seq = dec->progress.seq++;
		return false;
	}
	/* What the kernel cannot emulate, it runs at another address, as a single step. */
	if (entry->resumed++ || site->insn != entry->mark.insn)
		return false;
	displaced_take_access(entry, &dec->open);
	dec->progress.seq--;
	return true;
}
