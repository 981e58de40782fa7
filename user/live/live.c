// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/live.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/interrupt.h"
#include "base/message.h"
#include "base/threads.h"
#include "live/affinity.h"
#include "live/collector.h"
#include "live/origin.h"
#include "live/relay.h"
#include "live/trigger.h"
#include "live/windows.h"
#include "stream/map.h"
#include "symbols/symbols.h"

#define IDLE_US 100000
/* After Ctrl-C, the last window has this long to come through. */
#define GRACE_US 300000

struct live {
	const struct live_options *options;
	const struct plan *plan;
	struct device device;
	struct stream *stream;
	struct relay relay;
	struct flight flight; /* with DUMP_LAST */
	struct ring *ring;
	struct collector *collector;
	struct entry_sink sink;
	gint64 deadline; /* after Ctrl-C */
	gint64 idle_due;
	struct command command;
	struct cpus *first_cpus; /* that htmtap was started with */
	struct cpus own_cpus;	 /* those without that of -C */
	struct faults faults;
	struct windows windows;
};

static bool live_is_raw(const struct live *live)
{
	return live->plan->dump == DUMP_RAW;
}

static bool live_watches_command(const struct live *live)
{
	return live->options->command && live->options->cpu != NO_CPU && !live_is_raw(live) &&
	       live->plan->wait != WAIT_FOR_FREEZER && !live->plan->flight;
}

static int live_select_own_partition(struct live *live, struct htmtap_filter *filter)
{
	uint32_t lp = live->device.info.partition;
	struct htmtap_map map;
	/* First, so that a machine without HTM is told that. */
	int status = device_map(&live->device, lp, &map);
	uint64_t size = status ? 0 : map_lp_size(&map, lp);

	if (status)
		return status;
	map_free(&map);
	if (lp == HTMTAP_NO_LP)
		return fail(
			"this partition's number is unknown; choose one with --lp N, or take --all-partitions, or load the module with partition_id=N");
	if (!size)
		return fail(
			"this partition's number is %u, but no range in the memory map has it; choose one with --lp N ('htmtap map' lists them), or take --all-partitions",
			lp);
	filter->tests |= HTMTAP_TEST_LP;
	filter->lp = lp;
	return 0;
}

static int live_claim(struct live *live, struct htmtap_settings *settings)
{
	const struct live_options *options = live->options;
	bool pages = (live->stream->needs & NEED_NAMES) &&
		     (live->device.info.features & HTMTAP_FEATURE_PAGES);
	struct htmtap_claim claim = {
		.abi_version = HTMTAP_ABI_VERSION,
		.flags = live_is_raw(live) ? HTMTAP_CLAIM_RAW
			 : pages	   ? HTMTAP_CLAIM_PAGES
					   : 0,
		.lp = stream_lp(live->stream),
		.target_count = options->target_count,
		.workers = settings->workers,
	};
	uint64_t start = 0, end = 0;
	int status;

	memcpy(claim.targets, options->targets, sizeof(claim.targets));
	if (options->type == HTMTAP_CORE && live->device.info.features & HTMTAP_FEATURE_CONTEXT)
		claim.flags |= HTMTAP_CLAIM_CONTEXT;
	if (live->plan->wraps)
		claim.flags |= HTMTAP_CLAIM_WRAP;
	if (pages)
		symbols_kernel_text(live->stream->symbols, &start, &end);
	claim.text_start = start;
	claim.text_end = end;
	status = device_request(&live->device, HTMTAP_IOC_CLAIM, &claim);
	settings->capture = claim.capture;
	return status;
}

static int live_attach(struct live *live, const struct htmtap_filter *filter)
{
	static const struct task_selection all;
	const struct selection *selection = live->stream->selection;
	const struct task_selection *tasks = selection->observed ? &all : &selection->tasks;
	struct htmtap_settings settings = {
		.filter = *filter,
		.workers = MIN(live->options->threads ?: threads_default(), HTMTAP_MAX_WORKERS),
		.watching = live_watches_command(live),
		.by_pid = tasks->by_pid,
		.by_tid = tasks->by_tid,
		.pid = tasks->pid,
		.tid = tasks->tid,
	};
	g_autofree char *words = NULL;
	int status = live_claim(live, &settings);

	if (status)
		return status;
	live->collector = collector_new(settings.workers);
	words = ring_open(&live->ring, live->device.fd, &settings, collector_entry,
			  live->collector);
	return words ? fail("%s", words) : 0;
}

