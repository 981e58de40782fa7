/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader and its BPF programs share besides the ring. */
#ifndef BPF_SETTINGS_H
#define BPF_SETTINGS_H

#include <htmtap/abi.h>
#include <htmtap/filter.h>

/* Fixed before loading, so that the verifier removes the tests that are not asked for. */
struct htmtap_settings {
	struct htmtap_filter filter;
	__u32 capture;
	__u32 workers;	/* as claimed */
	__u32 watching; /* whether there is a struct htmtap_watch to keep */
	__u32 by_pid;	/* whether only the records of `pid` are kept */
	__u32 by_tid;
	__u32 pid;
	__u32 tid;
	__u32 ring_size; /* ring_open() sets it */
};

/* Whether any user instruction in `span` was traced, whatever the filter. */
struct htmtap_watch {
	struct htmtap_span span;
	__u64 seen;
};

/* A power of two that holds all columns of a batch */
#define HTMTAP_COLUMN_WORDS (1U << 14)

/*
 * A batch that is translated, without the visits of which the filter keeps nothing. The reader
 * applies the filter to each record of the rest. Members are as in struct htmtap_visits.
 */
struct htmtap_packed {
	__u64 first_seq;
	__u64 first_cycle;
	__u32 offered; /* records before the filter */
	__u32 records;
	__u32 count; /* if that is 0, there are no columns */
	__u16 first_address;
	__u16 end_address;
	__u32 cycles_at;    /* in words[]; 0 if they are unknown */
	__u32 addresses_at; /* of the one at first_address */
	/* The visits come first. The slack lets a column land at any index. */
	__u64 words[2 * HTMTAP_COLUMN_WORDS];
};

/* An entry of the ring, for each event. It ends after event.size bytes of payload. */
struct htmtap_entry {
	struct htmtap_event event;
	union {
		__u8 payload[HTMTAP_MAX_PAYLOAD];
		struct htmtap_site sites[HTMTAP_MAX_PAYLOAD / sizeof(struct htmtap_site)];
		__u32 members[HTMTAP_MAX_PAYLOAD / sizeof(__u32)];
		struct htmtap_packed packed;
		struct htmtap_piece piece;
	};
};

#endif
