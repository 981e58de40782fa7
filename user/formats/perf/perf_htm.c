// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * HTM in perf.data. The targets' traces are interleaved, and their maps come last. So one pass
 * notes where each piece is, and then each target is read as one raw window, its map first.
 */
#include <inttypes.h>

#include <htmtap/map_parse.h>

#include "base/interrupt.h"
#include "base/message.h"
#include "formats/htm/core_pieces.h"
#include "formats/perf/perf_trace.h"
#include "formats/raw_window.h"
#include "stream/map.h"

#define CONFIG_TARGET_MASK 0xfffffffU
#define MAP_BLOCK_PADDING 4

struct target {
	uint32_t config;
	bool overflowed;
	GArray *trace; /* of struct file_range */
	GArray *map;
};

struct perf_htm {
	struct perf_trace trace;
	struct perf_file *file;
	struct stream *stream;
	uint64_t pmu;
	GPtrArray *targets;
	GHashTable *by_config;
	GHashTable *by_cpu;
};

static struct perf_htm *perf_htm(struct perf_trace *trace)
{
	return container_of(trace, struct perf_htm, trace);
}

static unsigned int target_type(const struct target *target)
{
	return target->config & 0xf;
}

static const char *target_name(const struct target *target)
{
	g_autofree char *name =
		g_strdup_printf("n%u.p%u.c%u", target->config >> 4 & 0xff,
				target->config >> 12 & 0xff, target->config >> 20 & 0xff);

	return intern(name);
}

static void target_free(void *pointer)
{
	struct target *target = pointer;

	g_array_unref(target->trace);
	g_array_unref(target->map);
	g_free(target);
}

static struct target *target_find(struct perf_htm *htm, uint64_t config)
{
	return g_hash_table_lookup(htm->by_config, GUINT_TO_POINTER(config & CONFIG_TARGET_MASK));
}

static struct target *target_add(struct perf_htm *htm, uint64_t config)
{
	struct target *target = g_new0(struct target, 1);

	target->config = config & CONFIG_TARGET_MASK;
	target->trace = g_array_new(FALSE, FALSE, sizeof(struct file_range));
	target->map = g_array_new(FALSE, FALSE, sizeof(struct file_range));
	g_ptr_array_add(htm->targets, target);
	g_hash_table_insert(htm->by_config, GUINT_TO_POINTER(target->config), target);
	return target;
}

static struct target *target_on_cpu(struct perf_htm *htm, uint32_t cpu)
{
	return g_hash_table_lookup(htm->by_cpu, GUINT_TO_POINTER(cpu));
}

static int perf_htm_buffer(struct perf_trace *trace, const struct perf_buffer *buffer)
{
	struct perf_htm *htm = perf_htm(trace);
	struct target *target = target_on_cpu(htm, buffer->place.cpu);
	struct file_range piece = { reader_offset(htm->file->reader), buffer->size };

	if (!target)
		perf_file_check(htm->file, "trace data comes from a CPU that has no HTM target");
	else if (piece.size)
		g_array_append_val(target->trace, piece);
	return 0;
}

static int perf_htm_sample(struct perf_trace *trace, const struct perf_sample *sample,
			   const struct perf_record *record)
{
	struct perf_htm *htm = perf_htm(trace);
	struct target *target;
	struct file_range piece;

	if (sample->attr->pmu != htm->pmu || sample->raw.left <= MAP_BLOCK_PADDING)
		return 0;
	target = target_find(htm, sample->attr->config);
	piece.offset = perf_record_offset(record, sample->raw);
	piece.size = sample->raw.left - MAP_BLOCK_PADDING;
	if (target)
		g_array_append_val(target->map, piece);
	else
		perf_file_check(htm->file, "a memory map belongs to no HTM target");
	return 0;
}

static int perf_htm_overflow(struct perf_trace *trace, struct perf_place place, uint64_t position)
{
	struct target *target = target_on_cpu(perf_htm(trace), place.cpu);

	if (target)
		target->overflowed = true;
	return 0;
}

