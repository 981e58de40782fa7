// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/htm/core_trace.h"

#include <htmtap/trace_format.h>

#include "base/interrupt.h"
#include "base/message.h"
#include "stream/walk_check.h"

/* So many zeros behind a complete stamp are the unused rest of a buffer, which can be gigabytes. */
#define ZEROS_END (1 << 20)

int core_trace_notice(struct stream *stream, const char *name, const struct htmtap_notice *notice)
{
	static const enum gap_cause causes[] = {
		[HTMTAP_GAP_DROPPED] = GAP_DROPPED,
		[HTMTAP_GAP_FULL] = GAP_BUFFER_FULL,
		[HTMTAP_GAP_PAUSED] = GAP_PAUSED,
		[HTMTAP_GAP_SEAM] = GAP_SEAM,
	};
	struct gap gap = { .offset = notice->offset, .seq = notice->seq, .dropped = notice->count };

	switch (notice->kind) {
	case HTMTAP_GAP_DROPPED ... HTMTAP_GAP_SEAM:
		gap.cause = notice->flags & HTMTAP_NOTICE_ZEROS ? GAP_ZEROS : causes[notice->kind];
		return stream_gap(stream, gap);
	case HTMTAP_DAMAGE_POWER8:
		return fail("%s: this is a POWER8 core trace; only POWER10's format is supported",
			    name);
	case HTMTAP_DAMAGE_STALE:
		return stream_damage(
			stream, notice->offset, 0,
			"the buffer holds an earlier window's trace, so the records since the last switch, or all if there was none, may be old too");
	case HTMTAP_DAMAGE_CUT:
		return stream_damage(stream, notice->offset, 0,
				     "a record breaks off (the seam of a wrapped buffer?)");
	default:
		return stream_damage(stream, notice->offset, notice->count,
				     "no POWER10 trace record");
	}
}

/* A tick that shows another task stands in for the mark that was missed. */
static enum switch_cause context_cause(const struct htmtap_context *context,
				       const struct task *last, const struct task *next)
{
	static const enum switch_cause causes[HTMTAP_CONTEXT_CAUSES] = {
		[HTMTAP_CONTEXT_SCHEDULE] = SWITCH_SCHEDULE,
		[HTMTAP_CONTEXT_START] = SWITCH_START,
		[HTMTAP_CONTEXT_EXEC] = SWITCH_EXEC,
		[HTMTAP_CONTEXT_RENAME] = SWITCH_RENAME,
		[HTMTAP_CONTEXT_STOP] = SWITCH_STOP,
		[HTMTAP_CONTEXT_TICK] = SWITCH_TICK,
		[HTMTAP_CONTEXT_CALL] = SWITCH_CALL,
		[HTMTAP_CONTEXT_RETURN] = SWITCH_RETURN,
		[HTMTAP_CONTEXT_WAKE] = SWITCH_WAKE,
	};

	if (context->cause != HTMTAP_CONTEXT_TICK || last == next)
		return causes[context->cause];
	return last && last->tid == next->tid ? SWITCH_RENAME : SWITCH_SCHEDULE;
}

static int context_send(struct stream *stream, const struct htmtap_context *context,
			const struct task *task)
{
	struct event event = { EVENT_SWITCH, stream->source, stream->window,
			       .task_switch = { task, context_cause(context, stream->task, task),
						context->seq, context->time_ns, context->switches,
						true, context->flags & HTMTAP_CONTEXT_RESUMES,
						context->woken_tid } };

	return stream_event(stream, &event);
}

int core_trace_context(struct stream *stream, const struct htmtap_context *context)
{
	const struct task *task = task_intern(
		(struct task){ context->pid, context->tid, context->comm, context->cpu });
	struct htmtap_context tick = *context, wake = *context;

	if (context->cause != HTMTAP_CONTEXT_WAKE)
		return context_send(stream, context, task);
	/* The task stays, even inside an exec that has changed its tid. */
	if (stream->task && !context->flags)
		return context_send(stream, context, stream->task);
	/* What else the mark has to tell is sent first, as a tick. */
	tick.cause = HTMTAP_CONTEXT_TICK;
	tick.woken_tid = wake.flags = 0;
	return context_send(stream, &tick, task) ?: context_send(stream, &wake, task);
}

/*
 * After a STOP, the bytes at hand are still decoded, and the stream counts their records. So what
 * it counts does not depend on how they were split into batches.
 */
static int trace_go_on(struct core_trace *trace, int status)
{
	trace->status = trace->status < 0 ? -1 : status ?: trace->status;
	return MIN(status, 0);
}

static int trace_emit(struct htmtap_output *out, const struct htmtap_visits *batch)
{
	struct core_trace *trace = container_of(out, struct core_trace, out);

	return trace_go_on(trace, stream_queue(trace->stream, batch));
}

static int trace_notify(struct htmtap_output *out, const struct htmtap_notice *notice)
{
	struct core_trace *trace = container_of(out, struct core_trace, out);

	if (trace->status)
		return 0;
	return trace_go_on(trace, core_trace_notice(trace->stream, trace->name, notice));
}

