// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a trace buffer chunk by chunk. One that can wrap is searched for its seam first, and then
 * read from its oldest byte on.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "buffer.h"

#include <htmtap/hcall.h>

/* The hypervisor is only asked for offsets that are multiples of this. */
#define OFFSET_GRAIN SZ_4K
/* The search for the seam tests after so many bytes whether it is done. */
#define SEARCH_STEP SZ_16K

size_t htmtap_bytes_used(const u8 *bytes, size_t size)
{
	const u64 *words = (const u64 *)bytes;
	size_t count = size / 8;

	while (count >= 4 &&
	       !(words[count - 1] | words[count - 2] | words[count - 3] | words[count - 4]))
		count -= 4;
	while (count && !words[count - 1])
		count--;
	return count * 8;
}

/*
 * The hypervisor does not say how long a trace is, so this looks for each sign of its end. Nor does
 * it say how long a reply is: zeros at the end of a chunk may stand for bytes that it did not
 * write, so the next call asks for them again.
 */
static int buffer_call(struct htmtap_buffer *buffer, struct htmtap_hcall_context *hv,
		       struct htmtap_chunk *chunk)
{
	const struct htmtap_plan *plan = &buffer->plan;
	u64 at = (plan->part.offset + buffer->offset) % plan->size, lead = at % OFFSET_GRAIN;
	size_t size = min_t(u64, hv->buffer_size, plan->size - (at - lead)), used;
	int result = 0;

	*chunk = (struct htmtap_chunk){ hv->buffer + lead, .offset = buffer->offset };
	if (buffer->offset < plan->length)
		result = htmtap_hcall_read(hv, HTMTAP_HTM_DUMP, buffer->target, size, at - lead);
	else
		size = 0;
	if (result) {
		chunk->end = result < 0 ? HTMTAP_END_STOPPED : HTMTAP_END_NOT_AVAILABLE;
		return min(result, 0);
	}
	used = htmtap_bytes_used(hv->buffer, size);
	if (used)
		chunk->size =
			min(round_up(used, OFFSET_GRAIN) - lead, plan->length - chunk->offset);
	else if (chunk->offset && size < hv->buffer_size)
		chunk->end = HTMTAP_END_BUFFER;
	else
		chunk->end = HTMTAP_END_ZEROS;
	return 0;
}

int htmtap_buffer_read(struct htmtap_buffer *buffer, struct htmtap_hcall_context *hv,
		       struct htmtap_chunk *chunk)
{
	int err = 0;

	if (buffer->first.size)
		*chunk = buffer->first;
	else
		err = buffer_call(buffer, hv, chunk);
	buffer->first.size = 0;
	buffer->offset += chunk->size;
	return err;
}

static void seam_feed_chunk(struct htmtap_seam *seam, const struct htmtap_chunk *chunk)
{
	for (size_t at = 0; at < chunk->size && !seam->done && seam->offset == chunk->offset + at;
	     at += SEARCH_STEP) {
		htmtap_seam_feed(seam, chunk->bytes + at,
				 min_t(size_t, chunk->size - at, SEARCH_STEP));
		cond_resched();
	}
}

static int buffer_search(struct htmtap_buffer *buffer, struct htmtap_hcall_context *hv,
			 const struct htmtap_capture *capture)
{
	struct htmtap_seam *seam = kvzalloc(sizeof(*seam), GFP_KERNEL);
	struct htmtap_chunk chunk;

	if (!seam)
		return -ENOMEM;
	htmtap_seam_init(seam, &capture->marker.nonce, buffer->plan.size, capture->since_ns, true);
	while (!seam->done) {
		int err;

		buffer->offset = seam->offset;
		err = htmtap_buffer_read(buffer, hv, &chunk);
		if (err) {
			kvfree(seam);
			return err;
		}
		if (chunk.end)
			htmtap_seam_end(seam, chunk.end == HTMTAP_END_NOT_AVAILABLE);
		else
			seam_feed_chunk(seam, &chunk);
	}
	buffer->seam = seam;
	return 0;
}

/* Moves the plan's beginning past each mark from before @since_ns. True once no more can come. */
static bool plan_skip(struct htmtap_plan *plan, struct htmtap_raw_scan *scan,
		      const struct htmtap_chunk *chunk, u64 since_ns)
{
	const struct htmtap_context *mark = &scan->context;

	for (size_t at = 0; at < chunk->size;) {
		at += htmtap_raw_find(scan, chunk->bytes + at, chunk->size - at);
		if (scan->found == HTMTAP_FOUND_COMPLETE || scan->found == HTMTAP_FOUND_STALE)
			return true;
		if (scan->found != HTMTAP_FOUND_MARK)
			continue;
		if (mark->time_ns >= since_ns) {
			plan->part.from_ns = plan->part.left_out ? mark->time_ns : 0;
			return true;
		}
		plan->part.left_out = chunk->offset + at;
		plan->task = *mark;
		plan->has_task = true;
	}
	return chunk->end;
}

/* In a buffer that does not wrap, begins after the last mark that is older than what is wanted. */
static int buffer_skip(struct htmtap_buffer *buffer, struct htmtap_hcall_context *hv,
		       const struct htmtap_capture *capture)
{
	struct htmtap_raw_scan scan = { .contexts.nonce = capture->marker.nonce };
	struct htmtap_plan *plan = &buffer->plan;
	struct htmtap_chunk chunk;
	u64 lead;

	do {
		int err = htmtap_buffer_read(buffer, hv, &chunk);

		if (err)
			return err;
	} while (!plan_skip(plan, &scan, &chunk, capture->since_ns));

	plan->part.offset = plan->part.left_out;
	plan->length -= plan->part.left_out;
	plan->task.cause = HTMTAP_CONTEXT_START;
	plan->task.woken_tid = 0;
	plan->task.seq = plan->task.time_ns = 0;
	lead = plan->part.offset - chunk.offset;
	if (lead < chunk.size)
		buffer->first = (struct htmtap_chunk){ chunk.bytes + lead, chunk.size - lead };
	return 0;
}

int htmtap_buffer_open(struct htmtap_buffer *buffer, struct htmtap_hcall_context *hv,
		       const struct htmtap_capture *capture, unsigned int index, u64 last_bytes)
{
	/* A buffer of unknown size is no larger than the largest that the hardware has. */
	u64 size = capture->buffer_sizes[index] ?: BIT_ULL(HTMTAP_MAX_LOG2_SETUP);
	int err = 0;

	*buffer = (struct htmtap_buffer){ .target = &capture->claim.targets[index],
					  .plan = { .length = size, .size = size },
					  .seam = buffer->seam };
	if (capture->claim.flags & HTMTAP_CLAIM_WRAP) {
		err = buffer->seam ? 0 : buffer_search(buffer, hv, capture);
		if (!err)
			buffer->plan = htmtap_seam_plan(buffer->seam, last_bytes);
	} else if (capture->since_ns) {
		err = buffer_skip(buffer, hv, capture);
	}
	buffer->offset = 0;
	return err;
}

void htmtap_buffer_close(struct htmtap_buffer *buffer)
{
	kvfree(buffer->seam);
	buffer->seam = NULL;
}
