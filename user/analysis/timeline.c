// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/timeline.h"

#include <inttypes.h>

#include "base/message.h"
#include "stream/record_time.h"

/* Files may hold any number. Below this no sum overflows, and JavaScript rounds nothing. */
#define LAST_POSITION (1ULL << 52)

const char *const axis_names[] = { NULL, "seq", "cycles", "time" };

void timeline_init(struct timeline *timeline, enum axis axis)
{
	*timeline = (struct timeline){ axis };
	counts_init(&timeline->others, 1, 1);
}

void timeline_release(struct timeline *timeline)
{
	counts_release(&timeline->others);
}

static uint64_t *timeline_other(struct timeline *timeline)
{
	return counts_at(&timeline->others, &(uint64_t){ (uintptr_t)timeline->source }, 1);
}

static void timeline_enter(struct timeline *timeline, const char *source)
{
	if (source == timeline->source)
		return;
	*timeline_other(timeline) = timeline->now;
	timeline->source = source;
	timeline->now = *timeline_other(timeline);
}

/* The first time that comes is the earliest, since the cores are merged. */
static uint64_t timeline_since_zero(struct timeline *timeline, uint64_t ns)
{
	timeline->zero_ns = timeline->zero_ns ?: ns;
	return MIN(ns - MIN(ns, timeline->zero_ns), LAST_POSITION - 1);
}

void timeline_event(struct timeline *timeline, const struct event *event)
{
	if (event->source || event->kind == EVENT_BEGIN)
		timeline_enter(timeline, event->source);
	if (event->kind == EVENT_SWITCH && event->task_switch.time_ns) {
		timeline->has_marks = true;
		timeline_since_zero(timeline, event->task_switch.time_ns);
	}
	if (event->kind != EVENT_BEGIN)
		return;
	if (timeline->axis == AXIS_TIME) {
		timeline->now = timeline_since_zero(
			timeline, event->span.part.from_ns ?: event->span.facts.start_ns);
		return;
	}
	if (event->window != timeline->window)
		timeline->base = timeline->end;
	timeline->window = event->window;
	timeline->now = timeline->base;
}

void timeline_begin_batch(struct timeline *timeline, const struct batch *batch)
{
	timeline_enter(timeline, batch->source);
	if (timeline->axis == AXIS_AUTO)
		timeline->axis = batch->cycles ? AXIS_CYCLES : AXIS_SEQ;
	if (timeline->axis == AXIS_TIME ? !batch->span->has_end
					: timeline->axis == AXIS_CYCLES && !batch->cycles)
		timeline->unstamped += batch->selected;
}

uint64_t timeline_peek(struct timeline *timeline, const struct batch *batch,
		       const struct visit *visit, uint64_t seq)
{
	uint64_t step = 0;

	if (timeline->axis == AXIS_SEQ)
		step = seq;
	else if (timeline->axis == AXIS_TIME && span_is_timed(batch->span))
		step = timeline_since_zero(timeline, span_time(batch->span, seq));
	else if (timeline->axis == AXIS_CYCLES && batch->cycles)
		step = batch->cycles[visit - batch->visits];
	return MAX(timeline->now, timeline->base + MIN(step, LAST_POSITION - timeline->base));
}

uint64_t timeline_place(struct timeline *timeline, const struct batch *batch,
			const struct visit *visit, uint64_t seq)
{
	timeline->now = timeline_peek(timeline, batch, visit, seq);
	timeline->end = MAX(timeline->end, MIN(timeline->now + 1, LAST_POSITION));
	return timeline->now;
}

const char *timeline_label(const struct timeline *timeline)
{
	if (timeline->axis == AXIS_TIME)
		return "time in ns (an estimate between context marks)";
	return timeline->axis == AXIS_CYCLES ? "cycles" : "seq (records traced, not time)";
}

int timeline_finish(const struct timeline *timeline)
{
	if (timeline->axis == AXIS_TIME && !timeline->has_marks)
		return fail(
			"--axis time needs context marks, and this trace has none; use --axis seq");
	/* A few records come before a window's first stamp, which is no cause for a warning. */
	if (timeline->unstamped > HTMTAP_BATCH)
		note("%" PRIu64
		     " records have no time stamp or mark to go by, and stand at the last known one; '--axis seq' spreads them out",
		     timeline->unstamped);
	return 0;
}
