// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the pieces of a core dump, and joins them as include/htmtap/decode.h describes. */
#include <linux/mm.h>
#include <linux/slab.h>

#include "decoded.h"
#include "dictionary.h"
#include "records.h"

/* A piece begins with room for the sites of so many, so that it seldom runs out halfway. */
#define PIECE_BATCHES 4

struct htmtap_records {
	struct htmtap_dictionary dictionary;
	struct htmtap_trace *trace; /* these two are of the last join */
	struct htmtap_chunk chunk;
	struct htmtap_decoded *joined; /* by the last call of the trace's decoder */

	/* The piece's own decoder took the bytes from `start` to `end`, or none if `start` is 0. */
	size_t start;
	size_t end;
	struct htmtap_decoder *first;
	struct htmtap_decoder *last;
	struct htmtap_decoded *guessed; /* NULL until the worker first guesses */
	bool adopted;			/* that was right, and follows `joined` */
};

int htmtap_trace_init(struct htmtap_trace *trace, unsigned int target)
{
	trace->target = target;
	mutex_init(&trace->guess_lock);
	trace->decoder = kmalloc(htmtap_decoder_size(), GFP_KERNEL);
	trace->guess = kmalloc(htmtap_decoder_size(), GFP_KERNEL);
	return trace->decoder && trace->guess ? 0 : -ENOMEM;
}

void htmtap_trace_destroy(struct htmtap_trace *trace)
{
	kfree(trace->guess);
	kfree(trace->decoder);
}

static void trace_copy_decoder(struct htmtap_trace *trace, struct htmtap_decoder *to,
			       const struct htmtap_decoder *from)
{
	mutex_lock(&trace->guess_lock);
	memcpy(to, from, htmtap_decoder_size());
	mutex_unlock(&trace->guess_lock);
}

void htmtap_trace_begin(struct htmtap_trace *trace, const struct htmtap_nonce *nonce,
			const struct htmtap_context *task)
{
	htmtap_decoder_init(trace->decoder);
	htmtap_decoder_set_nonce(trace->decoder, nonce);
	trace->said_full = false;
	trace->has_task = task;
	if (task)
		trace->task = *task;
}

/* Makes @decoded the next part of @trace. Its decoder's counts were short by @seq and @cycles. */
static void trace_append(struct htmtap_trace *trace, struct htmtap_decoded *decoded, u64 seq,
			 u64 cycles)
{
	struct htmtap_item *item;

	htmtap_for_each_item(item, decoded) {
		if (item->kind == HTMTAP_EVENT_BATCH) {
			item->batch.visits.first_seq += seq;
			item->batch.visits.first_cycle += cycles;
			item->batch.flags = trace->has_task ? HTMTAP_BATCH_HAS_TASK : 0;
			item->batch.pid = trace->task.pid;
			item->batch.tid = trace->task.tid;
		} else if (item->kind == HTMTAP_EVENT_CONTEXT) {
			item->context.seq += seq;
			trace->task = item->context;
			trace->has_task = true;
		} else {
			item->notice.seq += seq;
			trace->said_full |= item->notice.kind == HTMTAP_GAP_FULL;
			trace->has_task = false;
		}
	}
}

struct htmtap_records *htmtap_records_new(struct htmtap_capture *capture,
					  struct htmtap_emitter *emitter)
{
	struct htmtap_records *records = kzalloc(sizeof(*records), GFP_KERNEL);

	if (!records)
		return NULL;
	records->joined = htmtap_decoded_new(&records->dictionary.table, 0);
	records->first = kmalloc(htmtap_decoder_size(), GFP_KERNEL);
	records->last = kmalloc(htmtap_decoder_size(), GFP_KERNEL);
	if (records->joined && records->first && records->last &&
	    !htmtap_dictionary_init(&records->dictionary, capture, emitter))
		return records;
	htmtap_records_free(records);
	return NULL;
}

void htmtap_records_free(struct htmtap_records *records)
{
	if (!records)
		return;
	htmtap_dictionary_destroy(&records->dictionary);
	htmtap_decoded_free(records->guessed);
	kfree(records->last);
	kfree(records->first);
	htmtap_decoded_free(records->joined);
	kfree(records);
}

void htmtap_records_begin_dump(struct htmtap_records *records, u32 map_generation)
{
	htmtap_dictionary_begin_dump(&records->dictionary, map_generation);
}

static void records_emit(struct htmtap_records *records, struct htmtap_decoded *decoded)
{
	struct htmtap_emitter *emitter = records->dictionary.emitter;
	struct htmtap_item *item;

	htmtap_for_each_item(item, decoded) {
		if (item->kind == HTMTAP_EVENT_BATCH)
			htmtap_dictionary_emit(&records->dictionary, records->trace->target,
					       &item->batch, records->chunk.offset);
		else if (item->kind == HTMTAP_EVENT_CONTEXT)
			htmtap_emit(emitter, item->kind, &item->context, sizeof(item->context));
		else
			htmtap_emit(emitter, item->kind, &item->notice, sizeof(item->notice));
	}
	htmtap_decoded_clear(decoded);
}

