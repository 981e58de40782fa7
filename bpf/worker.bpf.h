/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Part of htmtap.bpf.c: what is kept for each of the module's workers. */
#ifndef BPF_WORKER_H
#define BPF_WORKER_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "settings.h"

/* Global functions are verified once, not once for each path that leads to them. */
struct htmtap_range;
int recent_refill(struct htmtap_range *slot, __u64 phys);

#define htmtap_range_index(index) htmtap_bounded(index, HTMTAP_MAX_RANGES)
#define htmtap_recent_miss(slot, map, phys) recent_refill(slot, phys)

#include <htmtap/map.h>

const volatile struct htmtap_settings settings = {};

/* A run, or a site as if it were one */
struct summary {
	__u8 needs; /* see htmtap_filter_needs() */
	__u8 length;
	__u8 accesses;
	__u8 reserved;
};

struct worker {
	/* What the loops of one event carry along. The verifier would track it on the stack. */
	struct htmtap_batch batch;
	struct summary open_run;
	__u32 next_run;
	__u32 needs;

	struct htmtap_entry entry; /* the one that is being made */
	struct htmtap_recent recent;
	struct summary runs[HTMTAP_MAX_SITES];
	struct summary sites[HTMTAP_MAX_SITES];
};

/* The reader sets the number of entries. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct worker));
} workers SEC(".maps");

/* The context of bpf_loop() has to lie on the stack. */
#define worker_loop(worker, count, body)                                                           \
	({                                                                                         \
		struct worker *context_ = (worker);                                                \
		bpf_loop(count, body, &context_, 0);                                               \
	})

/* Without the barrier, the compiler would take the filter for the zeros that it sees here. */
static __always_inline const struct htmtap_filter *filter_get(void)
{
	const struct htmtap_filter *filter = (const void *)&settings.filter;

	barrier_var(filter);
	return filter;
}

#endif
