// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/recording/chunk_queue.h"

/* A chunk writer's tables follow it into another CPU's cache, so it gets so many bytes at once. */
#define SHIFT_BYTES ((size_t)1 << 20)
/* So many may wait for each worker. A full chunk takes about twice that. */
#define WORKER_BYTES ((size_t)32 << 20)

struct job {
	GQueue inputs;
	size_t size; /* of those */
	GQueue sealed;
	struct chunk_writer *writer; /* NULL before the first shift, and after the last */
	bool closed;		     /* it has got its last input */
	bool busy;		     /* a worker has its writer */
};

struct chunk_queue {
	const char *path;

	GMutex lock; /* over the rest */
	GCond shift_ended;
	GQueue jobs;
	GQueue spare_writers;
	size_t size; /* of all inputs that are not written yet, which is never 0 for any */
	unsigned int workers;
	bool has_helpers;
	unsigned int helpers; /* that run */
	bool is_starting;     /* one of those has not looked for a job yet */
};

static size_t input_size(const struct chunk_input *input)
{
	return sizeof(*input) + input->items_size +
	       (input->compact ? input->compact->product.size : 0);
}

struct chunk_queue *chunk_queue_new(const char *path)
{
	struct chunk_queue *queue = g_new0(struct chunk_queue, 1);

	queue->path = path;
	return queue;
}

static void job_free(void *data)
{
	struct job *job = data;

	g_queue_clear_full(&job->inputs, (GDestroyNotify)chunk_input_free);
	g_queue_clear_full(&job->sealed, (GDestroyNotify)sealed_chunk_free);
	g_clear_pointer(&job->writer, chunk_writer_free);
	g_free(job);
}

void chunk_queue_free(struct chunk_queue *queue)
{
	g_mutex_lock(&queue->lock);
	while (queue->helpers)
		g_cond_wait(&queue->shift_ended, &queue->lock);
	g_mutex_unlock(&queue->lock);
	g_queue_clear_full(&queue->jobs, job_free);
	g_queue_clear_full(&queue->spare_writers, (GDestroyNotify)chunk_writer_free);
	g_cond_clear(&queue->shift_ended);
	g_mutex_clear(&queue->lock);
	g_free(queue);
}

void chunk_queue_add_worker(struct chunk_queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	queue->workers++;
}

void chunk_queue_allow_helpers(struct chunk_queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	queue->has_helpers = true;
}

void chunk_queue_add(struct chunk_queue *queue, struct chunk_input *input)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
	struct job *job = g_queue_peek_tail(&queue->jobs);

	if (!job || job->closed) {
		job = g_new0(struct job, 1);
		g_queue_push_tail(&queue->jobs, job);
	}
	g_queue_push_tail(&job->inputs, input);
	job->closed = input->ends_chunk;
	job->size += input_size(input);
	queue->size += input_size(input);
}

static bool job_is_done(const struct job *job)
{
	return job->closed && !job->size && !job->busy;
}

struct sealed_chunk *chunk_queue_take(struct chunk_queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
	struct job *job = g_queue_peek_head(&queue->jobs);
	struct sealed_chunk *chunk = job ? g_queue_pop_head(&job->sealed) : NULL;

	if (job && !job->sealed.length && job_is_done(job))
		job_free(g_queue_pop_head(&queue->jobs));
	return chunk;
}

/* The caller holds the lock, here and in the next two. Returns the oldest job that has work. */
static struct job *queue_find_job(const struct chunk_queue *queue, size_t least)
{
	for (const GList *link = queue->jobs.head; link; link = link->next) {
		struct job *job = link->data;

		if (!job->busy && job->size >= (job->closed ? 1 : least))
			return job;
	}
	return NULL;
}

/* Returns false if no job is free that has ended or has @least bytes. It drops the lock. */
static bool queue_do_shift(struct chunk_queue *queue, size_t least)
{
	struct job *job = queue_find_job(queue, least);
	GQueue inputs = G_QUEUE_INIT, sealed = G_QUEUE_INIT;
	size_t size = 0;

	if (!job)
		return false;
	while (job->inputs.length && size < SHIFT_BYTES) {
		size += input_size(g_queue_peek_head(&job->inputs));
		g_queue_push_tail_link(&inputs, g_queue_pop_head_link(&job->inputs));
	}
	job->size -= size;
	job->busy = true;
	job->writer = job->writer ?: g_queue_pop_head(&queue->spare_writers);
	g_mutex_unlock(&queue->lock);

	job->writer = job->writer ?: chunk_writer_new(queue->path);
	while (inputs.length)
		chunk_writer_add(job->writer, g_queue_pop_head(&inputs), &sealed);

	g_mutex_lock(&queue->lock);
	while (sealed.length)
		g_queue_push_tail_link(&job->sealed, g_queue_pop_head_link(&sealed));
	job->busy = false;
	if (job_is_done(job))
		g_queue_push_head(&queue->spare_writers, g_steal_pointer(&job->writer));
	queue->size -= size;
	g_cond_broadcast(&queue->shift_ended);
	return true;
}

/* Inputs that cannot be taken are those of a busy job, whose shift will end. */
static void queue_shrink(struct chunk_queue *queue, size_t most)
{
	while (queue->size > most)
		if (!queue_do_shift(queue, 1))
			g_cond_wait(&queue->shift_ended, &queue->lock);
}

const struct chunk_writer *chunk_queue_settle(struct chunk_queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
	const struct job *job;

	queue_shrink(queue, 0);
	job = g_queue_peek_tail(&queue->jobs);
	return job ? job->writer : NULL;
}

static void *queue_help(void *data)
{
	struct chunk_queue *queue = data;
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	queue->is_starting = false;
	while (queue_do_shift(queue, SHIFT_BYTES))
		continue;
	queue->helpers--;
	g_cond_broadcast(&queue->shift_ended);
	return NULL;
}

/* A helper lasts only while there is work, so it has the CPUs that its worker has then. */
static bool queue_start_helper(struct chunk_queue *queue)
{
	GThread *thread = NULL;

	if (queue->has_helpers && queue->helpers + 1 < queue->workers)
		thread = g_thread_try_new("htmtap:chunks", queue_help, queue, NULL);
	if (!thread)
		return false;
	g_thread_unref(thread);
	queue->helpers++;
	queue->is_starting = true;
	return true;
}

void chunk_queue_work(struct chunk_queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	if (!queue->is_starting && queue_find_job(queue, SHIFT_BYTES) && !queue_start_helper(queue))
		queue_do_shift(queue, SHIFT_BYTES);
	queue_shrink(queue, queue->workers * WORKER_BYTES);
}

void chunk_queue_work_off(struct chunk_queue *queue)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);

	while (queue_do_shift(queue, 1))
		continue;
}
