// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads trace buffers chunk by chunk, decodes them unless the capture is raw, and finds their end.
 * A buffer that can wrap is searched for its seam first, and then read from its oldest byte on.
 * The work is done in short steps, and struct htmtap_dump holds all that the next step needs.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "dump.h"
#include "records.h"
#include "seam.h"

#include <htmtap/hcall.h>

/* A raw nest dump is cut to whole cache lines, as nothing is known of its records' size. */
#define NEST_GRAIN 128

/* One step takes this much of a chunk, which bounds the emitter's backlog. */
#define STEP_SIZE HTMTAP_FEED_BYTES
/* The hypervisor is only asked for offsets that are multiples of this. */
#define OFFSET_GRAIN SZ_4K

struct htmtap_dump {
	struct htmtap_capture *capture;
	u64 last_bytes;
	struct htmtap_seam *seams[HTMTAP_MAX_TARGETS]; /* a second pass does not search again */
	unsigned int index; /* of the target; one more after its END event */
	int error;	    /* of the hypervisor; returned once END is delivered */

	const struct htmtap_target *target; /* NULL between an END and the next BEGIN */
	struct htmtap_window window;
	struct htmtap_seam *seam; /* the target's, until its BEGIN */
	bool skipping; /* up to its BEGIN, to the last mark before the capture's since_ns */
	struct htmtap_plan plan;
	u64 offset;	 /* of the next step, counted from where the plan begins */
	u64 chunk_start; /* the part of the dump that the hcall buffer holds */
	u64 chunk_end;
	bool begun;			/* BPF has accepted the BEGIN event */
	struct htmtap_raw_scan scan;	/* the decoder gives the findings of a decoded dump */
	struct htmtap_records *records; /* NULL for a raw capture */
};

static bool dump_is_raw(const struct htmtap_dump *dump)
{
	return dump->capture->claim.flags & HTMTAP_CLAIM_RAW;
}

/* The size of a chunk without the zeros at its end. */
static size_t chunk_used(const u8 *chunk, size_t size)
{
	const u64 *words = (const u64 *)chunk;
	size_t count = size / 8;

	while (count && !words[count - 1])
		count--;
	return count * 8;
}

/* Drops within one step make one gap. The decoder will find the exact places in the bytes. */
static void dump_tell_drops(struct htmtap_dump *dump)
{
	struct htmtap_notice notice = { .kind = HTMTAP_GAP_DROPPED,
					.offset = dump->offset,
					.count = dump->scan.dropped };

	if (dump->scan.has_drops)
		htmtap_emit(&dump->capture->emitter, HTMTAP_EVENT_NOTICE, &notice, sizeof(notice));
	dump->scan.has_drops = false;
	dump->scan.dropped = 0;
}

static void dump_raw(struct htmtap_dump *dump, const u8 *chunk, size_t size)
{
	size_t used = chunk_used(chunk, size);

	if (!used)
		return;
	size = dump->target->type == HTMTAP_CORE ? htmtap_raw_scan(&dump->scan, chunk, used)
						 : round_up(used, NEST_GRAIN);
	dump->window.end = dump->scan.end;
	dump->window.bytes = dump->offset + size;
	htmtap_emit_at(&dump->capture->emitter, HTMTAP_EVENT_RAW, chunk, size, dump->offset);
	dump_tell_drops(dump);
}

static void dump_decode(struct htmtap_dump *dump, const u8 *chunk, size_t size)
{
	dump->window.end = htmtap_records_feed(dump->records, chunk, size);
}

static void dump_consume(struct htmtap_dump *dump)
{
	const u8 *at = dump->capture->hv.buffer + (dump->offset - dump->chunk_start);
	size_t size = min_t(u64, dump->chunk_end - dump->offset, STEP_SIZE);

	if (dump->seam)
		htmtap_seam_feed(dump->seam, at, size);
	else if (dump_is_raw(dump))
		dump_raw(dump, at, size);
	else
		dump_decode(dump, at, size);
	dump->offset += size;
}

