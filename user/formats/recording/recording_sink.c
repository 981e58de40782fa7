// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the stream into a recording's items. */
#include <inttypes.h>

#include "base/message.h"
#include "formats/recording/recording.h"
#include "formats/recording/writer.h"
#include "symbols/listing.h"

/* Small, so that --max-size is met closely. */
#define PART_RANGES 256
#define PART_BYTES ((size_t)8 * 1024)
/* At most so much of a slow capture is lost if the recorder is killed. */
#define FLUSH_INTERVAL_US G_USEC_PER_SEC

struct recording_sink {
	struct sink sink;
	struct consumer consumer;
	struct writer writer;
	struct writer_identity identity;
	struct totals totals;
	int64_t flushed_at;
	const char *filters;	 /* until the first event */
	struct listing *listing; /* for the checksums of source files */
};

/* What one item holds of a map, of readings, or of raw bytes */
struct slice {
	const struct event *event;
	struct part part;
	uint64_t count;
};

static struct recording_sink *to_recording(struct sink *sink)
{
	return container_of(sink, struct recording_sink, sink);
}

static void event_body(struct wire *wire, const void *data)
{
	struct event event = *(const struct event *)data;

	item_event(wire, item_of_event(event.kind), &event);
}

static void totals_body(struct wire *wire, const void *data)
{
	struct totals totals = *(const struct totals *)data;

	item_totals(wire, &totals);
}

static void finish_body(struct wire *wire, const void *data)
{
	const struct summary *summary = data;

	item_finish(wire, &(struct finish){ summary->early_end, summary->elapsed_ns });
}

static void identity_body(struct wire *wire, const void *data)
{
	struct writer_identity identity = *(const struct writer_identity *)data;

	item_writer(wire, &identity);
}

static void map_body(struct wire *wire, const void *data)
{
	struct slice slice = *(const struct slice *)data;
	uint64_t end = 0;

	item_part(wire, &slice.part);
	for (uint64_t i = 0; i < slice.count; i++) {
		struct htmtap_range range = slice.event->map.ranges[slice.part.offset + i];

		item_range(wire, &range, &end);
	}
}

static void readings_body(struct wire *wire, const void *data)
{
	struct slice slice = *(const struct slice *)data;
	const struct bytes *readings = slice.event->readings;
	bool second = slice.part.offset >= readings[0].size;
	const char *reading = readings[second].data ?: "";
	const void *bytes = reading + slice.part.offset - (second ? readings[0].size : 0);

	item_part(wire, &slice.part);
	wire_value(wire, readings[0].size);
	wire_bytes(wire, &bytes, &slice.count);
}

static int recording_add_map(struct writer *writer, const struct event *event)
{
	struct slice slice = { .event = event, .part.total = event->map.count };
	int status;

	do {
		slice.count = MIN(slice.part.total - slice.part.offset, PART_RANGES);
		status = writer_add(writer, ITEM_MAP, map_body, &slice);
		slice.part.offset += slice.count;
	} while (!status && slice.part.offset < slice.part.total);
	writer->context.maps += !status;
	return status;
}

static int recording_add_readings(struct writer *writer, const struct event *event)
{
	uint64_t first = event->readings[0].size;
	struct slice slice = { .event = event, .part.total = first + event->readings[1].size };
	int status;

	do {
		uint64_t end = slice.part.offset < first ? first : slice.part.total;

		slice.count = MIN(end - slice.part.offset, PART_BYTES);
		status = writer_add(writer, ITEM_READINGS, readings_body, &slice);
		slice.part.offset += slice.count;
	} while (!status && slice.part.offset < slice.part.total);
	writer->context.readings += !status;
	return status;
}

static int recording_add_raw(struct writer *writer, const struct event *event)
{
	struct event piece = *event;
	int status = 0;

	for (size_t done = 0; done < event->raw.size && !status; done += piece.raw.size) {
		piece.raw = (struct bytes){ .data = (const char *)event->raw.data + done,
					    .size = MIN(event->raw.size - done, PART_BYTES),
					    .offset = event->raw.offset + done };
		status = writer_add(writer, ITEM_RAW, event_body, &piece);
	}
	return status;
}

/*
 * The file appears with the first window, so a capture that cannot start replaces nothing. That
 * also keeps the first map, which all of the recording may need, out of the way of most damage.
 */