/* A whole run must hold the command's first instruction; a sample can only be asked for any. */
static int live_start_command(struct live *live)
{
	const struct live_options *options = live->options;
	struct htmtap_span *span = &ring_watch(live->ring)->span;

	if (command_start(&live->command, options, live->first_cpus))
		return -1;
	*span = (struct htmtap_span){ 0, UINT64_MAX };
	if (live->plan->whole_run && !options->delay_ns && live->plan->wait == WAIT_FOR_TIME &&
	    live->command.entry)
		span->first = span->last = live->command.entry;
	return 0;
}

/* Only a trace that spans the command's start must hold some of it. */
static void live_warn_command_unseen(const struct live_options *options)
{
	if (options->plan.whole_run && !options->delay_ns)
		note("warning: %s never shows up in the trace: CPU %d is probably not on a traced core; 'htmtap targets --probe -C %d' finds its target",
		     options->command[0], options->cpu, options->cpu);
	else
		note("warning: no window caught %s in user mode: it may have slept, or run between the windows; without --window and --delay, htmtap traces all of it, and checks that CPU %d is on a traced core",
		     options->command[0], options->cpu);
}

/* After an early stop, a target that was not dumped may still be the right one. */
static void live_check_cpu(const struct live *live)
{
	const struct relay *relay = &live->relay;
	int cpu = live->options->cpu;

	if (cpu != NO_CPU && !relay->saw_wanted_cpu && relay->other_source &&
	    (!relay->status || live->options->target_count == 1))
		note("warning: %s is CPU %u, and not CPU %d; 'htmtap targets --probe -C %d' finds its target",
		     relay->other_source, relay->other_cpu, cpu, cpu);
}

static int live_finish_command(struct live *live, bool exiting)
{
	const struct live_options *options = live->options;
	struct event event = { EVENT_COMMAND, .command.whole = live->plan->whole_run };

	event.command.wait_status = command_finish(&live->command, exiting);
	if (!live->stream->summary.windows && !options->delay_ns && !live->plan->trigger)
		return 0;
	if (live_watches_command(live) && !live->plan->trigger && !ring_watch(live->ring)->seen &&
	    !live->relay.status)
		live_warn_command_unseen(options);
	return stream_event(live->stream, &event);
}

/* When to give up after Ctrl-C. Where this window is the answer, its dump finishes. */
static gint64 live_deadline(const struct live *live, gint64 now)
{
	if ((!live->plan->whole_run && live->plan->wait == WAIT_FOR_TIME) ||
	    (live->stream->interactive && !live->plan->flight))
		return now + GRACE_US;
	inform("dumping what was traced; a second Ctrl-C gives up");
	return G_MAXINT64;
}

static void live_entry(struct entry_sink *sink, const struct htmtap_entry *entry,
		       struct mirror *mirror)
{
	struct live *live = container_of(sink, struct live, sink);

	relay_entry(&live->relay, entry, mirror);
	if (live->windows.flight)
		flight_see_entry(live->windows.flight, entry);
}

/* The pipeline's workers leave the traced CPUs to the workload if they can, as the module's do. */
static void live_place_workers(struct live *live)
{
	struct cpus cpus = live->own_cpus;

	for (unsigned int i = 0; i < live->options->target_count; i++)
		if (live->relay.cpus[i] != NO_CPU)
			CPU_CLR_S(live->relay.cpus[i], sizeof(cpus), cpus.sets);
	collector_place(live->collector,
			CPU_COUNT_S(sizeof(cpus), cpus.sets) ? &cpus : &live->own_cpus);
	live->relay.cpus_changed = false;
}

