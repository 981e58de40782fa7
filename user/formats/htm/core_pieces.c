// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/htm/core_pieces.h"

#include <string.h>

#include "base/memory.h"

/* A piece's ends are decoded word by word, and one at a time. A short dump is still shared out. */
#define LEAST_PIECE_BYTES ((size_t)256 << 10)
#define WANTED_PIECES 128

struct dump {
	struct pieces pieces;
	struct core_trace *trace;
	struct reader *reader;
	const struct file_range *ranges; /* those left; NULL to read in sequence */
	const struct file_range *ranges_end;
	uint64_t range_done;
	size_t piece_bytes;
	uint64_t offset; /* of the next piece, in the dump */

	GMutex lock;
	struct htmtap_decoder
		*joined; /* a copy of the trace's, behind the last piece that joined */
};

/* What a piece's own decoder made */
struct item {
	enum {
		ITEM_BATCH,
		ITEM_NOTICE,
		ITEM_CONTEXT
	} kind;
	union {
		struct htmtap_visits batch;
		struct htmtap_notice notice;
		struct htmtap_context context;
	};
};

struct piece {
	uint64_t offset;
	struct file_range range; /* to read in prepare(), unless it is empty */
	uint8_t *bytes;
	ssize_t size; /* or -1 after a message */

	/* Its own decoder took the bytes from `start` to `end`, or none if `start` is 0. */
	size_t start;
	size_t end;
	struct htmtap_decoder *first;
	struct htmtap_decoder *last;
	struct htmtap_output out;
	GArray *items;
	uint64_t reuses; /* the worker's, while those are valid */
};

static struct dump *dump_of(struct pieces *pieces)
{
	return container_of(pieces, struct dump, pieces);
}

static int piece_add(struct htmtap_output *out, struct item item)
{
	g_array_append_val(container_of(out, struct piece, out)->items, item);
	return 0;
}

static int piece_emit(struct htmtap_output *out, const struct htmtap_visits *batch)
{
	return piece_add(out, (struct item){ ITEM_BATCH, .batch = *batch });
}

static int piece_notify(struct htmtap_output *out, const struct htmtap_notice *notice)
{
	return piece_add(out, (struct item){ ITEM_NOTICE, .notice = *notice });
}

static int piece_context(struct htmtap_output *out, const struct htmtap_context *context)
{
	return piece_add(out, (struct item){ ITEM_CONTEXT, .context = *context });
}

static void *piece_new(struct pieces *pieces)
{
	struct piece *piece = g_new0(struct piece, 1);

	piece->bytes = g_malloc(dump_of(pieces)->piece_bytes);
	piece->first = g_malloc(htmtap_decoder_size());
	piece->last = g_malloc(htmtap_decoder_size());
	piece->out = (struct htmtap_output){ .emit = piece_emit,
					     .notify = piece_notify,
					     .context = piece_context };
	piece->items = g_array_new(false, false, sizeof(struct item));
	return piece;
}

static void piece_free(void *job)
{
	struct piece *piece = job;

	g_array_unref(piece->items);
	g_free(piece->last);
	g_free(piece->first);
	g_free(piece->bytes);
	g_free(piece);
}

static size_t dump_take_range(struct dump *dump, struct piece *piece, size_t most)
{
	for (; dump->ranges < dump->ranges_end; dump->ranges++, dump->range_done = 0) {
		uint64_t left = dump->ranges->size - dump->range_done;

		piece->range = (struct file_range){ dump->ranges->offset + dump->range_done,
						    MIN(left, most) };
		dump->range_done += piece->range.size;
		if (left)
			return piece->range.size;
	}
	return 0;
}

/* A pipe's bytes are passed on as they come. */
static ssize_t dump_take_next(struct dump *dump, struct piece *piece, size_t most)
{
	const uint8_t *data;
	ssize_t size;

	if (reader_size(dump->reader))
		return reader_read(dump->reader, piece->bytes, most);
	size = reader_take(dump->reader, &data, most);
	if (size > 0)
		memcpy(piece->bytes, data, size);
	return size;
}

static bool piece_take(struct pieces *pieces, void *job)
{
	struct dump *dump = dump_of(pieces);
	size_t most = dump->piece_bytes;
	struct piece *piece = job;

	if (dump->trace->ended)
		return false;
	piece->size = dump->ranges ? (ssize_t)dump_take_range(dump, piece, most)
				   : dump_take_next(dump, piece, most);
	piece->offset = dump->offset;
	dump->offset += MAX(piece->size, 0);
	return piece->size;
}

