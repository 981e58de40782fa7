// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses, from what the search has found, where a dump begins, and whose its first records are. */
#include "seam.h"

/* The part of the buffer that surely holds the trace in order */
struct span {
	const struct htmtap_place *first;
	__u64 length;
	__u64 size;
};

static __u64 distance(__u64 from, __u64 to, __u64 size)
{
	return (to + size - from) % size;
}

/* How far into the span the byte at @offset is */
static __u64 span_index(const struct span *span, __u64 offset)
{
	return distance(span->first->offset, offset, span->size);
}

static bool span_holds(const struct span *span, const struct htmtap_context *mark)
{
	return mark->seq && span_index(span, mark->seq - 8) < span->length;
}

/*
 * No stamp shows where the tail ends. It has ended by the oldest mark, and is taken to end within
 * the first half of what lies between the newest mark and the stop mark.
 */
static const struct htmtap_place *seam_behind_tail(const struct htmtap_seam *seam)
{
	__u64 tail = distance(seam->stop.seq, seam->newest.seq, seam->size);
	__u64 least = tail + (seam->size - tail) / 2, best = seam->size;
	const struct htmtap_place *first = NULL;

	if (seam->oldest.time_ns < seam->stop.time_ns) {
		first = &seam->behind_oldest;
		best = distance(seam->stop.seq, first->offset, seam->size);
	}
	for (unsigned int i = 0; i < HTMTAP_SEAM_ZONES && seam->zones[i].known; i++) {
		__u64 behind = distance(seam->stop.seq, seam->zones[i].offset, seam->size);

		if (behind >= least && behind < best) {
			first = &seam->zones[i];
			best = behind;
		}
	}
	return first;
}

/* Its `first` is NULL if nothing shows the seam. */
static struct span seam_span(const struct htmtap_seam *seam)
{
	static const struct htmtap_place start;
	struct span span = { &start, seam->end, seam->size };

	if (seam->unwrapped)
		return span;
	if (seam->stamp.known)
		span.first = &seam->stamp;
	else if (seam->stop.seq && seam->oldest.cause == HTMTAP_CONTEXT_START)
		span.first = &seam->behind_oldest;
	else
		span.first = seam->stop.seq ? seam_behind_tail(seam) : NULL;
	if (span.first)
		span.length = span_index(&span, (seam->stop.seq ?: seam->stamp_end) - 8) + 8;
	return span;
}

/* How far into the span the first byte is that was asked for */
static __u64 span_wanted(const struct span *span, const struct htmtap_seam *seam, __u64 last_bytes)
{
	__u64 wanted = last_bytes && last_bytes < span->length ? span->length - last_bytes : 0;
	__u64 since = span->length;

	/* Without an older mark, the oldest records may be from since_ns on too. */
	if (!seam->oldest.seq || seam->oldest.time_ns >= seam->since_ns)
		return wanted;
	if (span_holds(span, &seam->since)) {
		since = span_index(span, seam->since.seq - 8);
		/* A dump that leaves nothing out is taken to have lost what was asked for. */
		since -= since / 2 < HTMTAP_SEAM_PROBE_ROOM ? since / 2 : HTMTAP_SEAM_PROBE_ROOM;
	}
	return since > wanted ? since : wanted;
}

/*
 * Records have no address before an address record, so a dump begins at one if it has the choice.
 */
static const struct htmtap_place *span_place(const struct span *span,
					     const struct htmtap_seam *seam, __u64 wanted)
{
	const struct htmtap_place *best = span->first;

	for (unsigned int i = 0; i < HTMTAP_SEAM_ZONES && seam->zones[i].known; i++) {
		const struct htmtap_place *zone = &seam->zones[i];
		__u64 index = span_index(span, zone->offset);

		if (zone->addressed && index + HTMTAP_SEAM_MARGIN <= wanted &&
		    index > span_index(span, best->offset))
			best = zone;
	}
	return best;
}

/* The mark that names the task at @place, if any does */
static const struct htmtap_context *span_task(const struct span *span,
					      const struct htmtap_place *place)
{
	const struct htmtap_context *before = &place->before, *after = &place->after;

	if (before->seq && span_index(span, before->seq) <= span_index(span, place->offset))
		return before;
	if (!span_holds(span, after) || place->dropped || after->cause == HTMTAP_CONTEXT_START ||
	    after->cause == HTMTAP_CONTEXT_SCHEDULE || after->cause == HTMTAP_CONTEXT_RENAME)
		return NULL;
	return after;
}

struct htmtap_plan htmtap_seam_plan(const struct htmtap_seam *seam, __u64 last_bytes)
{
	struct span span = seam_span(seam);
	struct htmtap_plan plan = { .length = seam->size, .size = seam->size };
	const struct htmtap_context *task;
	const struct htmtap_place *place;

	if (!span.first) {
		plan.part.flags = HTMTAP_PART_OVERWRITTEN | HTMTAP_PART_UNORDERED;
		return plan;
	}
	place = span_place(&span, seam, span_wanted(&span, seam, last_bytes));
	if (seam->unwrapped && place == span.first)
		return plan;
	plan.part.offset = place->offset % seam->size;
	plan.part.left_out = span_index(&span, place->offset);
	if (!seam->unwrapped && seam->oldest.cause != HTMTAP_CONTEXT_START)
		plan.part.flags = HTMTAP_PART_OVERWRITTEN;
	if (span_holds(&span, &place->after))
		plan.part.from_ns = place->after.time_ns;
	plan.length = (seam->unwrapped ? seam->size : span.length) - plan.part.left_out;

	task = span_task(&span, place);
	plan.has_task = task;
	if (task) {
		plan.task = *task;
		plan.task.cause = HTMTAP_CONTEXT_START;
		plan.task.seq = plan.task.time_ns = 0;
	}
	return plan;
}
