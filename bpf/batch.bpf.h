/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Part of htmtap.bpf.c: packs a BATCH event. It filters the visits, and translates their data. */
#ifndef BPF_BATCH_H
#define BPF_BATCH_H

#include "worker.bpf.h"

#define ADDRESS_WORDS (sizeof(struct htmtap_address) / sizeof(__u64))
/* Each round of bpf_loop() costs a call, so the hot loops take so many items in one. */
#define GROUP 16
#define GROUPS(count) (((count) + GROUP - 1) / GROUP)
/* The barrier keeps the two bounds apart, so that the loop can be unrolled. */
#define for_each_in_group(i, left)                                                                 \
	_Pragma("unroll") for (__u64 i = 0; i < GROUP && i < ({                                    \
								 barrier_var(left);                \
								 left;                             \
							 });                                       \
			       i++)

_Static_assert(HTMTAP_ADDRESSES *ADDRESS_WORDS + 2 * HTMTAP_VISITS <= HTMTAP_COLUMN_WORDS,
	       "a batch fits an entry");

int address_may_pass(const struct htmtap_address *at);

static __always_inline void *word_at(struct worker *worker, __u64 index)
{
	return &worker->entry.packed.words[htmtap_bounded(index, HTMTAP_COLUMN_WORDS)];
}

static __always_inline const struct summary *visit_run(const struct worker *worker,
						       const struct htmtap_visit *visit)
{
	return &worker->runs[htmtap_bounded(visit->run, HTMTAP_MAX_SITES)];
}

/* Fills so many @words from @at on. */
static __always_inline bool column_fetch(struct worker *worker, __u64 at, __u64 words,
					 const void *from)
{
	__u64 size = htmtap_bounded(words, HTMTAP_COLUMN_WORDS) * sizeof(__u64);

	return !size || !bpf_probe_read_kernel(word_at(worker, at), size, from);
}

/* Ends at the first group in which the filter does not simply keep every visit. */
static long visits_survey(__u64 group, struct worker **context)
{
	struct worker *worker = *context;
	const struct htmtap_visit *visits = word_at(worker, group * GROUP);
	__u64 left = worker->entry.packed.count - group * GROUP, needs = 0;

	for_each_in_group(i, left)
		needs |= visit_run(worker, &visits[i])->needs;
	worker->needs = needs;
	return needs ? 1 : 0;
}

/* Moves a visit that stays, and its cycles, up to the last one that did. */
static __always_inline void visit_keep(struct worker *worker, __u64 index, __u64 records)
{
	struct htmtap_packed *packed = &worker->entry.packed;
	__u64 kept = packed->count++;

	packed->records += records;
	*(__u64 *)word_at(worker, kept) = *(__u64 *)word_at(worker, index);
	if (packed->cycles_at)
		*(__u64 *)word_at(worker, packed->cycles_at + kept) =
			*(__u64 *)word_at(worker, packed->cycles_at + index);
}

static long visit_select_by_run(__u64 index, struct worker **context)
{
	struct worker *worker = *context;
	const struct summary *run = visit_run(worker, word_at(worker, index));

	if (run->needs == HTMTAP_NEEDS_TOO_MUCH)
		return 0;
	worker->needs |= run->needs;
	visit_keep(worker, index, run->length);
	return 0;
}

__noinline int address_may_pass(const struct htmtap_address *at)
{
	return at ? htmtap_filter_may_pass(filter_get(), at) : 0;
}

static long visit_select_by_data(__u64 index, struct worker **context)
{
	struct worker *worker = *context;
	const struct htmtap_packed *packed = &worker->entry.packed;
	const struct htmtap_visit *visit = word_at(worker, index);
	const struct summary *run = visit_run(worker, visit);
	const struct htmtap_address *data =
		word_at(worker, packed->addresses_at +
					(visit->data - packed->first_address) * ADDRESS_WORDS);

	worker->needs = run->needs;
	for (__u64 i = 0; i < 2 * HTMTAP_RUN_SITES && i < run->accesses && worker->needs; i++)
		worker->needs &= ~address_may_pass(&data[i]);
	if (!worker->needs)
		visit_keep(worker, index, run->length);
	return 0;
}

