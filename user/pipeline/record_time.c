// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/record_time.h"

static void clock_begin_span(struct mark_clock *clock, struct mark_span span)
{
	g_clear_pointer(&clock->span, g_rc_box_release);
	span.end_seq = 0;
	span.end_ns = UINT64_MAX;
	clock->span = g_rc_box_dup(sizeof(span), &span);
}

void mark_clock_init(struct mark_clock *clock)
{
	*clock = (struct mark_clock){};
	clock_begin_span(clock, (struct mark_span){});
}

void mark_clock_release(struct mark_clock *clock)
{
	g_rc_box_release(clock->span);
}

void mark_clock_event(struct mark_clock *clock, const struct event *event)
{
	const struct task_switch *mark = &event->task_switch;
	struct mark_span *span = clock->span;

	if (event->kind == EVENT_BEGIN) {
		clock_begin_span(
			clock, (struct mark_span){ span->window + (event->window != clock->window),
						   span->dump + 1, 0, event->span.facts.start_ns });
		clock->window = event->window;
	} else if (event->kind == EVENT_SWITCH && mark->time_ns) {
		span->end_seq = mark->seq;
		span->end_ns = mark->time_ns;
		clock_begin_span(clock, (struct mark_span){ span->window, span->dump, mark->seq,
							    mark->time_ns });
	} else if (event->kind == EVENT_END && event->span.facts.stop_ns) {
		span->end_ns = event->span.facts.stop_ns;
	}
}

bool record_is_surely_before(struct record_time one, struct record_time other)
{
	if (one.span->dump == other.span->dump)
		return one.seq <= other.seq;
	if (one.span->window != other.span->window)
		return one.span->window < other.span->window;
	return one.span->end_ns <= other.span->first_ns;
}

/* In nanoseconds after @origin */
static double record_estimate(struct record_time time, uint64_t origin)
{
	const struct mark_span *span = time.span;
	double first = (double)(span->first_ns - origin);

	if (span->end_seq <= time.seq || time.seq < span->first_seq ||
	    span->end_ns < span->first_ns)
		return first;
	return first + (double)(span->end_ns - span->first_ns) *
			       (double)(time.seq - span->first_seq) /
			       (double)(span->end_seq - span->first_seq);
}

bool record_seems_before(struct record_time one, struct record_time other)
{
	uint64_t origin = MIN(one.span->first_ns, other.span->first_ns);
	double lead = record_estimate(other, origin) - record_estimate(one, origin);

	if (record_is_surely_before(one, other))
		return true;
	if (record_is_surely_before(other, one))
		return false;
	return lead > 0 || (lead >= 0 && one.span->dump < other.span->dump);
}
