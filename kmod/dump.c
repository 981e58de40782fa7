// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs the workers of a dump. Each takes piece after piece through these stages:
 *
 *	read	one at a time for each target	a hypervisor call
 *	guess	at the same time		decodes from a guessed state
 *	join	in order, for each target	checks the guess, or else decodes again
 *	emit	at the same time		BPF translates, filters and fills the ring
 *
 * Workers are kernel threads, so no signal ever comes between two stages. A thread is made when
 * there is first a piece for it, and stays until the capture ends.
 */
#include <linux/cpumask.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "dump.h"
#include "piece.h"
#include "schedule.h"
#include "trace.h"

struct dump_worker {
	struct htmtap_dump *dump;
	unsigned int index;
	struct task_struct *thread;
	bool busy;  /* it has been called to work, and has not run out of that */
	u32 passes; /* the dump's, when it last took a piece */
	/* Its `hv` is cancelled when the piece is no longer wanted. The thread sleeps on hv.wait.
	 */
	struct htmtap_piece_context context;
};

struct htmtap_dump {
	struct htmtap_capture *capture;
	struct htmtap_target_dump targets[HTMTAP_MAX_TARGETS];
	/* These are set while no worker is busy. */
	u32 passes;
	u64 last_bytes;
	int nice;

	struct mutex lock; /* over the rest, and the workers' `busy` */
	struct htmtap_schedule schedule;
	struct dump_worker *workers[HTMTAP_MAX_WORKERS];
	unsigned int most_workers; /* fewer than were claimed once memory has been short */
	unsigned int busy_workers;
	bool announced; /* the window's map has been emitted, so any target may begin */
	int error;	/* which ends the whole pass */

	struct cpumask callers_cpus;
	unsigned int traced_cpus[HTMTAP_MAX_TARGETS]; /* nr_cpu_ids or more where unknown */
	unsigned long located; /* the targets for which this pass has set that */
	struct cpumask cpus;   /* the workers' */
};

static int worker_thread(void *data);

static struct dump_worker *worker_new(struct htmtap_dump *dump, unsigned int index)
{
	struct dump_worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL);
	struct htmtap_capture *capture = dump->capture;
	struct htmtap_piece_context *context;

	if (!worker)
		return NULL;
	worker->dump = dump;
	worker->index = index;
	context = &worker->context;
	context->capture = capture;
	context->emitter =
		(struct htmtap_emitter){ &capture->outlet,
					 &context->hv,
					 { .capture = capture->claim.capture, .worker = index } };
	if (htmtap_hcall_init(&context->hv, htmtap_chunk_size()))
		goto free_worker;
	worker->thread = kthread_run(worker_thread, worker, "htmtap-dump%u", index);
	if (IS_ERR(worker->thread))
		goto free_buffer;
	return worker;

free_buffer:
	htmtap_hcall_destroy(&context->hv);
free_worker:
	kfree(worker);
	return NULL;
}

static void worker_free(struct dump_worker *worker)
{
	kthread_stop(worker->thread);
	htmtap_records_free(worker->context.records);
	htmtap_hcall_destroy(&worker->context.hv);
	kfree(worker);
}

/* The workers use the caller's CPUs, but leave the traced ones to the workload if they can. */
static void dump_place_workers(struct htmtap_dump *dump)
{
	lockdep_assert_held(&dump->lock);
	cpumask_copy(&dump->cpus, &dump->callers_cpus);
	for (unsigned int i = 0; i < dump->schedule.target_count; i++)
		if (dump->traced_cpus[i] < nr_cpu_ids)
			cpumask_clear_cpu(dump->traced_cpus[i], &dump->cpus);
	if (!cpumask_intersects(&dump->cpus, cpu_active_mask))
		cpumask_copy(&dump->cpus, &dump->callers_cpus);
	for (unsigned int i = 0; i < HTMTAP_MAX_WORKERS && dump->workers[i]; i++)
		if (!cpumask_equal(&dump->workers[i]->thread->cpus_mask, &dump->cpus))
			set_cpus_allowed_ptr(dump->workers[i]->thread, &dump->cpus);
}

const struct cpumask *htmtap_dump_cpus(const struct htmtap_dump *dump)
{
	return &dump->cpus;
}

