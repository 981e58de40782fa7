// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/record_time.h"

static void clock_begin_span(struct mark_clock *clock, struct mark_span span)
{
	g_clear_pointer(&clock->span, g_rc_box_release);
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
		span->has_end = true;
		clock_begin_span(clock, (struct mark_span){ span->window, span->dump, mark->seq,
							    mark->time_ns, .has_first = true });
	} else if (event->kind == EVENT_END && event->span.facts.stop_ns) {
		span->end_ns = event->span.facts.stop_ns;
	}
}

static bool span_is_spaced(const struct mark_span *span)
{
	return span->has_first && span->has_end && span->end_seq > span->first_seq &&
	       span->end_ns > span->first_ns;
}

static uint64_t scale(uint64_t value, uint64_t times, uint64_t by)
{
	return (unsigned __int128)value * times / by;
}

uint64_t span_time(const struct mark_span *span, uint64_t seq)
{
	if (!span_is_spaced(span))
		return span->has_end && !span->has_first ? span->end_ns : span->first_ns;
	seq = CLAMP(seq, span->first_seq, span->end_seq);
	return span->first_ns + scale(seq - span->first_seq, span->end_ns - span->first_ns,
				      span->end_seq - span->first_seq);
}

uint64_t span_seq_after(const struct mark_span *span, uint64_t time_ns)
{
	if (time_ns < span_time(span, span->first_seq))
		return 0;
	if (!span_is_spaced(span) || time_ns >= span->end_ns)
		return UINT64_MAX;
	return span->first_seq + 1 +
	       scale(time_ns - span->first_ns, span->end_seq - span->first_seq,
		     span->end_ns - span->first_ns);
}

bool record_is_surely_before(struct record_time one, struct record_time other)
{
	if (one.span->dump == other.span->dump)
		return one.seq <= other.seq;
	if (one.span->window != other.span->window)
		return one.span->window < other.span->window;
	return one.span->end_ns <= other.span->first_ns;
}

bool record_seems_before(struct record_time one, struct record_time other)
{
	uint64_t first = span_time(one.span, one.seq), second = span_time(other.span, other.seq);

	if (record_is_surely_before(one, other))
		return true;
	if (record_is_surely_before(other, one))
		return false;
	return first < second || (first == second && one.span->dump < other.span->dump);
}
