/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Part of htmtap.bpf.c: the memory map, for htmtap_translate(). */
#ifndef BPF_MAP_H
#define BPF_MAP_H

#include "worker.bpf.h"

/* One value, so that a search needs no helper call. The slack lets a slice land at any index. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, HTMTAP_MAX_RANGES * sizeof(struct htmtap_range) + HTMTAP_MAX_PAYLOAD);
} ranges SEC(".maps");

/* The module offers a map while no other worker is busy. */
static __u32 range_count;

static __always_inline struct htmtap_range *ranges_get(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&ranges, &zero);
}

__noinline int recent_refill(struct htmtap_range *slot, __u64 phys)
{
	struct htmtap_map map = { ranges_get(), range_count };

	if (slot && map.ranges)
		htmtap_recent_fill(slot, &map, phys);
	return 0;
}

/* Takes the slice in @entry. Until the last slice has come there is no map. */
static __always_inline bool ranges_store(const struct htmtap_entry *entry)
{
	struct htmtap_range *table = ranges_get();
	__u64 size = entry->event.size, first = entry->event.offset / sizeof(*table);
	__u64 count = entry->event.total / sizeof(*table);

	barrier_var(size);
	if (!table || size > HTMTAP_MAX_PAYLOAD || count > HTMTAP_MAX_RANGES ||
	    bpf_probe_read_kernel(&table[htmtap_range_index(first)], size, entry->payload))
		return false;
	range_count = entry->event.offset + size == entry->event.total ? count : 0;
	return true;
}

#endif