static void live_pause(struct entry_sink *sink, bool idle)
{
	struct live *live = container_of(sink, struct live, sink);
	gint64 now = g_get_monotonic_time();
	struct relay *relay = &live->relay;

	if (asked_to_finish())
		latch_set(&live->windows.stop);
	if (interrupted() && !live->deadline) {
		latch_set(&live->windows.stop);
		live->deadline = live_deadline(live, now);
	}
	if (!relay->status && live->deadline && now >= live->deadline)
		relay->status = STOP;
	if (!relay->status && (idle || now >= live->idle_due)) {
		/* In the middle of a dump, settling would stop all workers but this one. */
		if (idle)
			relay->status = stream_settle(live->stream) ?: stream_idle(live->stream);
		else
			relay->status = stream_queue_idle(live->stream);
		if (live->options->command)
			descendants_reap();
		live->idle_due = g_get_monotonic_time() + IDLE_US;
	}
	if (relay->status)
		windows_cancel(&live->windows);
	if (relay->cpus_changed)
		live_place_workers(live);
}

/* The module's own count is the check that nothing went missing on the way. */
static int live_account(struct live *live)
{
	uint64_t dropped = collector_stranded(live->collector);
	struct htmtap_state state;

	if (device_request(&live->device, HTMTAP_IOC_STATE, &state))
		return -1;
	dropped += state.abandoned;
	stream_account(live->stream, dropped, state.decoded - dropped - live->relay.seen);
	return 0;
}

static void live_hold_exit(struct live *live, pid_t pid)
{
	live->windows.exit_fd = ioctl(live->device.fd, HTMTAP_IOC_HOLD_EXIT, &pid);
	if (live->windows.exit_fd < 0)
		note("warning: cannot hold process %d at its exit (%s), so its data may have no owners or names in the last window; that takes a kernel with CONFIG_KPROBES",
		     pid, g_strerror(errno));
}

/* Returns whether the workload had come to its exit. The process of -p is then waited for. */
static bool live_release_exit(struct live *live)
{
	const struct process *process = &live->options->process;
	bool exiting = windows_workload_has_ended(&live->windows);

	if (live->windows.exit_fd >= 0)
		close(live->windows.exit_fd);
	live->windows.exit_fd = -1;
	if (exiting && process->pid)
		process_await_end(process);
	return exiting;
}

/* Sets up what the plan waits for. COMMAND waits after its exec meanwhile. */
static int live_take_workload(struct live *live)
{
	const struct live_options *options = live->options;
	pid_t pid = options->command ? live->command.pid : options->process.pid;
	struct windows *windows = &live->windows;
	int status = 0;

	windows->command = options->command ? &live->command : NULL;
	switch (live->plan->wait) {
	case WAIT_FOR_TIME:
		break;
	case WAIT_FOR_TRIGGER:
		status = trigger_place(options, &live->device, pid);
		break;
	case WAIT_FOR_FREEZER:
		status = frozen_new(&windows->frozen, options, &live->device, pid);
		break;
	case WAIT_FOR_HANDLER:
		windows->faults = &live->faults;
		status = faults_init(windows->faults, options, &live->device, pid);
		break;
	}
	if (status && options->command)
		command_finish(&live->command, false);
	if (!status && live->plan->holds_exit)
		live_hold_exit(live, pid);
	return status;
}

static int live_remove_probes(struct live *live)
{
	struct htmtap_triggers triggers;
	struct event event = { EVENT_TRIGGERS };

	if (device_request(&live->device, HTMTAP_IOC_DISARM, NULL) ||
	    device_request(&live->device, HTMTAP_IOC_TRIGGERS, &triggers))
		return -1;
	if (!live->windows.error.number && !live->relay.status)
		trigger_explain(live->plan->trigger, &triggers);
	event.triggers = (struct trigger_counts){ triggers.calls, triggers.fired, triggers.missed,
						  triggers.untimed };
	return stream_event(live->stream, &event);
}

static void live_connect_relay(struct live *live)
{
	struct relay *relay = &live->relay;

	relay_init(relay, live->stream, &live->device, live_is_raw(live));
	relay->wanted_cpu = live->options->cpu;
	relay->target_count = live->options->target_count;
	if (live->options->cpu != NO_CPU && process_ids_are_traced())
		relay->pinned_pid = live->command.pid ?: live->options->process.pid;
	relay->frozen = live->windows.frozen;
	relay->faults = live->windows.faults;
	if (live->plan->dump == DUMP_LAST) {
		flight_init(&live->flight, relay);
		live->windows.flight = &live->flight;
	}
}