/*
 * Reads the next chunk. The hypervisor does not say how long a trace is, so this looks for each
 * sign of its end. Nor does it say how long a reply is: zeros at the end of a chunk may stand for
 * bytes that it did not write, so the next call asks for them again.
 */
static int dump_read(struct htmtap_dump *dump)
{
	struct htmtap_hcall_context *hv = &dump->capture->hv;
	const struct htmtap_plan *plan = &dump->plan;
	u64 at = (plan->part.offset + dump->offset) % plan->size, lead = at % OFFSET_GRAIN;
	size_t size = min_t(u64, hv->buffer_size, plan->size - (at - lead)), used;
	int result = 0;

	if (dump->offset < plan->length)
		result = htmtap_hcall_read(hv, HTMTAP_HTM_DUMP, dump->target, size, at - lead);
	else
		size = 0;
	if (result < 0)
		return result;
	used = result ? 0 : chunk_used(hv->buffer, size);
	dump->chunk_start = dump->offset - lead;
	dump->chunk_end = used ? min(dump->chunk_start + round_up(used, OFFSET_GRAIN), plan->length)
			       : dump->offset;
	if (result)
		dump->window.end = HTMTAP_END_NOT_AVAILABLE;
	else if (!used && dump->offset && size < hv->buffer_size)
		dump->window.end = HTMTAP_END_BUFFER;
	else if (!used)
		dump->window.end = HTMTAP_END_ZEROS;
	return 0;
}

/* Where the buffer's size is unknown, only the hypervisor's refusal to go on shows its end. */
static bool dump_reached_end(const struct htmtap_dump *dump)
{
	const struct htmtap_window *window = &dump->window;

	if (!window->buffer_size && window->end == HTMTAP_END_NOT_AVAILABLE)
		return window->bytes && window->bytes == dump->offset;
	return window->end == HTMTAP_END_BUFFER && window->bytes == dump->plan.length;
}

/* A window that has marks ends with one, so a dump that runs out before it is not all of it. */
static bool dump_lacks_stop_mark(const struct htmtap_dump *dump)
{
	enum htmtap_end end = dump->window.end;

	return dump->scan.marked && (end == HTMTAP_END_ZEROS || end == HTMTAP_END_BUFFER ||
				     end == HTMTAP_END_NOT_AVAILABLE);
}

/* Without a stamp that says so too, a trace that reaches the end of its buffer has filled it. */
static bool dump_ran_out(const struct htmtap_dump *dump)
{
	return !(dump->plan.part.flags & HTMTAP_PART_OVERWRITTEN) &&
	       (dump_reached_end(dump) || dump_lacks_stop_mark(dump));
}

/* The decoder has reported such a stamp itself, but a raw capture has no decoder. */
static void dump_check_full(struct htmtap_dump *dump)
{
	const struct htmtap_window *window = &dump->window;
	struct htmtap_notice notice = { .kind = HTMTAP_GAP_FULL, .offset = window->bytes };

	if (dump->records)
		notice.seq = htmtap_records_progress(dump->records)->seq;
	if (dump->scan.said_full ? dump_is_raw(dump) : dump_ran_out(dump))
		htmtap_emit(&dump->capture->emitter, HTMTAP_EVENT_NOTICE, &notice, sizeof(notice));
}

static void dump_seek(struct htmtap_dump *dump, u64 offset)
{
	dump->offset = offset;
	dump->chunk_end = 0;
	dump->window.end = HTMTAP_END_NONE;
}

static void dump_begin_target(struct htmtap_dump *dump)
{
	struct htmtap_capture *capture = dump->capture;
	const struct htmtap_plan *plan = &dump->plan;

	dump->scan = (struct htmtap_raw_scan){ .contexts.nonce = capture->marker.nonce };
	if (dump->records)
		htmtap_records_begin(dump->records, &capture->marker.nonce);
	capture->emitter.event.target = *dump->target;
	if (plan->part.flags || plan->part.offset || plan->part.left_out)
		htmtap_emit(&capture->emitter, HTMTAP_EVENT_PART, &plan->part, sizeof(plan->part));
	htmtap_emit(&capture->emitter, HTMTAP_EVENT_BEGIN, &dump->window, sizeof(dump->window));
	if (plan->has_task)
		htmtap_emit(&capture->emitter, HTMTAP_EVENT_CONTEXT, &plan->task,
			    sizeof(plan->task));
}

