// SPDX-License-Identifier: GPL-2.0-or-later
/* Arm SPE and Intel PT in perf.data: a queue for each CPU or thread, decoded piece by piece. */
#include <inttypes.h>

#include "base/message.h"
#include "formats/perf/overlap.h"
#include "formats/perf/perf_trace.h"

#define STREAMS_LIMIT 8192
#define SNAPSHOT_LIMIT_MIB 256

struct aux_queue {
	struct packets packets;
	GByteArray *tail;
	bool begun;
	uint64_t position; /* after the last buffer and its padding */
	bool overflows;
	uint64_t overflow_position;
};

struct perf_packets {
	struct perf_trace trace;
	struct perf_file *file;
	const struct packet_format *format;
	bool snapshots;
	GHashTable *by_source;
	GPtrArray *queues;
	struct lanes lanes;
};

static struct perf_packets *perf_packets(struct perf_trace *trace)
{
	return container_of(trace, struct perf_packets, trace);
}

static void queue_free(void *pointer)
{
	struct aux_queue *queue = pointer;

	packets_release(&queue->packets);
	g_byte_array_unref(queue->tail);
	g_free(queue);
}

/* NULL after a fault. */
static struct aux_queue *queue_get(struct perf_packets *all, struct perf_place place)
{
	struct aux_queue *queue;
	const char *source = NULL;
	char name[16];

	if (place.cpu != PERF_NONE || place.tid != PERF_NONE) {
		g_snprintf(name, sizeof(name), "%s%" PRIu32, place.cpu != PERF_NONE ? "cpu" : "tid",
			   place.cpu != PERF_NONE ? place.cpu : place.tid);
		source = intern(name);
	}
	queue = g_hash_table_lookup(all->by_source, source);
	if (queue)
		return queue;
	if (all->queues->len == STREAMS_LIMIT) {
		perf_file_check(all->file, "more CPUs or threads than the limit of " G_STRINGIFY(
						   STREAMS_LIMIT));
		return NULL;
	}
	queue = g_new0(struct aux_queue, 1);
	packets_init(&queue->packets, all->format, &all->lanes, source);
	queue->tail = g_byte_array_new();
	g_hash_table_insert(all->by_source, (void *)source, queue);
	g_ptr_array_add(all->queues, queue);
	return queue;
}

static void queue_gap(struct aux_queue *queue, enum gap_cause cause, uint64_t offset)
{
	packets_break(&queue->packets);
	lane_gap(&queue->packets.lane, cause, offset);
	g_byte_array_set_size(queue->tail, 0);
	queue->begun = false;
}

static int queue_feed(struct aux_queue *queue, const uint8_t *data, size_t size, uint64_t offset)
{
	if (queue->packets.format->sync)
		overlap_remember(queue->tail, data, size);
	queue->begun = true;
	return packets_feed(&queue->packets, data, size, offset);
}

/* A copy of the ring buffer: it overlaps the last copy, or a gap lies between them. */
static int queue_snapshot(struct aux_queue *queue, const uint8_t *data, size_t size,
			  uint64_t offset)
{
	const char *sync = queue->packets.format->sync;
	size_t known = sync ? overlap_find(queue->tail, sync, data, size) : 0;

	if (!known && queue->begun)
		queue_gap(queue, GAP_SEAM, offset);
	return queue_feed(queue, data + known, size - known, offset + known);
}

/* The size comes from the file, so memory grows only as the bytes come. */
static int queue_read_snapshot(struct perf_packets *all, struct aux_queue *queue, uint64_t size)
{
	struct reader *reader = all->file->reader;
	g_autoptr(GByteArray) whole = g_byte_array_new();
	uint64_t offset = reader_offset(reader);
	const uint8_t *data;
	ssize_t part = 0;

	if (size > (uint64_t)SNAPSHOT_LIMIT_MIB << 20) {
		perf_file_check(all->file, "a snapshot is larger than the limit of " G_STRINGIFY(
						   SNAPSHOT_LIMIT_MIB) " MiB");
		return 0;
	}
	while (whole->len < size && (part = reader_take(reader, &data, size - whole->len)) > 0)
		g_byte_array_append(whole, data, part);
	if (part < 0)
		return -1;
	/* In half a snapshot, the old part cannot be told from the new. */
	return whole->len == size ? queue_snapshot(queue, whole->data, size, offset) : 0;
}