/* Each piece is one block, so its header must account for all of it. */
static int target_read_map(struct perf_htm *htm, const struct target *target, const char *name,
			   GByteArray *blocks)
{
	for (unsigned int i = 0; i < target->map->len; i++) {
		const struct file_range *piece = &g_array_index(target->map, struct file_range, i);
		size_t start = blocks->len;

		if (input_map_check_size(name, start + piece->size))
			return -1;
		g_byte_array_set_size(blocks, start + piece->size);
		reader_seek(htm->file->reader, piece->offset);
		if (reader_read(htm->file->reader, blocks->data + start, piece->size) !=
		    (ssize_t)piece->size)
			return interrupted() ? STOP : -1;
		if (piece->size % HTMTAP_MAP_UNIT ||
		    htmtap_block_count(blocks->data + start) != piece->size / HTMTAP_MAP_UNIT - 1)
			return fail("%s: the count of entries in the block at byte %" PRIu64
				    " does not match its size; give a good map with --map",
				    name, piece->offset);
	}
	return 0;
}

static int target_send_map(struct perf_htm *htm, const struct target *target)
{
	g_autofree char *name = g_strdup_printf(
		"%s: the memory map of %s", reader_name(htm->file->reader), target_name(target));
	g_autoptr(GByteArray) blocks = g_byte_array_new();
	int status = target_read_map(htm, target, name, blocks);

	status = status ?: map_check_cursors(name, blocks->data, blocks->len);
	return status ?: stream_map(htm->stream, name, blocks->data, blocks->len);
}

/* A cut file ends the piece early. That is reported after all readable data. */
static int target_send_piece(struct reader *reader, struct raw_window *raw, struct file_range piece,
			     struct event *event)
{
	const uint8_t *data;
	ssize_t size = 0;
	int status = 0;

	reader_seek(reader, piece.offset);
	while (piece.size && !status && (size = reader_take(reader, &data, piece.size)) > 0) {
		event->raw.data = data;
		event->raw.size = size;
		status = raw_window_event(raw, event);
		event->raw.offset += size;
		piece.size -= size;
	}
	return size < 0 ? -1 : status;
}

static int target_send_trace(struct perf_htm *htm, const struct target *target,
			     struct raw_window *raw)
{
	struct event edge = { EVENT_BEGIN, target_name(target),
			      .span = { .type = target_type(target), .raw = true } };
	struct event bytes = { EVENT_RAW, edge.source, .raw = {} };
	const struct file_range *pieces = (const struct file_range *)target->trace->data;
	unsigned int count = target->trace->len;
	struct reader *reader = htm->file->reader;
	int status = raw_window_event(raw, &edge), ended;
	uint64_t size = 0;

	if (!status && raw_window_core(raw))
		status = core_pieces_read_ranges(raw_window_core(raw), reader, pieces, count);
	else
		for (unsigned int i = 0; i < count && !status; i++)
			status = target_send_piece(reader, raw, pieces[i], &bytes);
	for (unsigned int i = 0; i < count; i++)
		size += MIN(pieces[i].size,
			    reader_size(reader) - MIN(pieces[i].offset, reader_size(reader)));
	edge.kind = EVENT_END;
	edge.span.facts.bytes = status ? 0 : size;
	edge.span.facts.end = status || interrupted() ? HTMTAP_END_STOPPED : HTMTAP_END_FILE;
	ended = raw_window_event(raw, &edge);
	status = ended < 0 ? ended : status ?: ended;
	if (!status && target->overflowed)
		status = stream_gap(htm->stream,
				    (struct gap){ .cause = GAP_OVERFLOW, .offset = size });
	return status;
}

/* A map is the whole machine's, so a target that lacks one can do with another's. */
static const struct target *target_with_map(struct perf_htm *htm, const struct target *target)
{
	for (unsigned int i = 0; i < htm->targets->len && !target->map->len; i++)
		target = htm->targets->pdata[i];
	return target->map->len ? target : NULL;
}