static int dump_open_target(struct htmtap_dump *dump)
{
	struct htmtap_capture *capture = dump->capture;
	u64 size = capture->buffer_sizes[dump->index];

	dump->target = &capture->claim.targets[dump->index];
	dump->skipping = false;
	dump->window = capture->window;
	dump->window.buffer_size = size;
	/* A buffer of unknown size is no larger than the largest that the hardware has. */
	size = size ?: BIT_ULL(HTMTAP_MAX_LOG2_SETUP);
	dump->plan = (struct htmtap_plan){ .length = size, .size = size };
	dump_seek(dump, 0);
	if (!(capture->claim.flags & HTMTAP_CLAIM_WRAP)) {
		dump->skipping = capture->since_ns;
		dump->scan = (struct htmtap_raw_scan){ .contexts.nonce = capture->marker.nonce };
		if (!dump->skipping)
			dump_begin_target(dump);
		return 0;
	}
	dump->seam = dump->seams[dump->index];
	if (dump->seam)
		return 0;
	dump->seam = dump->seams[dump->index] = kvzalloc(sizeof(*dump->seam), GFP_KERNEL);
	if (!dump->seam)
		return -ENOMEM;
	htmtap_seam_init(dump->seam, &capture->marker.nonce, size, capture->since_ns, true);
	return 0;
}

static int dump_search(struct htmtap_dump *dump)
{
	struct htmtap_seam *seam = dump->seam;
	int err = 0;

	if (seam->done) {
		dump->plan = htmtap_seam_plan(seam, dump->last_bytes);
		dump->seam = NULL;
		dump_seek(dump, 0);
		dump_begin_target(dump);
		return 0;
	}
	if (dump->window.end)
		htmtap_seam_end(seam, dump->window.end == HTMTAP_END_NOT_AVAILABLE);
	else if (dump->offset < dump->chunk_end)
		dump_consume(dump);
	else
		err = dump_read(dump);
	if (seam->offset != dump->offset)
		dump_seek(dump, seam->offset);
	return err;
}

/* The chunk that is at hand is kept, if the dump begins in it. */
static void dump_end_skip(struct htmtap_dump *dump, u64 from_ns)
{
	struct htmtap_plan *plan = &dump->plan;
	u64 start = plan->part.left_out, chunk_end = dump->chunk_end;

	plan->part.offset = start;
	plan->part.from_ns = start ? from_ns : 0;
	plan->length -= start;
	plan->task.cause = HTMTAP_CONTEXT_START;
	plan->task.woken_tid = 0;
	plan->task.seq = plan->task.time_ns = 0;
	dump->skipping = false;
	dump_seek(dump, 0);
	if (start >= dump->chunk_start && start < chunk_end) {
		dump->chunk_start -= start;
		dump->chunk_end = chunk_end - start;
	}
	dump_begin_target(dump);
}

/* In a buffer that does not wrap, looks for the last mark that is older than what is wanted. */
static int dump_skip(struct htmtap_dump *dump)
{
	const u8 *at = dump->capture->hv.buffer + (dump->offset - dump->chunk_start);
	const struct htmtap_context *mark = &dump->scan.context;
	enum htmtap_finding found;

	if (dump->window.end) {
		dump_end_skip(dump, 0);
		return 0;
	}
	if (dump->offset >= dump->chunk_end)
		return dump_read(dump);
	dump->offset += htmtap_raw_find(&dump->scan, at, dump->chunk_end - dump->offset);
	found = dump->scan.found;
	if (found == HTMTAP_FOUND_COMPLETE || found == HTMTAP_FOUND_STALE) {
		dump_end_skip(dump, 0);
	} else if (found == HTMTAP_FOUND_MARK && mark->time_ns >= dump->capture->since_ns) {
		dump_end_skip(dump, mark->time_ns);
	} else if (found == HTMTAP_FOUND_MARK) {
		dump->plan.part.left_out = dump->offset;
		dump->plan.task = *mark;
		dump->plan.has_task = true;
	}
	return 0;
}