static int trace_context(struct htmtap_output *out, const struct htmtap_context *context)
{
	struct core_trace *trace = container_of(out, struct core_trace, out);

	return trace->status ? 0 : trace_go_on(trace, core_trace_context(trace->stream, context));
}

struct core_trace *core_trace_new(struct stream *stream, const char *name)
{
	struct core_trace *trace = g_new(struct core_trace, 1);

	*trace = (struct core_trace){
		stream,
		name,
		g_malloc(htmtap_decoder_size()),
		{ .emit = trace_emit, .notify = trace_notify, .context = trace_context }
	};
	htmtap_decoder_init(trace->decoder);
	return trace;
}

void core_output_place(struct htmtap_output *out, struct worker *worker)
{
	struct htmtap_visits room = worker_columns(worker);

	out->table = &worker->table;
	out->visits = room.all;
	out->addresses = room.addresses;
	out->cycles = room.cycles;
}

/* Each call of the decoder stands between these two. */
static struct htmtap_output *trace_output(struct core_trace *trace)
{
	worker_make_room(trace->stream->worker);
	core_output_place(&trace->out, trace->stream->worker);
	return &trace->out;
}

static void trace_keep(struct core_trace *trace)
{
	worker_keep(trace->stream->worker, trace->out.visit_count, trace->out.address_count);
}

static size_t trace_decode(struct core_trace *trace, const uint8_t *data, size_t size)
{
	size_t used = htmtap_decoder_feed(trace->decoder, trace_output(trace), data, size);

	trace_keep(trace);
	return used;
}

static void trace_flush(struct core_trace *trace)
{
	htmtap_decoder_finish(trace->decoder, trace_output(trace));
	trace_keep(trace);
}

/*
 * trace->word follows a complete stamp. Where the buffer wrapped, the stamp is the seam, and the
 * older part of this trace follows. Where it did not, an earlier trace left the word there, unless
 * that opens a whole trace of its own.
 */
static void trace_behind_stamp(struct core_trace *trace)
{
	const struct htmtap_progress *progress = htmtap_decoder_progress(trace->decoder);
	uint64_t word = htmtap_be64(trace->word);
	bool starts = htmtap_is_stamp(word) && htmtap_stamp_kind(word) == HTMTAP_STAMP_START;

	if (!word) {
		trace->zeros += 8;
		trace->ended = progress->started && trace->zeros >= ZEROS_END;
	} else if (progress->started && !starts) {
		stream_settle(trace->stream);
		note("%s: not reading the older data behind the complete stamp at byte %llu",
		     trace->name, progress->offset - 8);
		trace->ended = true;
	} else {
		trace_flush(trace);
		htmtap_decoder_resume(trace->decoder, trace_output(trace),
				      progress->offset + trace->zeros);
		trace->zeros = 0;
		trace_decode(trace, trace->word, sizeof(trace->word));
	}
}

int core_trace_feed(struct core_trace *trace, const uint8_t *data, size_t size)
{
	const struct htmtap_progress *progress = htmtap_decoder_progress(trace->decoder);

	for (size_t done = 0; done < size && !trace->ended && !trace->out.status;) {
		if (progress->mark_end) {
			trace->ended = true;
			break;
		}
		if (!progress->complete) {
			done += trace_decode(trace, data + done, size - done);
			continue;
		}
		trace->word[trace->word_size++] = data[done++];
		trace->word_size %= 8;
		if (!trace->word_size)
			trace_behind_stamp(trace);
	}
	return trace->status;
}

int core_trace_skip(struct core_trace *trace, uint64_t size)
{
	static const uint8_t zeros[16];
	size_t fed = size < sizeof(zeros) ? size : 8 + size % 8;
	int status = core_trace_feed(trace, zeros, fed);

	if (htmtap_decoder_progress(trace->decoder)->complete)
		trace->zeros += size - fed;
	else
		htmtap_decoder_zeros(trace->decoder, (size - fed) / 8);
	return status;
}

int core_trace_break(struct core_trace *trace)
{
	trace_flush(trace);
	return trace->status;
}

void core_trace_restart(struct core_trace *trace, uint64_t offset)
{
	if (!htmtap_decoder_progress(trace->decoder)->complete)
		htmtap_decoder_restart(trace->decoder, offset);
}

int core_trace_finish(struct core_trace *trace, struct window *window)
{
	const struct htmtap_progress *progress = htmtap_decoder_progress(trace->decoder);
	struct htmtap_window *facts = &window->facts;
	int status = core_trace_break(trace);

	htmtap_decoder_describe(trace->decoder, facts);
	window->records = progress->seq;
	window->stalls = progress->stalls;
	window_check_walks(window, trace->stream, htmtap_decoder_pairs(trace->decoder));
	if (status || interrupted())
		facts->end = HTMTAP_END_STOPPED;
	else if (progress->mark_end)
		facts->end = progress->mark_end;
	else if (!facts->end)
		facts->end = progress->complete ? HTMTAP_END_COMPLETE : HTMTAP_END_FILE;
	if (facts->end == HTMTAP_END_STOPPED)
		facts->cut = false;
	g_free(trace->decoder);
	g_free(trace);
	return status;
}