/* The windows' thread is done. */
static int live_finish(struct live *live)
{
	bool failed = relay_finish(&live->relay) < 0, exiting;

	if (live->windows.flight)
		flight_finish(live->windows.flight);
	stream_idle(live->stream);
	failed |= windows_finish(&live->windows) < 0;
	failed |= live_account(live) < 0;
	ioctl(live->device.fd, HTMTAP_IOC_DETACH);
	g_clear_pointer(&live->windows.frozen, frozen_free);
	if (live->stream->summary.windows && !live->relay.window.span.facts.buffer_size)
		note("warning: the hypervisor refused the status call, so the trace buffer's size is unknown, and a full buffer may have gone unnoticed");
	live_check_cpu(live);
	if (live->plan->trigger)
		failed |= live_remove_probes(live) < 0;
	/* Names are looked up in /proc, so all records are processed before the workload exits. */
	stream_settle(live->stream);
	exiting = live_release_exit(live);
	if (live->options->command)
		failed |= live_finish_command(live, exiting) < 0;
	return failed ? -1 : 0;
}

static int live_windows(struct live *live)
{
	const struct live_options *options = live->options;
	int status = options->command ? live_start_command(live) : 0;

	status = status ?: live_take_workload(live);
	if (status)
		return status;
	live_connect_relay(live);
	if (live->plan->flight && !options->command && !options->duration_ns)
		inform("keeping the latest records; Ctrl-C or 'kill -USR2 %d' delivers them",
		       getpid());
	windows_start(&live->windows);
	live->sink = (struct entry_sink){ live_entry, live_pause };
	relay_note_status(&live->relay,
			  collector_run(live->collector, live->ring, &live->windows.done,
					live->stream, &live->sink));
	return live_finish(live);
}

static int live_prepare(struct live *live, unsigned int needs, struct htmtap_filter *filter)
{
	const struct live_options *options = live->options;
	int status = 0;

	if (live->plan->wait == WAIT_FOR_FREEZER &&
	    !(live->device.info.features & HTMTAP_FEATURE_CONTEXT))
		return fail(
			"--freeze needs context marks, for which this kernel lacks the scheduler's tracepoints; leave --freeze out");
	if (options->type == HTMTAP_NEST && !(needs & NEED_RAW))
		status = raw_window_check_nest();
	if (options->type == HTMTAP_CORE)
		device_warn_of_smt();
	if (!status && options->cpu != NO_CPU)
		status = cpu_avoid(options->cpu);
	if (!status && options->own_partition && !(filter->tests & HTMTAP_TEST_LP))
		status = live_select_own_partition(live, filter);
	return status;
}

int live_open(struct live **result, const struct live_options *options, unsigned int needs,
	      struct htmtap_filter *filter)
{
	g_autofree struct live *live = g_new0(struct live, 1);
	g_autofree struct cpus *cpus = affinity_read(getpid());
	int status;

	live->options = options;
	live->plan = &options->plan;
	if (device_open(&live->device))
		return -1;
	status = live_prepare(live, needs, filter)
			 ?: windows_init(&live->windows, options, &live->device);
	if (status) {
		device_close(&live->device);
		return status;
	}
	live->first_cpus = g_steal_pointer(&cpus);
	sched_getaffinity(0, sizeof(live->own_cpus), live->own_cpus.sets);
	*result = g_steal_pointer(&live);
	return 0;
}

int live_capture(struct live *live, struct stream *stream)
{
	int status = origin_send(stream, live->device.info.partition);

	live->stream = stream;
	status = status ?: live_attach(live, &stream->source_filter);
	return status ?: live_windows(live);
}

void live_close(struct live *live)
{
	windows_destroy(&live->windows);
	ring_close(live->ring);
	collector_free(live->collector);
	device_close(&live->device);
	g_free(live->first_cpus);
	g_free(live);
}
