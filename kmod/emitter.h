/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_EMITTER_H
#define HTMTAP_EMITTER_H

#include <linux/list.h>

#include "hcall.h"

/*
 * Delivers a capture's events to BPF, in order. Emitting never waits for the reader: an event that
 * BPF has no room for is copied to the backlog. So the decoder's callbacks need not sleep, and a
 * request can return to user space between any two flushes without losing its place.
 *
 * Of a BATCH event only the pointers are copied, so flush before changing what they lead to.
 */
struct htmtap_emitter {
	struct htmtap_hcall_context *hv;
	struct htmtap_event event; /* its capture, window and target go into every event */
	struct list_head backlog;
	int error;
	atomic_t wakeups;	     /* ROOM requests so far */
	struct htmtap_record *whole; /* room for one RECORDS event */

	/* Records that have left the emitter, and those of them that BPF never accepted */
	u64 decoded;
	u64 abandoned;
};

void htmtap_emitter_init(struct htmtap_emitter *emitter, struct htmtap_hcall_context *hv);

/* The ROOM request. It may run at the same time as the other calls. */
void htmtap_emitter_wake(struct htmtap_emitter *emitter);

/* Waits until the backlog is empty. After HTMTAP_INTERRUPTED it may be called again. */
int htmtap_emitter_flush(struct htmtap_emitter *emitter);

/* Discards the backlog. Unless @error is 0, later events are discarded too, and fail with it. */
void htmtap_emitter_discard(struct htmtap_emitter *emitter, int error);

/* Splits the payload into as many events as it needs. Flush often, to keep the backlog short. */
int htmtap_emit_at(struct htmtap_emitter *emitter, enum htmtap_event_kind kind, const void *payload,
		   size_t size, u64 offset);

static inline int htmtap_emit(struct htmtap_emitter *emitter, enum htmtap_event_kind kind,
			      const void *payload, size_t size)
{
	return htmtap_emit_at(emitter, kind, payload, size, 0);
}

#endif
