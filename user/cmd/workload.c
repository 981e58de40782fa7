// SPDX-License-Identifier: GPL-2.0-or-later
#include "cmd/workload.h"

#include "cmd/probed.h"

static void workload_find_target(struct live_options *options)
{
	g_autofree char *name = probed_target(options->cpu);

	if (options->type != HTMTAP_CORE)
		usage_error("--type nest needs a target; give one with -t");
	if (!name)
		usage_error(
			"-C %d: that CPU's target is not known; give a target with -t, or run 'htmtap targets --probe -C %d' once after each boot",
			options->cpu, options->cpu);
	options->targets[options->target_count++] = parse_target(name);
}

static void workload_check_freeze(const struct live_options *options)
{
	if (!options->command && !options->process.pid)
		usage_error("--freeze needs a workload to hold; give a COMMAND, or -p PID");
	if (options->window_ns)
		usage_error("--freeze sizes the windows itself; leave --window out");
	if (options->type != HTMTAP_CORE)
		usage_error("--freeze is for instructions; leave --type nest out");
}

void workload_resolve(struct live_options *options, const struct task_selection *tasks)
{
	if (options->process.pid && options->command)
		usage_error("-p and a COMMAND exclude each other");
	if (options->process.pid && tasks->by_pid && tasks->pid != (uint32_t)options->process.pid)
		usage_error("-p implies --pid, so --pid cannot name another process");
	if (options->freeze)
		workload_check_freeze(options);
	if (!options->target_count && options->cpu != NO_CPU)
		workload_find_target(options);
}

/* What is not decoded has no tasks to select by. */
static bool workload_selects(const struct live_options *options)
{
	return options->process.pid && !options->raw && options->type == HTMTAP_CORE;
}

int workload_open(struct live **live, struct live_options *options, unsigned int needs,
		  struct pipeline_options *pipeline)
{
	struct selection *selection = &pipeline->selection;
	struct process *process = &options->process;
	int status;

	if (process_open(process))
		return -1;
	if (workload_selects(options)) {
		selection->tasks.by_pid = true;
		selection->tasks.pid = process->pid;
	} else if (process->pid) {
		inform("-p %d: a raw or nest capture keeps everything, and not only this process",
		       process->pid);
	}
	status = plan_resolve(options, selection, needs, pipeline->symbols.symfs)
			 ?: live_open(live, options, needs, &selection->filter);
	if (!status && process_pin(process, options->cpu)) {
		live_close(g_steal_pointer(live));
		status = -1;
	}
	if (status) {
		process_close(process);
		plan_release(&options->plan);
	}
	return status;
}

void workload_close(struct live *live, struct live_options *options, const struct stream *stream)
{
	live_close(live);
	process_close(&options->process);
	/* --last delivers only at the very end, so with it a count of 0 says nothing yet. */
	if (workload_selects(options) && stream && stream->summary.windows &&
	    !stream->selection->last && !stream->summary.delivered &&
	    (options->plan.wait == WAIT_FOR_TIME || options->plan.wait == WAIT_FOR_HANDLER))
		note("warning: nothing of process %d was kept: it may have slept, or run %s",
		     options->process.pid,
		     options->cpu == NO_CPU ? "on another core; -C CPU moves it to the traced one"
					    : "between the windows; try a longer --window");
	plan_release(&options->plan);
}
