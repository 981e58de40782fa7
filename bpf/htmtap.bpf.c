// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Translates, classifies and filters a capture's records, and puts its events into the ring.
 *
 * Each reader loads its own copy, which answers only its own capture. The module offers that
 * capture's events one at a time, so the variables here need no locks and no per-CPU copies.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* Global functions are verified once, not once for each path that leads to them. */
int recent_refill(__u64 phys);
int facts_learn(__u64 insn);

#define htmtap_range_index(index) htmtap_bounded(index, HTMTAP_MAX_RANGES)
#define htmtap_recent_miss(slot, map, phys) recent_refill(phys)

#include "settings.h"

#include <htmtap/facts_cache.h>
#include <htmtap/map.h>

char LICENSE[] SEC("license") = "GPL";

const volatile struct htmtap_settings settings = {};
struct htmtap_watch watch;

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, HTMTAP_RING_SIZE);
} ring SEC(".maps");

/* One value, so that a search needs no helper call. The slack lets a slice land at any index. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, HTMTAP_MAX_RANGES * sizeof(struct htmtap_range) + HTMTAP_MAX_PAYLOAD);
} ranges SEC(".maps");

static __u32 range_count;
static struct htmtap_recent recent;
static struct htmtap_facts_cache facts;
static struct htmtap_entry entry;
static __u64 kept;

static __always_inline struct htmtap_range *ranges_get(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&ranges, &zero);
}

/* Without the barrier, the compiler would take the filter for the zeros that it sees here. */
static __always_inline const struct htmtap_filter *filter_get(void)
{
	const struct htmtap_filter *filter = (const void *)&settings.filter;

	barrier_var(filter);
	return filter;
}

__noinline int recent_refill(__u64 phys)
{
	struct htmtap_map map = { ranges_get(), range_count };

	if (map.ranges)
		htmtap_recent_fill(htmtap_recent_slot(&recent, phys), &map, phys);
	return 0;
}

__noinline int facts_learn(__u64 insn)
{
	htmtap_facts_learn(htmtap_facts_slot(&facts, insn), insn);
	return 0;
}

/* In C, the compiler may check one copy of @index and use another, which 6.1 cannot follow. */
static __always_inline struct htmtap_record *record_at(__u64 index)
{
	asm volatile("if %0 < %1 goto +1; %0 = 0" : "+r"(index) : "i"(HTMTAP_BATCH));
	return &entry.records[index];
}

static long record_process(__u64 index, void *unused)
{
	struct htmtap_record *rec = record_at(index);

	if (index >= HTMTAP_BATCH)
		return 1;
	htmtap_translate_code(NULL, &recent, rec);
	htmtap_translate_data(NULL, &recent, rec);
	if (rec->type == HTMTAP_INSN) {
		const struct htmtap_facts_slot *slot = htmtap_facts_slot(&facts, rec->insn);

		if (htmtap_unlikely(slot->insn != rec->insn))
			facts_learn(rec->insn);
		rec->facts = slot->facts;
	}
	if (settings.watching && !watch.seen)
		watch.seen = rec->mode == HTMTAP_MODE_USER && htmtap_ea_in(&watch.span, &rec->ip);

	if (!htmtap_filter_keeps(filter_get(), rec))
		return 0;
	if (kept != index)
		*record_at(kept) = *rec;
	kept++;
	return 0;
}

/* Copies the offer into `entry`. UNANSWERED means that it is another capture's. */
static __always_inline enum htmtap_verdict entry_fetch(struct bpf_raw_tracepoint_args *offer)
{
	struct htmtap_event event;
	__u64 size;

	if (bpf_probe_read_kernel(&event, sizeof(event), (void *)offer->args[1]) ||
	    event.capture != settings.capture)
		return HTMTAP_UNANSWERED;
	entry.event = event;
	size = event.size;
	if (size > HTMTAP_MAX_PAYLOAD ||
	    (size && bpf_probe_read_kernel(entry.payload, size, (void *)offer->args[2])))
		return HTMTAP_FAILED;
	return HTMTAP_ACCEPTED;
}

static __always_inline enum htmtap_verdict entry_export(void)
{
	__u64 size = entry.event.size;

	if (size > HTMTAP_MAX_PAYLOAD)
		return HTMTAP_FAILED;
	if (bpf_ringbuf_output(&ring, &entry, sizeof(entry.event) + size, 0))
		return HTMTAP_AGAIN;
	return HTMTAP_ACCEPTED;
}

static __always_inline int answer(struct bpf_raw_tracepoint_args *offer,
				  enum htmtap_verdict verdict)
{
	if (verdict != HTMTAP_UNANSWERED)
		((struct htmtap_answer *)offer->args[0])->verdict = verdict;
	return 0;
}

static __always_inline int pass_on(struct bpf_raw_tracepoint_args *offer)
{
	enum htmtap_verdict verdict = entry_fetch(offer);

	return answer(offer, verdict == HTMTAP_ACCEPTED ? entry_export() : verdict);
}

static long recent_forget(__u64 index, void *unused)
{
	recent.ranges[htmtap_bounded(index, 1U << HTMTAP_RECENT_BITS)].size = 0;
	return 0;
}

/* Until the last slice has come there is no map. */
static __always_inline enum htmtap_verdict ranges_store(void)
{
	struct htmtap_range *table = ranges_get();
	__u64 size = entry.event.size, first = entry.event.offset / sizeof(*table);
	__u64 count = entry.event.total / sizeof(*table);

	if (!table || size > HTMTAP_MAX_PAYLOAD || count > HTMTAP_MAX_RANGES ||
	    bpf_probe_read_kernel(&table[htmtap_range_index(first)], size, entry.payload))
		return HTMTAP_FAILED;
	range_count = entry.event.offset + size == entry.event.total ? count : 0;
	bpf_loop(1U << HTMTAP_RECENT_BITS, recent_forget, NULL, 0);
	return HTMTAP_ACCEPTED;
}

SEC("raw_tp.w/htmtap_map")
int on_map(struct bpf_raw_tracepoint_args *offer)
{
	enum htmtap_verdict verdict = entry_fetch(offer);

	if (verdict == HTMTAP_ACCEPTED)
		verdict = ranges_store();
	return answer(offer, verdict == HTMTAP_ACCEPTED ? entry_export() : verdict);
}

SEC("raw_tp.w/htmtap_records")
int on_records(struct bpf_raw_tracepoint_args *offer)
{
	enum htmtap_verdict verdict = entry_fetch(offer);

	if (verdict != HTMTAP_ACCEPTED)
		return answer(offer, verdict);
	kept = 0;
	bpf_loop(entry.event.size / sizeof(struct htmtap_record), record_process, NULL, 0);
	/* event.total still says how many there were, so only an accepted batch is counted. */
	entry.event.size = kept * sizeof(struct htmtap_record);
	return answer(offer, entry_export());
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