void htmtap_records_drop_guess(struct htmtap_records *records)
{
	records->start = 0;
}

void htmtap_records_flush(struct htmtap_records *records)
{
	records_emit(records, records->joined);
	if (records->adopted)
		records_emit(records, records->guessed);
	records->adopted = false;
}

/* Nothing that has been joined waits to be emitted. A guess may, and is then given up. */
static void records_make_room(struct htmtap_records *records, u32 batches)
{
	if (htmtap_dictionary_grow(&records->dictionary, batches))
		return;
	htmtap_dictionary_clear(&records->dictionary);
	htmtap_records_drop_guess(records);
}

/* Without memory for a guess, the piece is simply decoded in its turn. */
void htmtap_records_guess(struct htmtap_records *records, struct htmtap_trace *trace,
			  const struct htmtap_chunk *chunk)
{
	records_make_room(records, PIECE_BATCHES);
	if (!records->guessed)
		records->guessed =
			htmtap_decoded_new(&records->dictionary.table, htmtap_chunk_size());
	if (!records->guessed)
		return;
	htmtap_decoded_clear(records->guessed);
	trace_copy_decoder(trace, records->last, trace->guess);
	records->start = htmtap_decoder_settle_in(records->first, records->last, chunk->offset,
						  chunk->bytes, chunk->size);
	if (!records->start)
		return;
	memcpy(records->last, records->first, htmtap_decoder_size());
	records->end = records->start;
	/* The table keeps room for the batch that joins. */
	while (records->end < chunk->size && !htmtap_decoder_progress(records->last)->complete &&
	       htmtap_decoded_fits(records->guessed) &&
	       htmtap_dictionary_grow(&records->dictionary, 2))
		records->end += htmtap_decoded_feed(records->guessed, records->last,
						    chunk->bytes + records->end,
						    chunk->size - records->end);
}

/* Feeds the chunk's bytes from @at up to @end to the trace's decoder. */
static void records_decode(struct htmtap_records *records, size_t at, size_t end)
{
	struct htmtap_trace *trace = records->trace;

	while (at < end && !htmtap_decoder_progress(trace->decoder)->complete) {
		htmtap_records_flush(records);
		records_make_room(records, 1);
		at += htmtap_decoded_feed(records->joined, trace->decoder,
					  records->chunk.bytes + at, end - at);
		trace_append(trace, records->joined, 0, 0);
	}
}

/* The trace's decoder stands where the guess began. Returns false if the guess was wrong. */
static bool records_adopt(struct htmtap_records *records)
{
	struct htmtap_trace *trace = records->trace;
	const struct htmtap_progress *own = htmtap_decoder_progress(records->first);
	const struct htmtap_progress *whole = htmtap_decoder_progress(trace->decoder);
	u64 seq = whole->seq - own->seq, cycles = whole->cycles - own->cycles;

	records->adopted = htmtap_decoder_join(trace->decoder, records->first, records->last);
	if (records->adopted)
		trace_append(trace, records->guessed, seq, cycles);
	return records->adopted;
}

enum htmtap_end htmtap_records_join(struct htmtap_records *records, struct htmtap_trace *trace,
				    const struct htmtap_chunk *chunk)
{
	const struct htmtap_progress *progress = htmtap_decoder_progress(trace->decoder);
	size_t done = records->start;

	records->trace = trace;
	records->chunk = *chunk;
	records_decode(records, 0, done);
	if (records->start && records_adopt(records))
		done = records->end;
	htmtap_records_drop_guess(records);
	records_decode(records, done, chunk->size);
	trace_copy_decoder(trace, trace->guess, trace->decoder);
	return progress->mark_end ?: progress->complete ? HTMTAP_END_COMPLETE : HTMTAP_END_NONE;
}

void htmtap_records_finish(struct htmtap_records *records, struct htmtap_window *window)
{
	struct htmtap_emitter *emitter = records->dictionary.emitter;
	struct htmtap_decoder *decoder = records->trace->decoder;
	const struct htmtap_progress *progress = htmtap_decoder_progress(decoder);
	const struct htmtap_walk_pairs *pairs;

	records_make_room(records, 1);
	htmtap_decoded_finish(records->joined, decoder);
	trace_append(records->trace, records->joined, 0, 0);
	htmtap_records_flush(records);

	htmtap_decoder_describe(decoder, window);
	if (progress->stalls)
		htmtap_emit(emitter, HTMTAP_EVENT_STALLS, &progress->stalls,
			    sizeof(progress->stalls));
	pairs = htmtap_decoder_pairs(decoder);
	if (pairs)
		htmtap_emit(emitter, HTMTAP_EVENT_WALKS, pairs, sizeof(*pairs));
}