static void dump_finish_decoder(struct htmtap_dump *dump)
{
	if (dump_is_raw(dump))
		return;
	dump->scan.said_full = htmtap_records_end(dump->records, &dump->window);
	dump->scan.marked = htmtap_records_progress(dump->records)->marked;
	if (dump->window.end == HTMTAP_END_STOPPED)
		dump->window.cut = false;
}

static void dump_end_target(struct htmtap_dump *dump)
{
	dump_finish_decoder(dump);
	dump_check_full(dump);
	htmtap_emit(&dump->capture->emitter, HTMTAP_EVENT_END, &dump->window, sizeof(dump->window));
	dump->target = NULL;
	dump->index++;
}

/* Discards what is not yet delivered. A target whose BEGIN was delivered gets END, if it fits. */
static void dump_abort(struct htmtap_dump *dump, int err)
{
	struct htmtap_emitter *emitter = &dump->capture->emitter;

	htmtap_emitter_discard(emitter, err);
	if (!dump->target || !dump->begun)
		return;
	dump->window.end = HTMTAP_END_STOPPED;
	dump_finish_decoder(dump);
	htmtap_emitter_discard(emitter, 0);
	htmtap_emit(emitter, HTMTAP_EVENT_END, &dump->window, sizeof(dump->window));
}

/* The emitter remembers its errors, so a step leaves those to the next flush. */
static int dump_step(struct htmtap_dump *dump)
{
	int err = htmtap_hcall_check(&dump->capture->hv);

	dump->begun = dump->target && !dump->seam && !dump->skipping;
	if (err)
		return err;
	if (!dump->target)
		err = dump_open_target(dump);
	else if (dump->seam)
		err = dump_search(dump);
	else if (dump->skipping)
		err = dump_skip(dump);
	else if (dump->window.end)
		dump_end_target(dump);
	else if (dump->offset < dump->chunk_end)
		dump_consume(dump);
	else
		err = dump_read(dump);
	if (!err || err == HTMTAP_INTERRUPTED || err == -ECANCELED)
		return err;

	/* The hypervisor failed. What it gave before is still delivered. */
	dump->error = err;
	dump->window.end = HTMTAP_END_STOPPED;
	if (!dump->begun)
		dump->target = NULL;
	return 0;
}

static bool dump_is_done(const struct htmtap_dump *dump)
{
	return !dump->target && (dump->error || dump->index == dump->capture->reservation.count);
}

int htmtap_dump_run(struct htmtap_dump *dump)
{
	struct htmtap_emitter *emitter = &dump->capture->emitter;
	int err = htmtap_emitter_flush(emitter);

	while (!err && !dump_is_done(dump))
		err = dump_step(dump) ?: htmtap_emitter_flush(emitter);
	if (err == HTMTAP_INTERRUPTED)
		return err;
	if (err)
		dump_abort(dump, err);
	return dump->error ?: err;
}

struct htmtap_dump *htmtap_dump_new(struct htmtap_capture *capture)
{
	struct htmtap_dump *dump = kvzalloc(sizeof(*dump), GFP_KERNEL);

	if (!dump)
		return NULL;
	dump->capture = capture;
	dump->records = capture->records;
	return dump;
}

void htmtap_dump_rewind(struct htmtap_dump *dump, u64 last_bytes)
{
	dump->last_bytes = last_bytes;
	dump->index = 0;
	if (dump->records)
		htmtap_records_begin_window(dump->records);
}

void htmtap_dump_free(struct htmtap_dump *dump)
{
	for (unsigned int i = 0; i < HTMTAP_MAX_TARGETS; i++)
		kvfree(dump->seams[i]);
	kvfree(dump);
}
