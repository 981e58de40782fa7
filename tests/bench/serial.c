// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linked into a copy of the reader with --wrap, this prints the share of its CPU time that no
 * number of workers can spread: all outside the workers, and what they do inside a gate or
 * in the chain of stages. Waiting counts as neither.
 */
#include <stdio.h>
#include <time.h>

#include "base/threads.h"
#include "pipeline/chain.h"

typedef void work_fn(void *context, unsigned int index);

void __real_sequencer_enter(struct sequencer *sequencer, uint64_t piece);
void __real_sequencer_leave(struct sequencer *sequencer);
void __real_threads_run(unsigned int count, work_fn *work, void *context);
void __real_chain_init(struct chain *chain, struct stream *stream, struct sink *sink);
void __wrap_chain_init(struct chain *chain, struct stream *stream, struct sink *sink);
void __wrap_sequencer_enter(struct sequencer *sequencer, uint64_t piece);
void __wrap_sequencer_leave(struct sequencer *sequencer);
void __wrap_threads_run(unsigned int count, work_fn *work, void *context);

static atomic_ullong waiting, gated, among_workers;
static _Thread_local uint64_t entered; /* 0 outside a gate */
static struct stage first_stage;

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

static void timed_batch(struct stage *stage, struct batch *batch)
{
	uint64_t before = cpu_ns(CLOCK_THREAD_CPUTIME_ID);

	first_stage.batch(stage, batch);
	gated += entered ? 0 : cpu_ns(CLOCK_THREAD_CPUTIME_ID) - before;
}

void __wrap_chain_init(struct chain *chain, struct stream *stream, struct sink *sink)
{
	__real_chain_init(chain, stream, sink);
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

	fprintf(stderr, "%.2f\n",
		100.0 * (double)(all - among_workers + gated) / (double)(all - waiting));
}
