/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the reader and its BPF programs share besides the ring. */
#ifndef BPF_SETTINGS_H
#define BPF_SETTINGS_H

#include <htmtap/abi.h>
#include <htmtap/filter.h>

#define HTMTAP_RING_SIZE (4 << 20)

/* Fixed before loading, so that the verifier removes the tests that are not asked for. */
struct htmtap_settings {
	struct htmtap_filter filter;
	__u32 capture;
	__u32 watching; /* whether there is a struct htmtap_watch to keep */
};

/* Whether any user instruction in `span` was traced, whatever the filter. */
struct htmtap_watch {
	struct htmtap_span span;
	__u64 seen;
};

/* An entry of the ring; it ends after event.size bytes of payload. */
struct htmtap_entry {
	struct htmtap_event event;
	union {
		__u8 payload[HTMTAP_MAX_PAYLOAD];
		struct htmtap_record records[HTMTAP_BATCH];
	};
};

#endif
