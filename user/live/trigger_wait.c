// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits for the module's trigger to start and to stop a window. */
#include "live/trigger.h"
#include "live/windows.h"

/* When one thread's call has returned, those of other threads have this long to do so. */
#define OTHER_CALLS_NS 1000000000
#define SILENT_WAIT_NS 5000000000

/* Whether the trigger came to @phase, or beyond, before @due_ns and before the capture's end */
static bool trigger_await(struct windows *windows, enum htmtap_trigger_phase phase, uint64_t due_ns)
{
	struct trigger *trigger = windows->plan.trigger;
	struct htmtap_triggers state;

	trigger->explain_at = trigger->explain_at ?: time_after(SILENT_WAIT_NS);
	while (windows_request(windows, HTMTAP_IOC_TRIGGERS, &state) && state.phase < phase) {
		uint64_t now = monotonic_ns();

		if (now >= due_ns || windows_are_over(windows))
			return false;
		if (now >= trigger->explain_at) {
			trigger_explain_wait(trigger, &state);
			trigger->explain_at = FOREVER;
		}
		windows_await_module(windows, MIN(due_ns, trigger->explain_at));
	}
	return !windows->error.number;
}

bool trigger_await_start(struct windows *windows)
{
	if (!windows_request(windows, HTMTAP_IOC_ARM, NULL))
		return false;
	windows_let_command_run(windows);
	return trigger_await(windows, HTMTAP_TRIGGER_STARTING, FOREVER);
}

static bool trigger_wait(struct windows *windows)
{
	const struct plan *plan = &windows->plan;
	uint64_t window_ns = windows->options->window_ns, due_ns = FOREVER;
	uint64_t rest_ns =
		plan->trigger->roles & HTMTAP_PROBE_CALL ? OTHER_CALLS_NS : plan->length_ns;

	windows_let_command_run(windows);
	if (plan->trigger->selection->last)
		rest_ns = FOREVER;
	if (plan->start == START_BY_TRIGGER && window_ns)
		due_ns = time_after(window_ns);
	if (trigger_await(windows, HTMTAP_TRIGGER_CLOSING, due_ns))
		trigger_await(windows, HTMTAP_TRIGGER_STOPPING, MIN(due_ns, time_after(rest_ns)));
	return !windows->error.number;
}

/* Without --from, the records before an --until that never came are still wanted. */
static bool trigger_after_stop(struct windows *windows, bool *wanted)
{
	struct htmtap_triggers state;

	return windows_request(windows, HTMTAP_IOC_TRIGGERS, &state) &&
	       (state.wanted || windows->plan.trigger->roles == HTMTAP_PROBE_UNTIL);
}

/*
 * A lone --from has done its work, and plain windows follow. The probes stay until the dump is
 * done, since the traced copy of a probed page goes with them.
 */
static bool trigger_after_dump(struct windows *windows)
{
	if (windows->plan.trigger->roles != HTMTAP_PROBE_FROM)
		return true;
	windows->plan.start = START_AT_ONCE;
	windows->plan.wait = WAIT_FOR_TIME;
	return windows_request(windows, HTMTAP_IOC_DISARM, NULL);
}

const struct window_waiter trigger_waiter = { trigger_wait, trigger_after_stop,
					      trigger_after_dump };
