// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/words.h"

#include <sys/wait.h>

#include "base/message.h"

struct wording {
	const char *name;
	const char *words;
};

static const struct wording ends[] = {
	[HTMTAP_END_NONE] = { NULL, NULL },
	[HTMTAP_END_COMPLETE] = { "complete", "at a complete stamp" },
	[HTMTAP_END_ZEROS] = { "zeros", "at a chunk of zeros" },
	[HTMTAP_END_BUFFER] = { "buffer-size", "at the end of the buffer" },
	[HTMTAP_END_NOT_AVAILABLE] = { "not-available", "with H_NOT_AVAILABLE" },
	[HTMTAP_END_FILE] = { "end-of-file", "at the end of the file" },
	[HTMTAP_END_STOPPED] = { "stopped", "early" },
	[HTMTAP_END_MARK] = { "complete", "at the window's stop mark" },
	[HTMTAP_END_STALE] = { "stale", "in an earlier window's data" },
};

static const struct wording gaps[] = {
	[GAP_BETWEEN_WINDOWS] = { "between-windows", "between windows" },
	[GAP_DROPPED] = { "dropped", "the hardware dropped records" },
	[GAP_BUFFER_FULL] = { "buffer-full", "the hardware's buffer was full" },
	[GAP_PAUSED] = { "paused", "the hardware paused" },
	[GAP_SEAM] = { "seam", "a seam: the buffer wrapped, or holds another trace" },
	[GAP_OVERFLOW] = { "overflow", "the trace overflowed, and records were dropped" },
	[GAP_ZEROS] = { "zeros", "a run of zeros stands for a part of the trace" },
	[GAP_UNTRACED_CPU] = { "untraced-cpu", "the workload ran on a CPU that is not traced" },
};

static const struct wording early_ends[] = {
	[EARLY_END_NONE] = { NULL, NULL },
	[EARLY_END_STOPPED] = { "stopped", "stopped before the end" },
	[EARLY_END_SIGNAL] = { "interrupted", "interrupted before the end" },
	[EARLY_END_FAILURE] = { "failed", "failed before the end" },
};

static double seconds(uint64_t ns)
{
	return (double)ns / 1e9;
}

static void add_times(GString *words, uint64_t start_ns, uint64_t stop_ns)
{
	g_string_append_printf(words, "%.6f to %.6f (%.3f ms)", seconds(start_ns), seconds(stop_ns),
			       1e3 * seconds(stop_ns - start_ns));
}

static void add_count(GString *words, uint64_t count, const char *what)
{
	if (count)
		g_string_append_printf(words, ", %" PRIu64 " %s", count, what);
}

static void window_words(GString *words, unsigned int window, const struct window *span)
{
	const struct htmtap_window *facts = &span->facts;

	g_string_append_printf(words, "window %u: ", window);
	if (facts->stop_ns) {
		add_times(words, facts->start_ns, facts->stop_ns);
		g_string_append_printf(words, ", map %u, ", facts->generation);
	}
	if (span->unread) {
		g_string_append(words, "not read to its end");
		return;
	}
	if (window_knows_bytes(span))
		g_string_append_printf(words, "%llu bytes%s", facts->bytes, facts->end ? ", " : "");
	if (facts->end)
		g_string_append_printf(words, "dump ended %s", ends[facts->end].words);
	if (span->part.flags & HTMTAP_PART_OVERWRITTEN)
		g_string_append(words, ", its beginning was overwritten");
	if (span->part.flags & HTMTAP_PART_UNORDERED)
		g_string_append(words, ", and no seam shows where");
	add_count(words, span->part.left_out, "older bytes not needed");
	if (facts->cut)
		g_string_append(words, ", cut inside a record");
	add_count(words, facts->skipped, "bytes skipped where it begins inside a record");
	add_count(words, span->stalls, span->stalls == 1 ? "stall" : "stalls");
	add_count(words, facts->markers, "hardware markers");
	add_count(words, facts->side_drops, "markers, responses or triggers dropped");
}

static void gap_words(GString *words, const struct gap *gap)
{
	g_string_append(words, "gap: ");
	if (gap->cause == GAP_BETWEEN_WINDOWS) {
		add_times(words, gap->start_ns, gap->stop_ns);
		g_string_append(words, " not traced");
		return;
	}
	g_string_append(words, gaps[gap->cause].words);
	if (gap->cause == GAP_UNTRACED_CPU) {
		add_count(words, gap->dropped, gap->dropped == 1 ? "time slice" : "time slices");
		return;
	}
	if (gap->dropped)
		g_string_append_printf(words, " (at least %" PRIu64 ")", gap->dropped);
	g_string_append_printf(words, " at byte %" PRIu64, gap->offset);
	/* In a window that is not decoded, it is 0 wherever the gap lies. */
	if (gap->seq)
		g_string_append_printf(words, ", before seq %" PRIu64, gap->seq);
}