static void dump_fail(struct htmtap_dump *dump, int err)
{
	lockdep_assert_held(&dump->lock);
	dump->error = dump->error ?: err;
	for (unsigned int i = 0; i < HTMTAP_MAX_WORKERS && dump->workers[i]; i++)
		htmtap_hcall_cancel(&dump->workers[i]->context.hv);
	htmtap_outlet_wake(&dump->capture->outlet);
}

/* Worker @index has no memory. A dump can do without all but the first. */
static void dump_do_without(struct htmtap_dump *dump, unsigned int index)
{
	if (index)
		dump->most_workers = min(dump->most_workers, index);
	else
		dump_fail(dump, -ENOMEM);
}

/* Wakes one more worker if there is a piece for it. The lowest numbers know the most sites. */
static void dump_call_worker(struct htmtap_dump *dump)
{
	unsigned int limit = min(dump->most_workers, dump->schedule.workers), index = 0;
	struct dump_worker *worker;

	lockdep_assert_held(&dump->lock);
	while (index < limit && dump->workers[index] && dump->workers[index]->busy)
		index++;
	if (index == limit || dump->error || htmtap_schedule_next(&dump->schedule) < 0)
		return;
	worker = dump->workers[index] ?: worker_new(dump, index);
	if (!worker) {
		dump_do_without(dump, index);
		return;
	}
	dump->workers[index] = worker;
	WRITE_ONCE(dump->busy_workers, dump->busy_workers + 1);
	/* Pairs with the acquire in worker_thread(), which then sees this pass's settings. */
	smp_store_release(&worker->busy, true);
	wake_up(&worker->context.hv.wait);
}

static void worker_rest(struct dump_worker *worker)
{
	struct htmtap_dump *dump = worker->dump;

	lockdep_assert_held(&dump->lock);
	WRITE_ONCE(worker->busy, false);
	WRITE_ONCE(dump->busy_workers, dump->busy_workers - 1);
	if (!dump->busy_workers)
		wake_up(&dump->capture->hv.wait);
}

/* Returns false if there is no piece now. Whoever changes that looks for the next one itself. */
static bool worker_take(struct dump_worker *worker)
{
	struct htmtap_piece_context *context = &worker->context;
	struct htmtap_dump *dump = worker->dump;
	int target;

	mutex_lock(&dump->lock);
	htmtap_schedule_release(&dump->schedule, worker->index);
	if (context->emitter.error)
		dump_fail(dump, context->emitter.error);
	target = dump->error ? -1 : htmtap_schedule_next(&dump->schedule);
	if (target < 0) {
		worker_rest(worker);
	} else {
		context->target = &dump->targets[target];
		context->piece = (struct htmtap_piece){
			.number = htmtap_schedule_take(&dump->schedule, worker->index, target),
			.dump = dump->passes - 1,
			.target = target,
		};
		WRITE_ONCE(context->hv.cancelled, false);
		if (dump->announced)
			dump_call_worker(dump);
	}
	mutex_unlock(&dump->lock);
	return target >= 0;
}

static struct htmtap_queue *worker_queue(const struct dump_worker *worker)
{
	return &worker->dump->schedule.queues[worker->context.piece.target];
}

static void worker_trace(const struct dump_worker *worker, enum htmtap_stage stage)
{
	trace_htmtap_stage(&worker->context.emitter.event, &worker->context.piece, stage);
}

/* No other worker is busy before this is done, so `announced` can be tested without the lock. */
static void worker_announce(struct dump_worker *worker)
{
	struct htmtap_dump *dump = worker->dump;

	if (dump->announced)
		return;
	htmtap_piece_announce(&worker->context);
	mutex_lock(&dump->lock);
	dump->announced = true;
	dump_call_worker(dump);
	mutex_unlock(&dump->lock);
}

static void worker_read(struct dump_worker *worker)
{
	struct htmtap_queue *queue = worker_queue(worker);
	struct htmtap_dump *dump = worker->dump;

	worker_trace(worker, HTMTAP_STAGE_READ);
	htmtap_piece_read(&worker->context, dump->last_bytes);
	mutex_lock(&dump->lock);
	queue->reading = false;
	queue->exhausted |= worker->context.chunk.end;
	dump_call_worker(dump);
	mutex_unlock(&dump->lock);
}

