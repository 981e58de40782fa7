// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No thread is set aside for the ring. A worker that has nothing to do drains it, until the piece
 * that is due is whole. So when the pipeline is behind, the ring fills and the module waits.
 */
#include "live/collector.h"

#include <string.h>
#include <unistd.h>

#define IDLE_NS 100000000
#define FIRST_PIECE_BYTES ((size_t)1 << 20)

/* What a piece has for each entry */
struct held_entry {
	struct mirror *mirror; /* a reference, for a BATCH */
	struct htmtap_entry entry;
};

struct piece {
	struct htmtap_piece place; /* first, as the key of `early` */
	unsigned int worker;
	GByteArray *entries; /* none in a piece that only tells that the ring is idle */
};

struct job {
	struct piece *piece; /* from its take() to its join() */
};

struct collector {
	struct pieces pieces;
	struct stream *stream;
	struct entry_sink *sink;
	struct ring *ring;
	const struct latch *done;
	GAsyncQueue *spare; /* pieces */

	/* These are for the worker that drains. */
	struct {
		struct piece *open;
		struct mirror *mirror;
	} sources[HTMTAP_MAX_WORKERS];
	GHashTable *early; /* a set of whole pieces, by their places */
	struct htmtap_piece next;
	bool owes_idle;

	GMutex lock; /* over the rest */
	bool draining;
	bool ended;
	struct piece *due; /* it waits for its worker */
	struct waiter {
		GCond called;
		bool sleeps;
		pid_t tid; /* 0 until its thread has come */
	} waiters[HTMTAP_MAX_WORKERS];
};

static size_t held_size(const struct htmtap_entry *entry)
{
	size_t size = offsetof(struct held_entry, entry.payload) + entry->event.size;

	return size + -size % sizeof(uint64_t);
}

#define piece_for_each(held, piece)                                                                \
	for (struct held_entry * (held) = (void *)(piece)->entries->data;                          \
	     (uint8_t *)(held) < (piece)->entries->data + (piece)->entries->len;                   \
	     (held) = (void *)((uint8_t *)(held) + held_size(&(held)->entry)))

static struct piece *piece_new(struct collector *collector, unsigned int worker)
{
	struct piece *piece = g_async_queue_try_pop(collector->spare);

	if (!piece) {
		piece = g_new0(struct piece, 1);
		piece->entries = g_byte_array_sized_new(FIRST_PIECE_BYTES - 1);
	}
	piece->worker = worker;
	return piece;
}

static void piece_clear(struct piece *piece)
{
	piece_for_each(held, piece)
		mirror_unref(held->mirror);
	g_byte_array_set_size(piece->entries, 0);
}

static void piece_free(void *data)
{
	struct piece *piece = data;

	if (!piece)
		return;
	piece_clear(piece);
	g_byte_array_unref(piece->entries);
	g_free(piece);
}

/* The ring is read-only, and the pipeline's stages work in place. */
static void piece_add(struct piece *piece, const struct htmtap_entry *entry, struct mirror *mirror)
{
	size_t start = piece->entries->len;
	struct held_entry *held;

	g_byte_array_set_size(piece->entries, start + held_size(entry));
	held = (void *)(piece->entries->data + start);
	held->mirror = entry->event.kind == HTMTAP_EVENT_BATCH ? mirror_ref(mirror) : NULL;
	memcpy(&held->entry, entry, sizeof(entry->event) + entry->event.size);
}

static unsigned int place_hash(const void *key)
{
	const struct htmtap_piece *place = key;

	return place->number * HTMTAP_MAX_TARGETS + place->target;
}

static gboolean places_equal(const void *first, const void *second)
{
	const struct htmtap_piece *a = first, *b = second;

	return a->number == b->number && a->target == b->target && a->dump == b->dump;
}

static struct htmtap_piece place_after(struct htmtap_piece place)
{
	if (place.flags & HTMTAP_PIECE_ENDS_DUMP)
		return (struct htmtap_piece){ .dump = place.dump + 1 };
	if (place.flags & HTMTAP_PIECE_ENDS_TARGET)
		return (struct htmtap_piece){ .dump = place.dump, .target = place.target + 1 };
	return (struct htmtap_piece){ place.number + 1, place.dump, place.target };
}

void collector_entry(void *context, const struct htmtap_entry *entry)
{
	struct collector *collector = context;
	unsigned int worker = entry->event.worker;
	struct piece **open = &collector->sources[worker].open;

	if (mirror_take(&collector->sources[worker].mirror, entry))
		return;
	*open = *open ?: piece_new(collector, worker);
	piece_add(*open, entry, collector->sources[worker].mirror);
	if (entry->event.kind != HTMTAP_EVENT_PIECE)
		return;
	(*open)->place = entry->piece;
	g_hash_table_add(collector->early, g_steal_pointer(open));
}

/* Returns the piece that is due, or an empty one for the first worker, or NULL at the end. */
static struct piece *collector_drain(struct collector *collector)
{
	for (;;) {
		void *found;
		bool done;

		if (g_hash_table_steal_extended(collector->early, &collector->next, &found, NULL)) {
			struct piece *piece = found;

			collector->next = place_after(piece->place);
			collector->owes_idle = piece->place.flags & HTMTAP_PIECE_ENDS_DUMP;
			return piece;
		}
		done = latch_wait(collector->done, 0);
		if (!ring_drain(collector->ring))
			continue;
		if (done)
			return NULL;
		if (collector->owes_idle ||
		    !latch_wait_or(collector->done, ring_fd(collector->ring), IDLE_NS)) {
			collector->owes_idle = false;
			return piece_new(collector, 0);
		}
	}
}

