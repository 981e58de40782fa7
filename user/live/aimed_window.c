// SPDX-License-Identifier: GPL-2.0-or-later
/* One window whose start or stop the module's triggers decide. */
#include "live/aim.h"
#include "live/windows.h"

/* When one thread's call has returned, those of other threads have this long to do so. */
#define OTHER_CALLS_NS 1000000000
#define SILENT_WAIT_NS 5000000000

static uint64_t time_after(uint64_t ns)
{
	return ns == FOREVER ? FOREVER : monotonic_ns() + ns;
}

static bool aimed_ask(struct windows *windows, struct htmtap_triggers *triggers)
{
	return device_try(windows->device, HTMTAP_IOC_TRIGGERS, triggers, &windows->error);
}

/* Whether the trigger came to @phase, or beyond, before time @due and before the capture's end */
static bool aimed_await(struct windows *windows, enum htmtap_trigger_phase phase, uint64_t due)
{
	struct aim *aim = windows->options->aim;
	struct htmtap_triggers triggers;

	aim->explain_at = aim->explain_at ?: time_after(SILENT_WAIT_NS);
	while (aimed_ask(windows, &triggers) && triggers.phase < phase) {
		uint64_t now = monotonic_ns(), wake;

		if (now >= due || windows_wait(windows, 0))
			return false;
		if (now >= aim->explain_at) {
			aim_explain_wait(aim, &triggers);
			aim->explain_at = FOREVER;
		}
		wake = MIN(due, aim->explain_at);
		windows_wait_or(windows, windows->device->fd,
				wake == FOREVER ? FOREVER : wake - now);
	}
	return !windows->error.number;
}

/* False after a failure, and if no trigger came that should have started it. */
static bool aimed_start(struct windows *windows, uint64_t end)
{
	if (!windows->options->aim->starts) {
		if (!windows_request(windows, HTMTAP_IOC_START) ||
		    !windows_request(windows, HTMTAP_IOC_ARM))
			return false;
		windows_let_command_run(windows);
		return true;
	}
	if (!windows_request(windows, HTMTAP_IOC_ARM))
		return false;
	windows_let_command_run(windows);
	return aimed_await(windows, HTMTAP_TRIGGER_STARTING, end) &&
	       windows_request(windows, HTMTAP_IOC_START);
}

static void aimed_await_stop(struct windows *windows, uint64_t end)
{
	const struct live_options *options = windows->options;
	const struct aim *aim = options->aim;
	uint64_t rest_ns =
		aim->roles & HTMTAP_PROBE_CALL ? OTHER_CALLS_NS : windows_length(options);

	if (aim->selection->last)
		rest_ns = FOREVER;
	if (aim->starts && options->window_ns)
		end = MIN(end, time_after(options->window_ns));
	if (aimed_await(windows, HTMTAP_TRIGGER_CLOSING, end))
		aimed_await(windows, HTMTAP_TRIGGER_STOPPING, MIN(end, time_after(rest_ns)));
}

bool windows_run_aimed(struct windows *windows, uint64_t ns)
{
	uint32_t roles = windows->options->aim->roles;
	struct htmtap_triggers triggers;
	uint64_t end = time_after(ns);

	if (!aimed_start(windows, end))
		return false;
	aimed_await_stop(windows, end);
	if (windows->error.number || !windows_request(windows, HTMTAP_IOC_STOP) ||
	    !aimed_ask(windows, &triggers))
		return false;
	/* Without --from, the records before an --until that never came are still wanted. */
	if ((!triggers.wanted && roles != HTMTAP_PROBE_UNTIL) ||
	    !windows_request(windows, HTMTAP_IOC_DUMP))
		return false;
	/* Not before the dump, since the traced copy of a probed page goes with its probes. */
	windows->disarmed = roles == HTMTAP_PROBE_FROM;
	return !windows->disarmed || windows_request(windows, HTMTAP_IOC_DISARM);
}