static int recording_add_begin(struct recording_sink *recording, const struct event *event)
{
	struct writer *writer = &recording->writer;
	int status = 0;

	if (recording->sink.needs & NEED_RAW && !event->span.raw)
		return fail("--raw: this input holds decoded records, and not the hardware's own "
			    "bytes; record it without --raw");
	if (!writer->context.windows)
		status = writer_add(writer, ITEM_WRITER, identity_body, &recording->identity);
	status = status ?: writer_add(writer, ITEM_BEGIN, event_body, event);
	if (status)
		return status;
	writer->context.in_window = true;
	writer->context.begin = *event;
	return writer->context.windows++ ? 0 : writer_flush(writer);
}

/* An input that is no recording has no origin, but a cut of it must still name its filters. */
static int recording_add_filters(struct recording_sink *recording, const struct event *first)
{
	struct event event = { EVENT_ORIGIN,
			       .origin = { .filters = g_steal_pointer(&recording->filters),
					   .lp = HTMTAP_NO_LP,
					   .selected_lp = HTMTAP_NO_LP } };

	if (!event.origin.filters || first->kind == EVENT_ORIGIN)
		return 0;
	return writer_add(&recording->writer, ITEM_ORIGIN, event_body, &event);
}

static int recording_event(struct sink *sink, const struct event *event)
{
	struct writer *writer = &to_recording(sink)->writer;
	int status = recording_add_filters(to_recording(sink), event);

	if (status)
		return status;
	listing_event(to_recording(sink)->listing, event);
	status = writer_see_event(writer, event);
	if (status)
		return status;
	switch (event->kind) {
	case EVENT_ORIGIN:
		to_recording(sink)->identity.live = event->origin.live;
		if (event->origin.live)
			chunk_queue_allow_helpers(writer->queue);
		break;
	case EVENT_MAP:
		return recording_add_map(writer, event);
	case EVENT_READINGS:
		return recording_add_readings(writer, event);
	case EVENT_RAW:
		return recording_add_raw(writer, event);
	case EVENT_BEGIN:
		return recording_add_begin(to_recording(sink), event);
	default:
		break;
	}
	if (event->kind == EVENT_END && !writer->context.in_window)
		return 0;
	status = writer_add(writer, item_of_event(event->kind), event_body, event);
	writer->context.pages += event->kind == EVENT_PAGE && !status;
	writer->context.in_window &= event->kind != EVENT_END;
	if (!status && (event->kind == EVENT_SWITCH || event_cuts(event)))
		writer->task = *event;
	return status;
}

static int recording_add_checksums(struct recording_sink *recording, const struct written_run *run)
{
	struct event event = { EVENT_CHECKSUM };
	struct code_names last = {};
	int status = 0;

	for (unsigned int i = 0; i < run->length && !status; i++) {
		const struct written_names *names = run->sites[i]->names;

		if (!names->strings[STRING_SRCFILE] || run->sites[i]->number_plus_one ||
		    (names->strings[STRING_SRCFILE] == last.srcfile &&
		     names->strings[STRING_DSO] == last.dso))
			continue;
		last = (struct code_names){ .dso = names->strings[STRING_DSO],
					    .srcfile = names->strings[STRING_SRCFILE],
					    .srcsum = names->srcsum };
		if (listing_take_checksum(recording->listing, &last, &event.checksum))
			status = writer_add(&recording->writer, ITEM_CHECKSUM, event_body, &event);
	}
	return status;
}

static int recording_take(struct sink *sink, struct product *product)
{
	struct compact *compact = container_of(product, struct compact, product);
	struct recording_sink *recording = to_recording(sink);
	int status = 0;

	for (unsigned int i = 0; compact->named && i < compact->count && !status; i++)
		if (compact->visits[i].fresh && !compact->visits[i].run->number_plus_one)
			status = recording_add_checksums(recording, compact->visits[i].run);
	if (status)
		compact_free(compact);
	return status ?: writer_add_batch(&recording->writer, compact);
}

static struct recording_sink *recording_of(struct consumer *consumer)
{
	return container_of(consumer, struct recording_sink, consumer);
}

