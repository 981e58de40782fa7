// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/notes.h"

#include <sys/wait.h>

#include "base/json.h"
#include "stream/words.h"

static struct json json_event_line(struct out *out, const char *type, const struct event *event)
{
	struct json json = json_line(out, type);

	json_string(&json, "source", event->source);
	json_number(&json, "window", event->window);
	return json;
}

static void json_window(struct json *json, const struct window *window)
{
	const struct htmtap_window *facts = &window->facts;

	json_nonzero(json, "start_ns", facts->start_ns);
	json_nonzero(json, "stop_ns", facts->stop_ns);
	json_nonzero(json, "map_generation", facts->generation);
	json_nonzero(json, "buffer_size", facts->buffer_size);
	if (window_knows_bytes(window))
		json_number(json, "bytes", facts->bytes);
	if (!window->unread)
		json_string(json, "end", dump_end_name(facts->end));
	if (!window->unread && facts->end == HTMTAP_END_MARK)
		json_bool(json, "stop_mark", true);
	if (window->part.flags & HTMTAP_PART_OVERWRITTEN)
		json_bool(json, "overwritten", true);
	if (window->part.flags & HTMTAP_PART_UNORDERED)
		json_bool(json, "unordered", true);
	json_nonzero(json, "buffer_offset", window->part.offset);
	json_nonzero(json, "left_out", window->part.left_out);
	json_nonzero(json, "from_ns", window->part.from_ns);
	json_nonzero(json, "skipped", facts->skipped);
	json_nonzero(json, "markers", facts->markers);
	json_nonzero(json, "side_drops", facts->side_drops);
	json_nonzero(json, "stalls", window->stalls);
	json_nonzero(json, "walk_pairs", window->walk_pairs);
	json_nonzero(json, "walk_conflicts", window->walk_conflicts);
	if (facts->cut)
		json_bool(json, "cut", true);
}

static void json_gap(struct json *json, const struct gap *gap)
{
	json_string(json, "cause", gap_cause_name(gap->cause));
	if (gap_has_times(gap)) {
		json_number(json, "start_ns", gap->start_ns);
		json_number(json, "stop_ns", gap->stop_ns);
		json_nonzero(json, "time_slices", gap->dropped);
	} else {
		json_number(json, "offset", gap->offset);
		json_number(json, "seq", gap->seq);
		json_nonzero(json, "dropped", gap->dropped);
	}
}

static void json_switch(struct json *json, const struct task_switch *change)
{
	json_number(json, "seq", change->seq);
	json_number(json, "cpu", change->task->cpu);
	json_number(json, "pid", change->task->pid);
	json_number(json, "tid", change->task->tid);
	json_string(json, "comm", change->task->comm);
	json_nonzero(json, "time_ns", change->time_ns);
	json_string(json, "cause", switch_cause_name(change->cause));
	json_nonzero(json, "woken_tid", change->woken_tid);
}

void out_json_event(struct out *out, const struct event *event)
{
	struct json json;

	switch (event->kind) {
	case EVENT_END:
		json = json_event_line(out, "window", event);
		json_window(&json, &event->span);
		break;
	case EVENT_GAP:
		json = json_event_line(out, "gap", event);
		json_gap(&json, &event->gap);
		break;
	case EVENT_SWITCH:
		if (event->task_switch.cause == SWITCH_TICK)
			return;
		json = json_event_line(out, "switch", event);
		json_switch(&json, &event->task_switch);
		break;
	case EVENT_DAMAGE:
		json = json_event_line(out, "damage", event);
		json_number(&json, "offset", event->damage.offset);
		json_nonzero(&json, "size", event->damage.size);
		json_string(&json, "reason", event->damage.reason);
		break;
	default:
		return;
	}
	json_end_line(&json);
}

void out_json_summary(struct out *out, const struct summary *summary)
{
	int status = summary->command.wait_status;
	struct json json = json_line(out, "summary");

	json_number(&json, "decoded", summary->decoded);
	json_number(&json, "delivered", summary->delivered);
	json_number(&json, "filtered", summary->filtered);
	json_number(&json, "lost", summary->lost);
	if (!summary->unread)
		json_number(&json, "untranslated", summary->untranslated);
	json_bool(&json, "complete", summary_complete(summary));
	if (summary->freeze)
		json_bool(&json, "frozen", true);
	if (summary->freeze == FREEZE_CHECKED)
		json_bool(&json, "workload_whole", summary_complete(summary));
	json_string(&json, "early_end", early_end_name(summary->early_end));
	json_number(&json, "windows", summary->windows);
	json_number(&json, "gaps", summary->gaps);
	json_number(&json, "damaged", summary->damaged);
	json_nonzero(&json, "overwritten", summary->overwritten);
	json_nonzero(&json, "stalls", summary->stalls);
	json_nonzero(&json, "walk_pairs", summary->walk_pairs);
	json_nonzero(&json, "walk_conflicts", summary->walk_conflicts);
	json_nonzero(&json, "raw_bytes", summary->raw_bytes);
	json_nonzero(&json, "elapsed_ns", summary->elapsed_ns);
	if (summary_knows_share(summary)) {
		json_number(&json, "traced_ns", summary->traced_ns);
		out_printf(json_key(&json, "traced_share"), "%.6f",
			   (double)summary->traced_ns / (double)summary->elapsed_ns);
		if (summary->traced_at_least)
			json_bool(&json, "traced_at_least", true);
	}
	if (summary->has_order)
		json_bool(&json, "order_proven", summary->order_proven);
	if (summary->has_triggers) {
		json_number(&json, "triggers", summary->triggers.fired);
		json_number(&json, "missed_calls", summary->triggers.missed);
		json_nonzero(&json, "probed_calls", summary->triggers.calls);
		json_nonzero(&json, "untimed_calls", summary->triggers.untimed);
	}
	if (summary->has_command && WIFEXITED(status))
		json_number(&json, "command_status", WEXITSTATUS(status));
	else if (summary->has_command)
		json_number(&json, "command_signal", WTERMSIG(status));
	json_end_line(&json);
}