static __always_inline void visits_select(struct worker *worker, void *select)
{
	struct htmtap_packed *packed = &worker->entry.packed;
	__u32 count = packed->count;

	packed->count = packed->records = worker->needs = 0;
	worker_loop(worker, count, select);
}

/* Leaves out the addresses before the first visit that stays, and after the last. */
static __always_inline void addresses_trim(struct worker *worker)
{
	struct htmtap_packed *packed = &worker->entry.packed;
	const struct htmtap_visit *first = word_at(worker, 0);
	const struct htmtap_visit *last = word_at(worker, packed->count - 1);

	packed->first_address = first->data;
	packed->end_address = last->data + visit_run(worker, last)->accesses;
}

static long addresses_translate(__u64 group, struct worker **context)
{
	struct worker *worker = *context;
	const struct htmtap_packed *packed = &worker->entry.packed;
	struct htmtap_address *data =
		word_at(worker, packed->addresses_at + group * GROUP * ADDRESS_WORDS);
	__u64 left = packed->end_address - packed->first_address - group * GROUP;

	for_each_in_group(i, left)
		htmtap_translate(NULL, &worker->recent, &data[i]);
	return 0;
}

static __always_inline bool task_is_kept(const struct htmtap_batch *batch)
{
	if (!settings.by_pid && !settings.by_tid)
		return true;
	return batch->flags & HTMTAP_BATCH_HAS_TASK &&
	       (!settings.by_pid || batch->pid == settings.pid) &&
	       (!settings.by_tid || batch->tid == settings.tid);
}

static __always_inline bool packed_fill(struct worker *worker)
{
	const struct htmtap_visits *visits = &worker->batch.visits;
	struct htmtap_packed *packed = &worker->entry.packed;
	__u64 address_count;

	packed->count = visits->count;
	packed->records = visits->records;
	if (!column_fetch(worker, 0, visits->count, visits->all) ||
	    !column_fetch(worker, packed->cycles_at, packed->cycles_at, visits->cycles))
		return false;
	worker_loop(worker, GROUPS(packed->count), visits_survey);
	if (worker->needs)
		visits_select(worker, visit_select_by_run);
	if (!packed->count)
		return true;

	addresses_trim(worker);
	address_count = packed->end_address - packed->first_address;
	if (!column_fetch(worker, packed->addresses_at, address_count * ADDRESS_WORDS,
			  visits->addresses + packed->first_address))
		return false;
	worker_loop(worker, GROUPS(address_count), addresses_translate);
	if (worker->needs)
		visits_select(worker, visit_select_by_data);
	if (packed->count)
		worker->entry.event.size +=
			(packed->addresses_at + address_count * ADDRESS_WORDS) * sizeof(__u64);
	return true;
}

/* No less than the entry of worker->batch takes */
static __always_inline __u64 batch_size(const struct worker *worker)
{
	const struct htmtap_visits *visits = &worker->batch.visits;

	return (2 * visits->count + (visits->end_address - visits->first_address) * ADDRESS_WORDS) *
	       sizeof(__u64);
}

/* Makes the entry for worker->batch. Returns false if a column cannot be read. */
static __always_inline bool batch_pack(struct worker *worker)
{
	const struct htmtap_visits *visits = &worker->batch.visits;
	struct htmtap_packed *packed = &worker->entry.packed;

	worker->entry.event.size = __builtin_offsetof(struct htmtap_packed, words);
	packed->first_seq = visits->first_seq;
	packed->first_cycle = visits->first_cycle;
	packed->offered = visits->records;
	packed->count = packed->records = 0;
	packed->cycles_at = visits->cycles ? visits->count : 0;
	packed->addresses_at = packed->cycles_at + visits->count;
	return !task_is_kept(&worker->batch) || packed_fill(worker);
}

#endif
