/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef HTMTAP_EMITTER_H
#define HTMTAP_EMITTER_H

#include "hcall.h"

/* What a capture's emitters share: the ring, as far as the module knows of it */
struct htmtap_outlet {
	wait_queue_head_t wait;
	atomic_t rooms; /* ROOM requests so far */

	/* Records that were to be emitted, and those of them that BPF never accepted */
	atomic64_t decoded;
	atomic64_t abandoned;
};

/*
 * Hands one worker's events to BPF, and sleeps while the ring is full. After an error it emits
 * nothing more, so a caller need only look at `error` when it is done.
 */
struct htmtap_emitter {
	struct htmtap_outlet *outlet;
	const struct htmtap_hcall_context *hv; /* once that is cancelled, no wait goes on */
	struct htmtap_event event; /* its capture, window, target and worker go into every event */
	int error;
};

void htmtap_outlet_init(struct htmtap_outlet *outlet);
/* The ROOM request. Also call it after cancelling an emitter's hcall context. It needs no lock. */
void htmtap_outlet_wake(struct htmtap_outlet *outlet);

/* Splits the payload into as many events as it needs. */
int htmtap_emit_at(struct htmtap_emitter *emitter, enum htmtap_event_kind kind, const void *payload,
		   size_t size, u64 offset);

static inline int htmtap_emit(struct htmtap_emitter *emitter, enum htmtap_event_kind kind,
			      const void *payload, size_t size)
{
	return htmtap_emit_at(emitter, kind, payload, size, 0);
}

struct htmtap_table;

/* Whether anything watches the RECORDS events */
bool htmtap_records_observed(void);
/* For observers, it writes the records out in @scratch, which has room for HTMTAP_BATCH. */
void htmtap_emit_batch(struct htmtap_emitter *emitter, const struct htmtap_batch *batch, u64 offset,
		       const struct htmtap_table *table, struct htmtap_record *scratch);

#endif