static int recording_batch(struct consumer *consumer, void *compactor, const struct batch *batch)
{
	struct recording_sink *recording = recording_of(consumer);
	struct writer *writer = &recording->writer;
	int status;

	chunk_queue_work(writer->queue);
	status = sink_give(&recording->sink, batch,
			   &writer_compact(writer, compactor, batch)->product);
	if (recording->sink.in_step)
		consumer->most_records = writer_most_records(writer);
	return status;
}

static void recording_merge(struct consumer *consumer, void *compactor)
{
	chunk_queue_work_off(recording_of(consumer)->writer.queue);
}

static void *recording_state_new(struct consumer *consumer)
{
	chunk_queue_add_worker(recording_of(consumer)->writer.queue);
	return g_new0(struct compactor, 1);
}

static void recording_state_free(void *compactor)
{
	code_memo_release(&((struct compactor *)compactor)->memo);
	g_free(compactor);
}

static int recording_add_totals(struct recording_sink *recording, const struct summary *summary)
{
	struct totals totals = { .filtered = summary->filtered, .lost = summary->lost };

	if (!memcmp(&totals, &recording->totals, sizeof(totals)))
		return 0;
	recording->totals = totals;
	return writer_add(&recording->writer, ITEM_TOTALS, totals_body, &totals);
}

static int recording_idle(struct sink *sink, struct stream *stream)
{
	struct recording_sink *recording = to_recording(sink);
	int64_t now = g_get_monotonic_time();

	if (!recording->writer.out || recording->writer.full ||
	    now - MAX(recording->flushed_at, recording->writer.written_at) < FLUSH_INTERVAL_US)
		return 0;
	recording->flushed_at = now;
	return recording_add_totals(recording, &stream->summary)
		       ?: writer_flush(&recording->writer);
}

static void recording_tell(const struct writer *writer)
{
	g_autofree char *size = g_format_size_full(writer->size, G_FORMAT_SIZE_IEC_UNITS);
	const char *name = writer->out->name;

	if (writer->status < 0)
		note("%s: the first %s, with %" PRIu64 " records, are written and can be read",
		     name, size, writer->records_kept);
	else if (!writer->status)
		message(writer->full ? MESSAGE_WARNING : MESSAGE_INFO, "%s: wrote %s%s", name, size,
			writer->full ? ", and stopped at --max-size" : "");
}

static int recording_finish(struct sink *sink, const struct summary *summary)
{
	struct recording_sink *recording = to_recording(sink);
	struct writer *writer = &recording->writer;

	if (!writer->context.windows && writer->full)
		return fail("--max-size: it leaves no room behind the memory map; raise it");
	if (!writer->context.windows && !writer->out) {
		note("%s: not written, as there was no window to record", writer->path);
		return 0;
	}
	writer_end_records(writer);
	recording_add_totals(recording, summary);
	writer_add(writer, ITEM_FINISH, finish_body, summary);
	writer_flush(writer);
	if (writer->out)
		recording_tell(writer);
	return writer_close(writer);
}

struct sink *recording_sink_new(const struct recording_options *options)
{
	struct recording_sink *recording = g_new0(struct recording_sink, 1);

	recording->sink = (struct sink){
		.in_step = options->max_size,
		.by_core = true,
		.event = recording_event,
		.take = recording_take,
		.idle = recording_idle,
		.finish = recording_finish,
	};
	recording->consumer = (struct consumer){
		/* The reader finds owners in the page items. */
		.needs = options->raw ? NEED_RAW : NEED_NAMES & ~NEED_OWNER,
		.most_records = options->max_size ? 1 : 0,
		.state_new = recording_state_new,
		.state_free = recording_state_free,
		.batch = recording_batch,
		.merge = recording_merge,
	};
	sink_add(&recording->sink, &recording->consumer);
	recording->identity = (struct writer_identity){ .version = HTMTAP_VERSION,
							.host = g_get_host_name(),
							.command_line = options->command_line };
	recording->filters = options->filters;
	recording->flushed_at = g_get_monotonic_time();
	recording->listing = listing_new(options->symfs);
	listing_restrict(recording->listing);
	writer_init(&recording->writer, options->path, options->max_size, options->chunk_records);
	return &recording->sink;
}

void recording_sink_free(struct sink *sink)
{
	writer_free(&to_recording(sink)->writer);
	listing_free(to_recording(sink)->listing);
	g_free(to_recording(sink));
}