/* Returns false if the piece is no longer wanted. */
static bool worker_await_turn(struct dump_worker *worker)
{
	struct htmtap_piece_context *context = &worker->context;
	const struct htmtap_queue *queue = worker_queue(worker);

	/* Pairs with the release in dump_pass_turn(), so that the last piece's join is seen. */
	wait_event_idle(context->hv.wait,
			smp_load_acquire(&queue->joined) == context->piece.number ||
				READ_ONCE(context->hv.cancelled));
	return !READ_ONCE(context->hv.cancelled);
}

/* If the trace has @ended, the pieces that were read ahead are no part of it. */
static void dump_pass_turn(struct htmtap_dump *dump, struct htmtap_queue *queue, bool ended)
{
	u64 next = queue->joined + 1;

	lockdep_assert_held(&dump->lock);
	queue->exhausted |= ended;
	/* Pairs with the acquire in worker_await_turn(). */
	if (!ended)
		smp_store_release(&queue->joined, next);
	for (unsigned int i = 0; i < dump->schedule.workers; i++) {
		const struct htmtap_assignment *assignment = &dump->schedule.assignments[i];

		if (assignment->queue != queue || assignment->number < next)
			continue;
		if (ended)
			htmtap_hcall_cancel(&dump->workers[i]->context.hv);
		else if (assignment->number == next)
			wake_up(&dump->workers[i]->context.hv.wait);
	}
}

static void worker_join(struct dump_worker *worker)
{
	struct htmtap_piece_context *context = &worker->context;
	struct htmtap_dump *dump = worker->dump;
	unsigned int cpu;
	bool ended;

	worker_trace(worker, HTMTAP_STAGE_JOIN);
	ended = htmtap_piece_join(context);
	cpu = htmtap_piece_traced_cpu(context);
	mutex_lock(&dump->lock);
	dump_pass_turn(dump, worker_queue(worker), ended);
	if (cpu < nr_cpu_ids && !__test_and_set_bit(context->piece.target, &dump->located)) {
		dump->traced_cpus[context->piece.target] = cpu;
		dump_place_workers(dump);
	}
	mutex_unlock(&dump->lock);
}

static void worker_do_piece(struct dump_worker *worker)
{
	struct htmtap_piece_context *context = &worker->context;

	worker_announce(worker);
	worker_read(worker);
	if (worker->dump->schedule.workers > 1 && context->piece.number >= HTMTAP_SOLO_PIECES) {
		worker_trace(worker, HTMTAP_STAGE_GUESS);
		htmtap_piece_guess(context);
	}
	if (worker_await_turn(worker)) {
		worker_join(worker);
		worker_trace(worker, HTMTAP_STAGE_EMIT);
		htmtap_piece_emit(context);
	}
	worker_trace(worker, HTMTAP_STAGE_DONE);
}

/* The thread allocates its own memory, which is then near its CPU. */
static bool worker_prepare(struct dump_worker *worker)
{
	struct htmtap_piece_context *context = &worker->context;
	struct htmtap_capture *capture = context->capture;
	struct htmtap_dump *dump = worker->dump;

	if (worker->passes == dump->passes)
		return true;
	if (!(capture->claim.flags & HTMTAP_CLAIM_RAW)) {
		context->records =
			context->records ?: htmtap_records_new(capture, &context->emitter);
		if (!context->records)
			return false;
		htmtap_records_begin_dump(context->records, capture->window.generation);
	}
	set_user_nice(current, dump->nice);
	context->emitter.event.window = capture->dumped_windows;
	context->emitter.error = 0;
	worker->passes = dump->passes;
	return true;
}

static void worker_work(struct dump_worker *worker)
{
	struct htmtap_dump *dump = worker->dump;

	if (worker_prepare(worker)) {
		while (worker_take(worker))
			worker_do_piece(worker);
		return;
	}
	mutex_lock(&dump->lock);
	dump_do_without(dump, worker->index);
	worker_rest(worker);
	mutex_unlock(&dump->lock);
}

