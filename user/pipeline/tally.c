// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/tally.h"

static void tally_window(struct tally *tally, struct summary *summary, const struct event *event)
{
	const struct htmtap_window *facts = &event->span.facts;

	tally->mark_ns = 0;
	if (!summary->windows)
		tally->first_source = event->source;
	summary->form.one_source = !summary->windows || (summary->form.one_source &&
							 event->source == tally->first_source);
	summary->form.one_window = !summary->windows || (summary->form.one_window &&
							 event->window == tally->last_window);
	summary->freeze =
		summary->windows ? MIN(summary->freeze, event->span.freeze) : event->span.freeze;
	/* The targets of one window ran at the same time. */
	if (summary->windows && event->window == tally->last_window)
		return;
	if (!summary->windows++)
		summary->start_ns = facts->start_ns;
	/* Only a damaged recording goes on after a dump that was cut. */
	summary->untimed_gaps += summary->last_dump_cut;
	summary->last_dump_cut = false;
	tally->last_window = event->window;
	tally->start_ns = facts->start_ns;
	tally->length_ns = tally->traced_ns = facts->stop_ns - facts->start_ns;
	summary->traced_ns += tally->traced_ns;
	summary->elapsed_ns = facts->stop_ns - summary->start_ns;
}

/* A cut dump covers an unknown part of its window, so the share is of the time before it. */
static void tally_cut_dump(const struct tally *tally, struct summary *summary)
{
	if (summary->last_dump_cut)
		return;
	summary->last_dump_cut = true;
	summary->traced_ns -= tally->traced_ns;
	summary->elapsed_ns -= tally->length_ns;
}

static void tally_shorten(struct tally *tally, struct summary *summary, uint64_t traced_ns)
{
	summary->traced_ns -= tally->traced_ns - traced_ns;
	summary->traced_at_least = true;
	tally->traced_ns = traced_ns;
}

/* The buffer holds the window up to its last mark, and an unknown time beyond. */
static void tally_full_buffer(struct tally *tally, struct summary *summary)
{
	uint64_t traced_ns = MIN(tally->mark_ns - tally->start_ns, tally->traced_ns);

	summary->full_buffers++;
	if (tally->mark_ns <= tally->start_ns || summary->last_dump_cut) {
		summary->untimed_gaps++;
		return;
	}
	tally_shorten(tally, summary, traced_ns);
}

/* The dump holds the window from its first mark on, and an unknown time before. */
static void tally_part(struct tally *tally, struct summary *summary, const struct window *window)
{
	const struct htmtap_part *part = &window->part;
	uint64_t traced_ns = MIN(window->facts.stop_ns - part->from_ns, tally->traced_ns);

	summary->overwritten += !!(part->flags & HTMTAP_PART_OVERWRITTEN);
	summary->unordered += !!(part->flags & HTMTAP_PART_UNORDERED);
	if (part->from_ns && part->from_ns <= window->facts.stop_ns)
		tally_shorten(tally, summary, traced_ns);
	else
		summary->untimed_gaps++;
}

void tally_event(struct tally *tally, struct summary *summary, const struct event *event)
{
	switch (event->kind) {
	case EVENT_BEGIN:
		tally_window(tally, summary, event);
		if (window_lacks_beginning(&event->span))
			tally_part(tally, summary, &event->span);
		break;
	case EVENT_END:
		summary->stalls += event->span.stalls;
		summary->walk_pairs += event->span.walk_pairs;
		summary->walk_conflicts += event->span.walk_conflicts;
		if (event->span.facts.end == HTMTAP_END_STOPPED)
			tally_cut_dump(tally, summary);
		summary->untimed_gaps += event->span.facts.end == HTMTAP_END_STALE;
		/* Where the window is decoded, a DAMAGE event has said so. */
		summary->damaged += event->span.raw && event->span.facts.end == HTMTAP_END_STALE;
		break;
	case EVENT_RAW:
		summary->raw_bytes += event->raw.size;
		break;
	case EVENT_GAP:
		summary->gaps++;
		summary->hardware_drops +=
			event->gap.cause == GAP_DROPPED || event->gap.cause == GAP_OVERFLOW;
		summary->zero_runs += event->gap.cause == GAP_ZEROS;
		summary->untimed_gaps +=
			event->gap.cause == GAP_SEAM || event->gap.cause == GAP_ZEROS;
		if (event->gap.cause == GAP_UNTRACED_CPU)
			summary->untraced_slices += event->gap.dropped;
		if (event->gap.cause == GAP_BUFFER_FULL)
			tally_full_buffer(tally, summary);
		break;
	case EVENT_SWITCH:
		if (event->task_switch.cause != SWITCH_START)
			tally->mark_ns = event->task_switch.time_ns;
		break;
	case EVENT_DAMAGE:
		summary->damaged++;
		break;
	case EVENT_TRIGGERS:
		summary->has_triggers = true;
		summary->triggers = event->triggers;
		break;
	case EVENT_COMMAND:
		summary->has_command = true;
		summary->command = event->command;
		break;
	default:
		break;
	}
}