static int queue_read(struct aux_queue *queue, struct reader *reader, uint64_t size)
{
	const uint8_t *data;
	ssize_t part = 0;
	int status = 0;

	for (; size && !status && (part = reader_take(reader, &data, size)) > 0; size -= part)
		status = queue_feed(queue, data, part, reader_offset(reader) - part);
	return part < 0 ? -1 : status;
}

/* The kernel tells of an overflow at once, but perf may save the bytes before it later. */
static int queue_settle(struct perf_packets *all, struct aux_queue *queue, bool ended)
{
	if (queue->overflows && (ended || queue->position >= queue->overflow_position)) {
		queue->overflows = false;
		queue_gap(queue, GAP_OVERFLOW, reader_offset(all->file->reader));
	}
	return all->lanes.status;
}

static int perf_packets_buffer(struct perf_trace *trace, const struct perf_buffer *buffer)
{
	struct perf_packets *all = perf_packets(trace);
	struct aux_queue *queue = buffer->size ? queue_get(all, buffer->place) : NULL;
	struct reader *reader = all->file->reader;
	bool follows;
	int status;

	if (!queue)
		return 0;
	follows = !queue->begun ||
		  (!all->snapshots && queue->position - buffer->position < sizeof(uint64_t));
	queue->position = buffer->position + buffer->size;
	if (!follows && all->format->sync) {
		status = queue_read_snapshot(all, queue, buffer->size);
	} else {
		if (!follows)
			queue_gap(queue, GAP_SEAM, reader_offset(reader));
		status = queue_read(queue, reader, buffer->size);
	}
	return status ?: queue_settle(all, queue, false);
}

static int perf_packets_sample(struct perf_trace *trace, const struct perf_sample *sample,
			       const struct perf_record *record)
{
	struct perf_packets *all = perf_packets(trace);
	struct aux_queue *queue = sample->aux.left ? queue_get(all, sample->place) : NULL;

	if (!queue)
		return 0;
	return queue_snapshot(queue, sample->aux.at, sample->aux.left,
			      perf_record_offset(record, sample->aux));
}

static int perf_packets_overflow(struct perf_trace *trace, struct perf_place place,
				 uint64_t position)
{
	struct perf_packets *all = perf_packets(trace);
	struct aux_queue *queue = queue_get(all, place);

	if (!queue)
		return 0;
	queue->overflows = true;
	queue->overflow_position = position;
	return queue_settle(all, queue, false);
}

static int perf_packets_finish(struct perf_trace *trace, int status)
{
	struct perf_packets *all = perf_packets(trace);

	for (unsigned int i = 0; i < all->queues->len && !status; i++) {
		struct aux_queue *queue = all->queues->pdata[i];

		packets_break(&queue->packets);
		status = queue_settle(all, queue, true);
	}
	if (lanes_close(&all->lanes) && status >= 0)
		status = all->lanes.status;
	if (!status && !all->file->fault)
		packets_explain(all->format, all->file->reader, all->lanes.stream);
	g_hash_table_unref(all->by_source);
	g_ptr_array_unref(all->queues);
	g_free(all);
	return status;
}

struct perf_trace *perf_packets_new(struct perf_file *file, struct stream *stream,
				    const struct packet_format *format, bool snapshots)
{
	struct perf_packets *all = g_new0(struct perf_packets, 1);

	all->trace = (struct perf_trace){ perf_packets_buffer, perf_packets_sample,
					  perf_packets_overflow, perf_packets_finish };
	all->file = file;
	all->format = format;
	all->snapshots = snapshots;
	all->by_source = g_hash_table_new(NULL, NULL);
	all->queues = g_ptr_array_new_with_free_func(queue_free);
	all->lanes.stream = stream;
	return &all->trace;
}