/* The first worker stands in for one whose thread could not be started. */
static unsigned int collector_owner(const struct collector *collector)
{
	return collector->waiters[collector->due->worker].tid ? collector->due->worker : 0;
}

/* Between dumps only the main thread waits for the ring, since a signal has to end that wait. */
static bool collector_lets_drain(const struct collector *collector, unsigned int worker)
{
	return !collector->due && !collector->draining &&
	       (!worker || collector->next.number || collector->next.target);
}

static void collector_call(struct collector *collector)
{
	for (unsigned int i = 0; i < collector->pieces.most; i++) {
		if (!collector->waiters[i].sleeps)
			continue;
		if (collector->ended) {
			g_cond_signal(&collector->waiters[i].called);
		} else if (collector->due ? i == collector->due->worker
					  : collector_lets_drain(collector, i)) {
			g_cond_signal(&collector->waiters[i].called);
			return;
		}
	}
}

static bool collector_has_for(const struct collector *collector, unsigned int worker)
{
	return collector->ended || (collector->due && collector->due->worker == worker);
}

static bool collector_is_due(struct pieces *pieces, unsigned int worker)
{
	struct collector *collector = container_of(pieces, struct collector, pieces);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collector->lock);

	return collector_has_for(collector, worker);
}

static void collector_await(struct pieces *pieces, unsigned int worker)
{
	struct collector *collector = container_of(pieces, struct collector, pieces);
	struct waiter *waiter = &collector->waiters[worker];

	g_mutex_lock(&collector->lock);
	waiter->tid = waiter->tid ?: gettid();
	while (!collector_has_for(collector, worker)) {
		struct piece *piece;

		if (!collector_lets_drain(collector, worker)) {
			waiter->sleeps = true;
			g_cond_wait(&waiter->called, &collector->lock);
			waiter->sleeps = false;
			continue;
		}
		collector->draining = true;
		g_mutex_unlock(&collector->lock);
		piece = collector_drain(collector);
		g_mutex_lock(&collector->lock);
		collector->draining = false;
		collector->due = piece;
		collector->ended = !piece;
		if (piece)
			piece->worker = collector_owner(collector);
		collector_call(collector);
	}
	g_mutex_unlock(&collector->lock);
}

static bool job_take(struct pieces *pieces, void *data)
{
	struct collector *collector = container_of(pieces, struct collector, pieces);
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collector->lock);
	struct job *job = data;

	job->piece = g_steal_pointer(&collector->due);
	collector_call(collector);
	return job->piece;
}

static void job_prepare(struct pieces *pieces, void *job, struct worker *worker, bool alone)
{
}

static void piece_recycle(struct worker *worker, void *spare, struct bytes piece)
{
	piece_clear((struct piece *)piece.data);
	g_async_queue_push_front(spare, (void *)piece.data);
}

static int job_join(struct pieces *pieces, void *job)
{
	struct collector *collector = container_of(pieces, struct collector, pieces);
	const struct piece *piece = ((struct job *)job)->piece;
	struct entry_sink *sink = collector->sink;

	piece_for_each(held, piece)
		sink->entry(sink, &held->entry, held->mirror);
	sink->pause(sink, !piece->entries->len);
	stream_defer(collector->stream, piece_recycle, collector->spare, (struct bytes){ piece });
	return 0;
}

static void *job_new(struct pieces *pieces)
{
	return g_new0(struct job, 1);
}

struct collector *collector_new(unsigned int workers)
{
	struct collector *collector = g_new0(struct collector, 1);

	collector->pieces = (struct pieces){ .most = workers,
					     .job_new = job_new,
					     .job_free = g_free,
					     .take = job_take,
					     .prepare = job_prepare,
					     .join = job_join,
					     .await = collector_await,
					     .is_due = collector_is_due };
	collector->spare = g_async_queue_new_full(piece_free);
	collector->early = g_hash_table_new_full(place_hash, places_equal, piece_free, NULL);
	return collector;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	for (unsigned int i = 0; i < HTMTAP_MAX_WORKERS; i++) {
		piece_free(collector->sources[i].open);
		mirror_unref(collector->sources[i].mirror);
		g_cond_clear(&collector->waiters[i].called);
	}
	g_hash_table_unref(collector->early);
	g_async_queue_unref(collector->spare);
	g_mutex_clear(&collector->lock);
	g_free(collector);
}

int collector_run(struct collector *collector, struct ring *ring, const struct latch *done,
		  struct stream *stream, struct entry_sink *sink)
{
	collector->stream = stream;
	collector->ring = ring;
	collector->done = done;
	collector->sink = sink;
	return stream_read(stream, &collector->pieces);
}

void collector_place(struct collector *collector, const struct cpus *cpus)
{
	g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&collector->lock);

	for (unsigned int i = 0; i < collector->pieces.most && !collector->ended; i++)
		if (collector->waiters[i].tid)
			sched_setaffinity(collector->waiters[i].tid, sizeof(*cpus), cpus->sets);
}

static uint64_t piece_records(const struct piece *piece)
{
	uint64_t records = 0;

	piece_for_each(held, piece)
		records += held->mirror ? held->entry.packed.offered : 0;
	return records;
}

uint64_t collector_stranded(const struct collector *collector)
{
	uint64_t records = 0;
	GHashTableIter iter;
	void *piece;

	g_hash_table_iter_init(&iter, collector->early);
	while (g_hash_table_iter_next(&iter, &piece, NULL))
		records += piece_records(piece);
	for (unsigned int i = 0; i < HTMTAP_MAX_WORKERS; i++)
		records +=
			collector->sources[i].open ? piece_records(collector->sources[i].open) : 0;
	return records;
}