static int worker_thread(void *data)
{
	struct dump_worker *worker = data;

	/* Newer kernels discard a mask that was set before the thread first ran. */
	mutex_lock(&worker->dump->lock);
	set_cpus_allowed_ptr(current, &worker->dump->cpus);
	mutex_unlock(&worker->dump->lock);

	for (;;) {
		/* Pairs with the release in dump_call_worker(). */
		wait_event_idle(worker->context.hv.wait,
				smp_load_acquire(&worker->busy) || kthread_should_stop());
		if (kthread_should_stop())
			return 0;
		worker_work(worker);
	}
}

/* Observers are promised their records in order, which only one worker gives. */
void htmtap_dump_start(struct htmtap_dump *dump, u64 last_bytes)
{
	const struct htmtap_claim *claim = &dump->capture->claim;

	mutex_lock(&dump->lock);
	dump->passes++;
	dump->last_bytes = last_bytes;
	dump->nice = task_nice(current);
	dump->error = 0;
	dump->located = 0;
	htmtap_schedule_init(&dump->schedule, claim->target_count,
			     htmtap_records_observed() ? 1 : max(claim->workers, 1U));
	cpumask_copy(&dump->callers_cpus, current->cpus_ptr);
	dump_place_workers(dump);
	dump_call_worker(dump);
	mutex_unlock(&dump->lock);
}

/* A target that fails does not stop the others, so the result does not depend on who was first. */
static int dump_result(struct htmtap_dump *dump)
{
	for (unsigned int i = 0; i < dump->schedule.target_count && !dump->error; i++) {
		if (!dump->targets[i].error)
			continue;
		dump->capture->hv.failure = dump->targets[i].failure;
		return dump->targets[i].error;
	}
	return dump->error;
}

/* The last worker rests under the lock, so taking that orders all they did before what follows. */
int htmtap_dump_wait(struct htmtap_dump *dump)
{
	struct htmtap_hcall_context *hv = &dump->capture->hv;
	int err;

	if (wait_event_interruptible(hv->wait,
				     !READ_ONCE(dump->busy_workers) || READ_ONCE(hv->cancelled)))
		return HTMTAP_INTERRUPTED;
	mutex_lock(&dump->lock);
	err = dump->busy_workers ? -ECANCELED : dump_result(dump);
	mutex_unlock(&dump->lock);
	return err ?: READ_ONCE(hv->cancelled) ? -ECANCELED : 0;
}

void htmtap_dump_end_window(struct htmtap_dump *dump)
{
	mutex_lock(&dump->lock);
	if (dump->busy_workers)
		dump_fail(dump, -ECANCELED);
	mutex_unlock(&dump->lock);
	wait_event(dump->capture->hv.wait, !READ_ONCE(dump->busy_workers));

	mutex_lock(&dump->lock);
	dump->announced = false;
	for (unsigned int i = 0; i < HTMTAP_MAX_TARGETS; i++)
		htmtap_buffer_close(&dump->targets[i].buffer);
	mutex_unlock(&dump->lock);
}

struct htmtap_dump *htmtap_dump_new(struct htmtap_capture *capture)
{
	struct htmtap_dump *dump = kvzalloc(sizeof(*dump), GFP_KERNEL);

	if (!dump)
		return NULL;
	dump->capture = capture;
	dump->most_workers = HTMTAP_MAX_WORKERS;
	mutex_init(&dump->lock);
	for (unsigned int i = 0; i < capture->claim.target_count; i++) {
		dump->traced_cpus[i] = nr_cpu_ids;
		if (htmtap_trace_init(&dump->targets[i].trace, i)) {
			htmtap_dump_free(dump);
			return NULL;
		}
	}
	return dump;
}

void htmtap_dump_free(struct htmtap_dump *dump)
{
	if (!dump)
		return;
	for (unsigned int i = 0; i < HTMTAP_MAX_WORKERS && dump->workers[i]; i++)
		worker_free(dump->workers[i]);
	for (unsigned int i = 0; i < HTMTAP_MAX_TARGETS; i++)
		htmtap_trace_destroy(&dump->targets[i].trace);
	mutex_destroy(&dump->lock);
	kvfree(dump);
}