static void piece_decode(struct dump *dump, struct piece *piece, struct worker *worker)
{
	size_t skew = MIN(-piece->offset % 8, (size_t)piece->size), taken;

	g_mutex_lock(&dump->lock);
	memcpy(piece->last, dump->joined, htmtap_decoder_size());
	g_mutex_unlock(&dump->lock);
	taken = htmtap_decoder_settle_in(piece->first, piece->last, piece->offset + skew,
					 piece->bytes + skew, piece->size - skew);
	if (!taken)
		return;
	piece->start = piece->end = skew + taken;
	memcpy(piece->last, piece->first, htmtap_decoder_size());
	while (piece->end < (size_t)piece->size && worker_has_room(worker) &&
	       !htmtap_decoder_progress(piece->last)->complete) {
		core_output_place(&piece->out, worker);
		piece->end +=
			htmtap_decoder_feed(piece->last, &piece->out, piece->bytes + piece->end,
					    piece->size - piece->end);
		worker_keep(worker, piece->out.visit_count, piece->out.address_count);
	}
	piece->reuses = worker->reuses;
}

static void piece_prepare(struct pieces *pieces, void *job, struct worker *worker, bool alone)
{
	struct dump *dump = dump_of(pieces);
	struct piece *piece = job;

	if (piece->range.size)
		piece->size = reader_read_at(dump->reader, piece->bytes, piece->range.size,
					     piece->range.offset);
	piece->start = piece->end = 0;
	g_array_set_size(piece->items, 0);
	if (!alone && piece->size > 0)
		piece_decode(dump, piece, worker);
}

/* False if what the piece's own decoder made cannot be used. The trace stands at its start. */
static bool piece_adopt(struct core_trace *trace, struct piece *piece)
{
	const struct htmtap_progress *own = htmtap_decoder_progress(piece->first);
	const struct htmtap_progress *whole = htmtap_decoder_progress(trace->decoder);
	uint64_t seq = whole->seq - own->seq, cycles = whole->cycles - own->cycles;
	int *status = &trace->out.status;

	if (*status || piece->reuses != trace->stream->worker->reuses ||
	    !htmtap_decoder_join(trace->decoder, piece->first, piece->last))
		return false;
	for (unsigned int i = 0; i < piece->items->len && !*status; i++) {
		struct item *item = &g_array_index(piece->items, struct item, i);

		if (item->kind == ITEM_NOTICE) {
			item->notice.seq += seq;
			*status = trace->out.notify(&trace->out, &item->notice);
		} else if (item->kind == ITEM_CONTEXT) {
			item->context.seq += seq;
			*status = trace->out.context(&trace->out, &item->context);
		} else {
			item->batch.first_seq += seq;
			item->batch.first_cycle += cycles;
			*status = trace->out.emit(&trace->out, &item->batch);
		}
	}
	return true;
}

static int piece_join(struct pieces *pieces, void *job)
{
	struct dump *dump = dump_of(pieces);
	struct core_trace *trace = dump->trace;
	struct piece *piece = job;
	size_t done = piece->start;

	if (piece->size < 0)
		return -1;
	core_trace_feed(trace, piece->bytes, piece->start);
	if (piece->start && piece_adopt(trace, piece))
		done = piece->end;
	core_trace_feed(trace, piece->bytes + done, piece->size - done);
	if ((uint64_t)piece->size < piece->range.size)
		trace->ended = true;

	g_mutex_lock(&dump->lock);
	memcpy(dump->joined, trace->decoder, htmtap_decoder_size());
	g_mutex_unlock(&dump->lock);
	return trace->status;
}

/* @size is about how many bytes there are, or 0 for a pipe, which one worker reads. */
static int dump_read(struct dump *dump, uint64_t size)
{
	struct core_trace *trace = dump->trace;
	int status;

	dump->piece_bytes = MIN(MAX(size / WANTED_PIECES & -SMALL_PAGE, LEAST_PIECE_BYTES),
				trace->stream->piece_bytes);
	dump->pieces = (struct pieces){ size / dump->piece_bytes,
					false,
					piece_new,
					piece_free,
					piece_take,
					piece_prepare,
					piece_join };
	dump->joined = g_memdup2(trace->decoder, htmtap_decoder_size());
	status = stream_read(trace->stream, &dump->pieces);
	trace->status = status < 0 ? -1 : trace->status ?: status;
	g_free(dump->joined);
	return status;
}

int core_pieces_read_ranges(struct core_trace *trace, struct reader *reader,
			    const struct file_range *ranges, size_t count)
{
	struct dump dump = { .trace = trace, reader, ranges, ranges + count };
	uint64_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += MIN(ranges[i].size, reader_size(reader));
	return count ? dump_read(&dump, size) : 0;
}

int core_pieces_read(struct core_trace *trace, struct reader *reader)
{
	struct file_range rest = { reader_offset(reader),
				   reader_size(reader) - reader_offset(reader) };

	if (reader_is_plain_file(reader))
		return core_pieces_read_ranges(trace, reader, &rest, 1);
	return dump_read(&(struct dump){ .trace = trace, reader }, reader_size(reader));
}
