/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Part of htmtap.bpf.c: the ring, which all workers fill. Each event is one entry. */
#ifndef BPF_RING_H
#define BPF_RING_H

#include "worker.bpf.h"

/* Entries leave so much free, for ring_refuse(). */
#define SPARE_SIZE 4096

/* The reader sets the size. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
} ring SEC(".maps");

/* Another worker may take the room meanwhile. This only spares the work for an entry. */
static __always_inline bool ring_has_room(__u64 payload_size)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) + payload_size + SPARE_SIZE <
	       settings.ring_size;
}

/* The reader may be asleep, so this wakes it with an entry that it will not see. */
static __always_inline enum htmtap_verdict ring_refuse(void)
{
	void *nothing = bpf_ringbuf_reserve(&ring, sizeof(__u64), 0);

	if (nothing)
		bpf_ringbuf_discard(nothing, BPF_RB_FORCE_WAKEUP);
	return HTMTAP_AGAIN;
}

/* The reader can only use whole pieces, and waking it costs more than a batch does. */
static __always_inline enum htmtap_verdict entry_export(struct htmtap_entry *entry)
{
	__u64 flags =
		entry->event.kind == HTMTAP_EVENT_PIECE ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
	__u64 size = sizeof(entry->event) + entry->event.size;

	barrier_var(size);
	if (size > sizeof(*entry))
		return HTMTAP_FAILED;
	return bpf_ringbuf_output(&ring, entry, size, flags) ? ring_refuse() : HTMTAP_ACCEPTED;
}

#endif
