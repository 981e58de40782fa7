// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Translates, classifies and filters a capture's records, and puts its events into the ring.
 *
 * Each reader loads its own copy, which answers only its own capture. Each of the module's workers
 * offers its events one at a time, and has its own state here, so nothing needs a lock.
 */
#include "batch.bpf.h"
#include "map.bpf.h"
#include "ring.bpf.h"
#include "runs.bpf.h"

char LICENSE[] SEC("license") = "GPL";

static __always_inline int answer(struct bpf_raw_tracepoint_args *offer,
				  enum htmtap_verdict verdict)
{
	((struct htmtap_answer *)offer->args[0])->verdict = verdict;
	return 0;
}

/* Copies the offer into its worker's entry. Returns NULL if there is no more to do for it. */
static __always_inline struct worker *offer_fetch(struct bpf_raw_tracepoint_args *offer)
{
	struct htmtap_event event;
	struct worker *worker;
	__u64 size;

	if (bpf_probe_read_kernel(&event, sizeof(event), (void *)offer->args[1]) ||
	    event.capture != settings.capture)
		return NULL;
	size = event.size;
	if (!ring_has_room(size)) {
		answer(offer, ring_refuse());
		return NULL;
	}
	worker = bpf_map_lookup_elem(&workers, &event.worker);
	barrier_var(size);
	if (!worker || size > HTMTAP_MAX_PAYLOAD ||
	    (size && bpf_probe_read_kernel(worker->entry.payload, size, (void *)offer->args[2]))) {
		answer(offer, HTMTAP_FAILED);
		return NULL;
	}
	worker->entry.event = event;
	return worker;
}

static __always_inline int pass_on(struct bpf_raw_tracepoint_args *offer)
{
	struct worker *worker = offer_fetch(offer);

	return worker ? answer(offer, entry_export(&worker->entry)) : 0;
}

SEC("raw_tp.w/htmtap_map")
int on_map(struct bpf_raw_tracepoint_args *offer)
{
	struct worker *worker = offer_fetch(offer);

	if (!worker)
		return 0;
	return answer(offer,
		      ranges_store(&worker->entry) ? entry_export(&worker->entry) : HTMTAP_FAILED);
}

SEC("raw_tp.w/htmtap_batch")
int on_batch(struct bpf_raw_tracepoint_args *offer)
{
	struct worker *worker = offer_fetch(offer);

	if (!worker)
		return 0;
	if (worker->entry.event.kind == HTMTAP_EVENT_SITES) {
		sites_take(worker);
	} else if (worker->entry.event.kind == HTMTAP_EVENT_RUNS) {
		runs_take(worker);
	} else {
		worker->batch = *(struct htmtap_batch *)worker->entry.payload;
		if (!ring_has_room(batch_size(worker)))
			return answer(offer, ring_refuse());
		if (!batch_pack(worker))
			return answer(offer, HTMTAP_FAILED);
	}
	return answer(offer, entry_export(&worker->entry));
}

SEC("raw_tp.w/htmtap_page")
int on_page(struct bpf_raw_tracepoint_args *offer)
{
	return pass_on(offer);
}

SEC("raw_tp.w/htmtap_raw")
int on_raw(struct bpf_raw_tracepoint_args *offer)
{
	return pass_on(offer);
}

SEC("raw_tp.w/htmtap_note")
int on_note(struct bpf_raw_tracepoint_args *offer)
{
	return pass_on(offer);
}
