// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns one chunk of a target's buffer into events, with those that begin and end its dump. */
#include "piece.h"

/* A raw nest dump is cut to whole cache lines, as nothing is known of its records' size. */
#define NEST_GRAIN 128
/* One RAW event has at most so many bytes. The drops in it make one gap. */
#define RAW_STEP SZ_16K

void htmtap_piece_announce(struct htmtap_piece_context *context)
{
	const struct htmtap_capture *capture = context->capture;
	const struct htmtap_nonce *nonce = &capture->marker.nonce;
	struct htmtap_emitter *emitter = &context->emitter;
	bool raw = capture->claim.flags & HTMTAP_CLAIM_RAW;

	emitter->event.target = (struct htmtap_target){};
	for (unsigned int i = 0; i < 2 && raw && capture->map_is_new; i++)
		htmtap_emit(emitter, HTMTAP_EVENT_READING_BEFORE + i, capture->snapshots[i].data,
			    capture->snapshots[i].size);
	if (capture->map_is_new)
		htmtap_emit(emitter, HTMTAP_EVENT_MAP, capture->map.ranges,
			    capture->map.count * sizeof(*capture->map.ranges));
	/* Whoever decodes a raw window later needs its nonce. */
	if (raw && nonce->module)
		htmtap_emit(emitter, HTMTAP_EVENT_NONCE, nonce, sizeof(*nonce));
}

static int piece_begin_target(struct htmtap_piece_context *context, u64 last_bytes)
{
	const struct htmtap_capture *capture = context->capture;
	struct htmtap_target_dump *target = context->target;
	struct htmtap_emitter *emitter = &context->emitter;
	const struct htmtap_plan *plan = &target->buffer.plan;
	unsigned int index = context->piece.target;
	int err = htmtap_buffer_open(&target->buffer, &context->hv, capture, index, last_bytes);

	target->window = capture->window;
	target->window.buffer_size = capture->buffer_sizes[index];
	target->scan = (struct htmtap_raw_scan){ .contexts.nonce = capture->marker.nonce };
	if (context->records)
		htmtap_trace_begin(&target->trace, &capture->marker.nonce,
				   plan->has_task ? &plan->task : NULL);
	target->begun = !err;
	if (err)
		return err;
	if (plan->part.flags || plan->part.offset || plan->part.left_out)
		htmtap_emit(emitter, HTMTAP_EVENT_PART, &plan->part, sizeof(plan->part));
	htmtap_emit(emitter, HTMTAP_EVENT_BEGIN, &target->window, sizeof(target->window));
	if (plan->has_task)
		htmtap_emit(emitter, HTMTAP_EVENT_CONTEXT, &plan->task, sizeof(plan->task));
	return 0;
}

void htmtap_piece_read(struct htmtap_piece_context *context, u64 last_bytes)
{
	struct htmtap_target_dump *target = context->target;

	context->emitter.event.target = context->capture->claim.targets[context->piece.target];
	context->hv.failure = (struct htmtap_failure){};
	if (context->records)
		htmtap_records_drop_guess(context->records);
	context->chunk = (struct htmtap_chunk){ .end = HTMTAP_END_STOPPED };
	context->error = context->piece.number ? 0 : piece_begin_target(context, last_bytes);
	if (!context->error)
		context->error = htmtap_buffer_read(&target->buffer, &context->hv, &context->chunk);
}

void htmtap_piece_guess(struct htmtap_piece_context *context)
{
	if (context->records)
		htmtap_records_guess(context->records, &context->target->trace, &context->chunk);
}

/* The decoder will find the exact places of drops in the bytes. */
static void piece_tell_drops(struct htmtap_piece_context *context, u64 offset)
{
	struct htmtap_raw_scan *scan = &context->target->scan;
	struct htmtap_notice notice = { .kind = HTMTAP_GAP_DROPPED,
					.offset = offset,
					.count = scan->dropped };

	if (scan->has_drops)
		htmtap_emit(&context->emitter, HTMTAP_EVENT_NOTICE, &notice, sizeof(notice));
	scan->has_drops = false;
	scan->dropped = 0;
}

static enum htmtap_end piece_join_raw(struct htmtap_piece_context *context)
{
	struct htmtap_target_dump *target = context->target;
	const struct htmtap_chunk *chunk = &context->chunk;

