// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/outcome.h"

#include <inttypes.h>

#include "base/message.h"
#include "cmd/console.h"
#include "cmd/flight_recorder.h"
#include "stream/words.h"

#define MAX_COMPLAINTS 20

static bool outcome_wants(struct monitor *monitor, const struct event *event)
{
	struct outcome *outcome = container_of(monitor, struct outcome, monitor);
	const struct sink *sink = outcome->sink;
	const struct htmtap_window *facts = &event->span.facts;

	switch (event->kind) {
	case EVENT_END:
		if ((outcome->tells_windows && facts->stop_ns) ||
		    (event->span.raw && facts->end == HTMTAP_END_STALE))
			return true;
		/* A buffer that wrapped nearly always begins inside a record. */
		if (sink->reports || !((facts->skipped && !event->span.part.flags) || facts->cut))
			return false;
		break;
	case EVENT_GAP:
		if (outcome->tells_windows)
			return true;
		if (sink->reports || event->gap.cause == GAP_BETWEEN_WINDOWS)
			return false;
		break;
	case EVENT_DAMAGE:
		break;
	default:
		return false;
	}
	if (++outcome->complaints == MAX_COMPLAINTS + 1)
		note("more of this is only counted; 'tail --json' lists every place");
	return outcome->complaints <= MAX_COMPLAINTS;
}

static void outcome_tell(struct monitor *monitor, const struct event *event)
{
	g_autofree char *words = event_words(event);
	bool routine = event->kind == EVENT_END ||
		       (event->kind == EVENT_GAP && event->gap.cause == GAP_BETWEEN_WINDOWS);

	message(routine ? MESSAGE_INFO : MESSAGE_WARNING, "%s", words);
}

/* Windows and gaps explain a stream of records. They would bury the few that a search finds. */
static bool records_flow(const struct selection *selection, bool live)
{
	if (selection->last || selection->at.text)
		return false;
	return live || !(selection_needs(selection) || selection->marks || selection->by_seq);
}

void outcome_init(struct outcome *outcome, struct sink *sink, const struct selection *selection,
		  bool live)
{
	*outcome = (struct outcome){ { outcome_wants, outcome_tell }, sink, .live = live };
	outcome->tells_windows = console_is_verbose() || (sink->interactive && !sink->reports &&
							  records_flow(selection, live));
}

static bool selection_is_partition(const struct selection *selection)
{
	struct selection rest = *selection;

	rest.filter.tests &= ~HTMTAP_TEST_LP;
	return selection->filter.tests & HTMTAP_TEST_LP && !selection_is_set(&rest);
}

/* Warns if the filter kept nothing, or if the chosen partition has little of the trace. */
static void outcome_doubt_filter(const struct summary *summary, const struct selection *selection)
{
	uint64_t judged = summary->rejected + summary->delivered;

	if (summary->rejected && !summary->delivered)
		note("warning: the filter removed all of the records; is it the right one?");
	else if (selection_is_partition(selection) && summary->rejected * 10 > judged * 9)
		note("warning: the filter removed all but %" PRIu64 " of %" PRIu64
		     " records; is it the right partition?",
		     summary->delivered, judged);
}

/* This advice is only for a live capture. Reading the recording later just reports the gaps. */
static void outcome_advise(const struct summary *summary)
{
	if (summary_outran_buffer(summary))
		note("the command outran the trace buffer, so its end is missing; trace all of it with --freeze, keep its end with --last, or enlarge the buffer with 'htmtap setup'");
	if (summary->freeze && summary->full_buffers)
		note("the trace buffer filled before the workload was held, so a part of it is missing; enlarge the buffer with 'htmtap setup'");
	if (summary->untraced_slices)
		note("the workload ran on a CPU that is not traced, so a part of it is missing; keep it on the traced one with -C ('htmtap targets --probe' tells which that is), or trace more cores");
}

static void outcome_report(const struct outcome *outcome, const struct stream *stream)
{
	const struct summary *summary = &stream->summary;
	const struct sink *sink = outcome->sink;

	if (summary->early_end == EARLY_END_FAILURE)
		note("the trace lacks its end, because capturing or reading it failed");
	else if (summary->early_end == EARLY_END_SIGNAL && !sink->interactive)
		note("the trace lacks its end, because capturing or reading it was interrupted");
	if (outcome->live)
		outcome_advise(summary);
	flight_recorder_warn(stream);
	if (!stream->has_unmatched)
		outcome_doubt_filter(summary, stream->selection);
	if (summary->untranslated && !stream->has_map && !stream->bare_metal)
		note("there is no memory map, so no logical addresses; give one with --map");
	if (!sink->reports) {
		g_autofree char *words = summary_words(summary);

		inform("%s", words);
	} else if (summary->hardware_drops) {
		note("the hardware dropped records in %" PRIu64 " places", summary->hardware_drops);
	}
}

static int outcome_exit_status(const struct outcome *outcome, const struct summary *summary)
{
	if (outcome->unfinished || summary->damaged || summary->hardware_drops ||
	    summary->zero_runs || summary->lost || summary->early_end == EARLY_END_FAILURE ||
	    summary_outran_buffer(summary) || (summary->freeze && summary->gaps))
		return EXIT_DAMAGED;
	return EXIT_DONE;
}

int outcome_finish(struct outcome *outcome, struct stream *stream, int status)
{
	struct sink *sink = outcome->sink;
	int finished = 0, exit_status;

	progress_clear();
	if (status >= 0 || stream->summary.windows) {
		finished = pipeline_finish(stream);
		/* STOP here is a closed pipe, and then no summary is printed. */
		if (finished != STOP)
			outcome_report(outcome, stream);
		if (!finished && sink->conclude)
			finished = sink->conclude(sink, stream, console_warnings());
	}
	exit_status = status < 0 || finished < 0 ? EXIT_FAILED
						 : outcome_exit_status(outcome, &stream->summary);
	pipeline_free(stream);
	return exit_status;
}
