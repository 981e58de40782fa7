// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linked into a copy of the reader with --wrap, this prints the share of its CPU time that no
 * number of workers can spread: all outside the workers, and what they do inside a gate or
 * in the chain of stages, or to empty the ring. Waiting counts as neither. Before the share come
 * the seconds among the workers, and of those the ones for the ring and the other serial ones.
 */
#include <stdio.h>
#include <time.h>

#include "base/threads.h"
#include "device/ring.h"
#include "pipeline/chain.h"

typedef void work_fn(void *context, unsigned int index);

void __real_sequencer_enter(struct sequencer *sequencer, uint64_t piece);
void __real_sequencer_leave(struct sequencer *sequencer);
void __real_threads_run(unsigned int count, work_fn *work, void *context);
void __real_chain_init(struct chain *chain, struct stream *stream, struct sink *sink);
bool __real_ring_drain(struct ring *ring);
bool __wrap_ring_drain(struct ring *ring);
void __wrap_chain_init(struct chain *chain, struct stream *stream, struct sink *sink);
void __wrap_sequencer_enter(struct sequencer *sequencer, uint64_t piece);
void __wrap_sequencer_leave(struct sequencer *sequencer);
void __wrap_threads_run(unsigned int count, work_fn *work, void *context);

static atomic_ullong waiting, gated, draining, among_workers;
static _Thread_local uint64_t entered; /* 0 outside a gate */
static struct stage first_stage;
static struct sink own_sink;

static uint64_t cpu_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void __wrap_sequencer_enter(struct sequencer *sequencer, uint64_t piece)
{
	uint64_t before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);

	__real_sequencer_enter(sequencer, piece);
	entered = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
	waiting += entered - before;
}

void __wrap_sequencer_leave(struct sequencer *sequencer)
{
	gated += cpu_ns(CLOCK_THREAD_CPUTIME_ID) - entered;
	entered = 0;
	__real_sequencer_leave(sequencer);
}

bool __wrap_ring_drain(struct ring *ring)
{
	uint64_t before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
	bool empty = __real_ring_drain(ring);

	draining += cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before;
	return empty;
}

static void timed_batch(struct stage *stage, struct batch *batch)
{
	uint64_t before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);

	first_stage.batch(stage, batch);
	gated += entered ? 0 : cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before;
}

static int timed_take(struct sink *sink, struct product *product)
{
	uint64_t before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
	int status = own_sink.take(sink, product);

	gated += entered ? 0 : cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before;
	return status;
}

void __wrap_chain_init(struct chain *chain, struct stream *stream, struct sink *sink)
{
	__real_chain_init(chain, stream, sink);
	own_sink = *sink;
	if (sink->take && chain->early)
		sink->take = timed_take;
	first_stage = *chain->first;
	chain->first->batch = timed_batch;
}

void __wrap_threads_run(unsigned int count, work_fn *work, void *context)
{
	uint64_t before = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);

	__real_threads_run(count, work, context);
	among_workers += cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - before;
}

static __attribute__((destructor)) void print_share(void)
{
	uint64_t all = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);

	fprintf(stderr, "%.3f %.3f %.3f %.2f\n", (double)(among_workers - waiting) / 1e9,
		(double)draining / 1e9, (double)gated / 1e9,
		100.0 * (double)(all - among_workers + draining + gated) / (double)(all - waiting));
}