/* Reports an unreadable target without failing, so that the others are still read. */
static bool target_readable(struct perf_htm *htm, const struct target *target)
{
	const char *name = reader_name(htm->file->reader);

	if (target_type(target) != HTMTAP_CORE && target_type(target) != HTMTAP_NEST)
		complain(
			"%s: %s: HTM type %u%s has no public format; only core and nest traces are supported",
			name, target_name(target), target_type(target),
			target_type(target) == 3 ? " (LLAT)" : "");
	else if (target_type(target) == HTMTAP_NEST && !(htm->stream->needs & NEED_RAW) &&
		 raw_window_check_nest())
		complain("%s: %s: this nest trace was not read", name, target_name(target));
	else
		return true;
	return false;
}

static int perf_htm_send(struct perf_htm *htm)
{
	struct raw_window *raw = raw_window_new(htm->stream, NULL);
	bool map_given = htm->stream->has_map, refused = false;
	const struct target *in_force = NULL;
	int status = 0;

	for (unsigned int i = 0; i < htm->targets->len && !status; i++) {
		const struct target *target = htm->targets->pdata[i], *owner;

		if (!target->trace->len || interrupted())
			continue;
		if (!target_readable(htm, target)) {
			refused = true;
			continue;
		}
		owner = map_given ? NULL : target_with_map(htm, target);
		if (owner != in_force)
			status = target_send_map(htm, owner);
		in_force = owner;
		status = status ?: target_send_trace(htm, target, raw);
	}
	raw_window_free(raw);
	return refused ? -1 : status;
}

static int perf_htm_finish(struct perf_trace *trace, int status)
{
	struct perf_htm *htm = perf_htm(trace);

	status = status ?: perf_htm_send(htm);
	g_ptr_array_unref(htm->targets);
	g_hash_table_unref(htm->by_config);
	g_hash_table_unref(htm->by_cpu);
	g_free(htm);
	return status;
}

/* The PMU's type, a count, and pairs of CPU and config. Like perf, takes a CPU's first pair. */
static void perf_htm_parse_info(struct perf_htm *htm, struct cursor info)
{
	struct cursor pairs;

	htm->pmu = cursor_u64(&info);
	if (!info.overrun && !info.left) {
		perf_file_check(
			htm->file,
			"it was written by the first version of perf's HTM patches, which is not supported; give -i the htm.bin file that this perf extracts, and --map its translation file");
		return;
	}
	pairs = cursor_take(&info, cursor_u64(&info), 2 * sizeof(uint64_t));
	if (info.overrun)
		perf_file_check(htm->file, "AUXTRACE_INFO counts more HTM targets than it holds");
	while (pairs.left) {
		uint32_t cpu = cursor_u64(&pairs);
		uint64_t config = cursor_u64(&pairs);
		struct target *target = target_find(htm, config) ?: target_add(htm, config);

		if (!target_on_cpu(htm, cpu))
			g_hash_table_insert(htm->by_cpu, GUINT_TO_POINTER(cpu), target);
	}
}

struct perf_trace *perf_htm_new(struct perf_file *file, struct stream *stream, struct cursor info)
{
	struct perf_htm *htm;

	if (reader_make_seekable(file->reader))
		return NULL;
	htm = g_new0(struct perf_htm, 1);
	htm->trace = (struct perf_trace){ perf_htm_buffer, perf_htm_sample, perf_htm_overflow,
					  perf_htm_finish };
	htm->file = file;
	htm->stream = stream;
	htm->targets = g_ptr_array_new_with_free_func(target_free);
	htm->by_config = g_hash_table_new(NULL, NULL);
	htm->by_cpu = g_hash_table_new(NULL, NULL);
	perf_htm_parse_info(htm, info);
	return &htm->trace;
}
