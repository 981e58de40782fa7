/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Part of htmtap.bpf.c: takes SITES and RUNS events. A site is translated and classified, and a run
 * is put to the filter, once for each worker. An event that is repeated gives the same again.
 */
#ifndef BPF_RUNS_H
#define BPF_RUNS_H

#include "worker.bpf.h"

#include <htmtap/facts.h>

#define ENTRY_SITES (HTMTAP_MAX_PAYLOAD / sizeof(struct htmtap_site))
#define ENTRY_MEMBERS (HTMTAP_MAX_PAYLOAD / sizeof(__u32))

int site_classify(struct htmtap_site *site);

struct htmtap_watch watch;

__noinline int site_classify(struct htmtap_site *site)
{
	if (site)
		htmtap_facts_find(&site->facts, site->insn);
	return 0;
}

static long recent_forget(__u64 index, struct worker **context)
{
	(*context)->recent.ranges[htmtap_bounded(index, 1U << HTMTAP_RECENT_BITS)].size = 0;
	return 0;
}

static long site_take(__u64 index, struct worker **context)
{
	struct worker *worker = *context;
	__u64 number = htmtap_bounded(worker->entry.event.offset + index, HTMTAP_MAX_SITES);
	struct htmtap_site *site;

	barrier_var(index);
	if (index >= ENTRY_SITES)
		return 1;
	site = &worker->entry.sites[index];
	htmtap_translate(NULL, &worker->recent, &site->ip);
	if (site->type == HTMTAP_INSN)
		site_classify(site);
	if (settings.watching && site->mode == HTMTAP_MODE_USER &&
	    htmtap_ea_in(&watch.span, &site->ip))
		watch.seen = true;
	worker->sites[number] =
		(struct summary){ htmtap_filter_needs(filter_get(), site), 1, site->parts };
	return 0;
}

/* The numbers start again after each map, so that is when the recent ranges go. */
static __always_inline void sites_take(struct worker *worker)
{
	if (!worker->entry.event.offset)
		worker_loop(worker, 1U << HTMTAP_RECENT_BITS, recent_forget);
	worker_loop(worker, worker->entry.event.size / sizeof(struct htmtap_site), site_take);
}

static long member_take(__u64 index, struct worker **context)
{
	struct worker *worker = *context;
	struct summary *run = &worker->open_run;
	const struct summary *site;
	__u32 member;

	barrier_var(index);
	if (index >= ENTRY_MEMBERS)
		return 1;
	member = worker->entry.members[index];
	site = &worker->sites[htmtap_bounded(member, HTMTAP_MAX_SITES)];
	run->needs &= site->needs;
	run->length++;
	run->accesses += site->accesses;
	if (!(member & HTMTAP_RUN_END))
		return 0;
	worker->runs[htmtap_bounded(worker->next_run++, HTMTAP_MAX_SITES)] = *run;
	*run = (struct summary){ HTMTAP_NEEDS_TOO_MUCH };
	return 0;
}

static __always_inline void runs_take(struct worker *worker)
{
	worker->next_run = worker->entry.event.offset;
	worker->open_run = (struct summary){ HTMTAP_NEEDS_TOO_MUCH };
	worker_loop(worker, worker->entry.event.size / sizeof(__u32), member_take);
}

#endif