char *event_words(const struct event *event)
{
	GString *words = g_string_new(NULL);

	if (event->source)
		g_string_append_printf(words, "%s: ", event->source);
	switch (event->kind) {
	case EVENT_END:
		window_words(words, event->window, &event->span);
		break;
	case EVENT_GAP:
		gap_words(words, &event->gap);
		break;
	case EVENT_DAMAGE:
		g_string_append_printf(words, "damage at byte %" PRIu64 ": %s",
				       event->damage.offset, event->damage.reason);
		add_count(words, event->damage.size, "bytes skipped");
		break;
	default:
		g_string_free(words, TRUE);
		return NULL;
	}
	return g_string_free(words, FALSE);
}

const char *freeze_words(const struct summary *summary)
{
	if (!summary_complete(summary))
		return "frozen between windows, but not traced whole";
	return summary->freeze == FREEZE_CHECKED
		       ? "frozen between windows, and traced whole from the first to the last"
		       : "frozen between windows";
}

char *trigger_words(const struct trigger_counts *triggers)
{
	GString *words = g_string_new(NULL);

	g_string_printf(words, "%" PRIu64 " trigger%s fired", triggers->fired,
			triggers->fired == 1 ? "" : "s");
	if (triggers->calls)
		g_string_append_printf(
			words, " in %" PRIu64 " call%s, %" PRIu64 " missed while draining",
			triggers->calls, triggers->calls == 1 ? "" : "s", triggers->missed);
	if (triggers->untimed)
		g_string_append_printf(words, ", %" PRIu64 " not timed", triggers->untimed);
	return g_string_free(words, FALSE);
}

char *summary_words(const struct summary *summary)
{
	GString *words = g_string_new(NULL);
	int status = summary->command.wait_status;

	g_string_printf(words,
			"%" PRIu64 " decoded, %" PRIu64 " delivered, %" PRIu64 " filtered, %" PRIu64
			" lost",
			summary->decoded, summary->delivered, summary->filtered, summary->lost);
	if (!summary->unread)
		g_string_append_printf(words, ", %" PRIu64 " untranslated", summary->untranslated);
	add_count(words, summary->raw_bytes, "raw bytes");
	add_count(words, summary->gaps, summary->gaps == 1 ? "gap" : "gaps");
	add_count(words, summary->overwritten,
		  summary->overwritten == 1 ? "buffer wrapped" : "buffers wrapped");
	add_count(words, summary->damaged, "damaged");
	add_count(words, summary->stalls, summary->stalls == 1 ? "stall" : "stalls");
	add_count(words, summary->walk_conflicts, "where walks disagree with the map");
	if (summary_knows_share(summary))
		g_string_append_printf(words, "; %" PRIu64 " window%s traced %s%.1f%% of %.3f s",
				       summary->windows, summary->windows == 1 ? "" : "s",
				       summary->traced_at_least ? "at least " : "",
				       100.0 * seconds(summary->traced_ns) /
					       seconds(summary->elapsed_ns),
				       seconds(summary->elapsed_ns));
	if (summary->freeze)
		g_string_append_printf(words, "; the workload was %s", freeze_words(summary));
	if (summary->has_triggers) {
		g_autofree char *triggers = trigger_words(&summary->triggers);

		g_string_append_printf(words, "; %s", triggers);
	}
	if (summary->early_end)
		g_string_append_printf(words, "; partial: %s", early_end_words(summary->early_end));
	if (summary->has_command && WIFEXITED(status))
		g_string_append_printf(words, "; the command exited with status %d",
				       WEXITSTATUS(status));
	else if (summary->has_command)
		g_string_append_printf(words, "; the command was killed by signal %d",
				       WTERMSIG(status));
	return g_string_free(words, FALSE);
}

const char *dump_end_name(enum htmtap_end end)
{
	return ends[end].name;
}

const char *early_end_name(enum early_end end)
{
	return early_ends[end].name;
}

const char *early_end_words(enum early_end end)
{
	return early_ends[end].words;
}

const char *switch_cause_name(enum switch_cause cause)
{
	static const char *const names[] = {
		[SWITCH_SCHEDULE] = "schedule", [SWITCH_START] = "start",   [SWITCH_EXEC] = "exec",
		[SWITCH_RENAME] = "rename",	[SWITCH_STOP] = "stop",	    [SWITCH_TICK] = "tick",
		[SWITCH_CALL] = "call",		[SWITCH_RETURN] = "return", [SWITCH_WAKE] = "wake",
	};

	return names[cause];
}

const char *gap_cause_name(enum gap_cause cause)
{
	return gaps[cause].name;
}
