// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/plan.h"

#include "base/interrupt.h"
#include "base/latch.h"
#include "live/trigger.h"

#define DEFAULT_WINDOW_NS 10000000

static bool wants_workload_end(const struct live_options *options)
{
	return options->wants_end && (options->command || options->process.pid);
}

/* --window, --windows, --freeze and --slower-than ask for other windows. */
static bool is_flight_recorder(const struct live_options *options,
			       const struct selection *selection)
{
	if (options->type != HTMTAP_CORE || options->window_ns || options->freeze ||
	    selection->slower_than_ns || (options->windows && !options->command))
		return false;
	return selection->last || wants_workload_end(options);
}

/* With --var, any process may have its last records anywhere in the buffer. */
static bool needs_whole_buffer(const struct selection *selection, unsigned int needs)
{
	bool one_process = selection->tasks.by_pid || selection->tasks.by_tid;

	return !selection->last || needs & (NEED_PAST | NEED_CATALOG) ||
	       (selection->vars && !one_process) || selection->observed || selection->by_seq ||
	       selection->at.text || selection->from.text || selection->until.text;
}

static void plan_choose_wait(struct plan *plan, const struct live_options *options)
{
	const struct trigger *trigger = plan->trigger;

	if (trigger) {
		plan->wraps |= trigger->needs_wrap;
		plan->start =
			!plan->wraps && trigger->roles & (HTMTAP_PROBE_CALL | HTMTAP_PROBE_FROM)
				? START_BY_TRIGGER
				: START_THEN_ARM;
		plan->wait = WAIT_FOR_TRIGGER;
	} else if (options->freeze) {
		plan->wait = WAIT_FOR_FREEZER;
	} else if (plan->flight && wants_workload_end(options)) {
		plan->wait = WAIT_FOR_HANDLER;
	}
}

static void plan_size_windows(struct plan *plan, const struct live_options *options)
{
	const struct trigger *trigger = plan->trigger;
	bool per_call = trigger && trigger->roles & HTMTAP_PROBE_CALL;
	bool after_function = trigger && trigger->stops_by_time;
	bool until = trigger && trigger->roles & HTMTAP_PROBE_UNTIL;

	plan->whole_run = (options->command || plan->flight) && !options->window_ns &&
			  !options->freeze && !per_call && !after_function;
	plan->length_ns = options->window_ns ?: DEFAULT_WINDOW_NS;
	if (plan->whole_run || options->freeze)
		plan->length_ns = FOREVER;
	/* The workload may go on after a handler, and then needs another window. */
	if (plan->wait == WAIT_FOR_HANDLER)
		plan->count = UINT64_MAX;
	else if (plan->whole_run || until || after_function)
		plan->count = 1;
	else
		plan->count = options->windows ?: UINT64_MAX;
}

int plan_resolve(struct live_options *options, struct selection *selection, unsigned int needs,
		 const char *symfs)
{
	struct plan *plan = &options->plan;

	plan->flight = plan->wraps = is_flight_recorder(options, selection);
	if (plan->flight)
		interrupt_catch_finish();
	if (trigger_resolve(&plan->trigger, options, selection, symfs))
		return -1;
	plan_choose_wait(plan, options);
	plan_size_windows(plan, options);
	if (options->raw || options->type == HTMTAP_NEST)
		plan->dump = DUMP_RAW;
	else if (plan->flight && plan->wait == WAIT_FOR_TIME && options->target_count == 1 &&
		 !needs_whole_buffer(selection, needs))
		plan->dump = DUMP_LAST;
	plan->holds_exit = options->command || options->freeze;
	plan->kills_command = !options->freeze && !plan->trigger;
	return 0;
}

void plan_release(struct plan *plan)
{
	g_clear_pointer(&plan->trigger, trigger_free);
}