	for (size_t at = 0; at < chunk->size && !target->scan.end; at += RAW_STEP) {
		const u8 *bytes = chunk->bytes + at;
		size_t size = htmtap_bytes_used(bytes, min_t(size_t, chunk->size - at, RAW_STEP));

		if (!size)
			continue;
		if (target->buffer.target->type == HTMTAP_CORE)
			size = htmtap_raw_scan(&target->scan, bytes, size);
		else
			size = round_up(size, NEST_GRAIN);
		target->window.bytes = chunk->offset + at + size;
		htmtap_emit_at(&context->emitter, HTMTAP_EVENT_RAW, bytes, size,
			       chunk->offset + at);
		piece_tell_drops(context, chunk->offset + at);
	}
	return target->scan.end;
}

/* Where the buffer's size is unknown, only the hypervisor's refusal to go on shows its end. */
static bool piece_reached_end(const struct htmtap_piece_context *context)
{
	const struct htmtap_target_dump *target = context->target;
	const struct htmtap_window *window = &target->window;

	if (!window->buffer_size && window->end == HTMTAP_END_NOT_AVAILABLE)
		return window->bytes && window->bytes == context->chunk.offset;
	return window->end == HTMTAP_END_BUFFER && window->bytes == target->buffer.plan.length;
}

/*
 * Without a stamp that says so too, a trace that reaches the end of its buffer has filled it. And a
 * window that is @marked ends with a mark, so a dump that runs out before that is not all of it.
 */
static bool piece_ran_out(const struct htmtap_piece_context *context, bool marked)
{
	enum htmtap_end end = context->target->window.end;

	if (context->target->buffer.plan.part.flags & HTMTAP_PART_OVERWRITTEN)
		return false;
	return piece_reached_end(context) ||
	       (marked && (end == HTMTAP_END_ZEROS || end == HTMTAP_END_BUFFER ||
			   end == HTMTAP_END_NOT_AVAILABLE));
}

static void piece_end_target(struct htmtap_piece_context *context)
{
	struct htmtap_target_dump *target = context->target;
	struct htmtap_window *window = &target->window;
	struct htmtap_notice full = { .kind = HTMTAP_GAP_FULL };
	bool filled;

	if (context->records) {
		const struct htmtap_progress *progress;

		htmtap_records_finish(context->records, window);
		progress = htmtap_decoder_progress(target->trace.decoder);
		full.seq = progress->seq;
		/* The decoder has reported a stamp itself. */
		filled = !target->trace.said_full && piece_ran_out(context, progress->marked);
	} else {
		filled = target->scan.said_full || piece_ran_out(context, target->scan.marked);
	}
	if (window->end == HTMTAP_END_STOPPED)
		window->cut = false;
	full.offset = window->bytes;
	if (filled)
		htmtap_emit(&context->emitter, HTMTAP_EVENT_NOTICE, &full, sizeof(full));
	htmtap_emit(&context->emitter, HTMTAP_EVENT_END, window, sizeof(*window));
}

bool htmtap_piece_join(struct htmtap_piece_context *context)
{
	struct htmtap_target_dump *target = context->target;
	const struct htmtap_chunk *chunk = &context->chunk;
	enum htmtap_end end = context->records
				      ? htmtap_records_join(context->records, &target->trace, chunk)
				      : piece_join_raw(context);

	target->window.end = end ?: chunk->end;
	target->error = context->error;
	target->failure = context->hv.failure;
	context->piece.end = chunk->offset + chunk->size;
	if (target->window.end)
		context->piece.flags |= HTMTAP_PIECE_ENDS_TARGET;
	if (target->window.end && context->piece.target + 1 == context->capture->claim.target_count)
		context->piece.flags |= HTMTAP_PIECE_ENDS_DUMP;
	return target->window.end;
}

/* No later piece has a turn after the last, so the target's dump is still that one's to use. */
void htmtap_piece_emit(struct htmtap_piece_context *context)
{
	if (context->records)
		htmtap_records_flush(context->records);
	if (context->piece.flags & HTMTAP_PIECE_ENDS_TARGET && context->target->begun)
		piece_end_target(context);
	htmtap_emit(&context->emitter, HTMTAP_EVENT_PIECE, &context->piece, sizeof(context->piece));
}

unsigned int htmtap_piece_traced_cpu(const struct htmtap_piece_context *context)
{
	const struct htmtap_target_dump *target = context->target;

	if (context->records)
		return target->trace.has_task ? target->trace.task.cpu : nr_cpu_ids;
	return target->scan.marked ? target->scan.context.cpu : nr_cpu_ids;
}
