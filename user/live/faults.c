// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/faults.h"

#include <htmtap/hcall.h>

#include "live/signal_frame.h"
#include "live/windows.h"

#define MAX_THREADS 256
/* Once the window has stopped nothing can be overwritten, so checks need not be frequent. */
#define MIN_STOPPED_PERIOD_NS 10000000

struct threads {
	int32_t tids[MAX_THREADS];
	unsigned int count;
};

int faults_init(struct faults *faults, const struct live_options *options, struct device *device,
		pid_t pid)
{
	struct device_error error;
	g_autoptr(GByteArray) status =
		device_query(device, HTMTAP_HTM_STATUS, options->targets[0], 0, &error);
	unsigned int log2_size = status ? htmtap_status_log2_buffer(status->data) : 0;

	if (!htmtap_log2_buffer_credible(log2_size))
		log2_size = HTMTAP_MIN_LOG2_SETUP;
	*faults = (struct faults){ 1ULL << log2_size };
	return freezer_attach(device, options, pid, HTMTAP_WORKLOAD_FAULTS, "--crash");
}

void faults_describe_window(struct faults *faults, struct window *window, bool again)
{
	struct window *taken = &faults->taken;

	if (!again) {
		taken->fatal_tid = g_atomic_int_exchange(&faults->fatal_tid, 0);
		taken->part.flags = g_atomic_int_exchange(&faults->lost_beginning, false)
					    ? HTMTAP_PART_OVERWRITTEN
					    : 0;
	}
	window->fatal_tid = taken->fatal_tid;
	window->part.flags |= taken->part.flags;
}

static bool faults_thaw(struct windows *windows, uint64_t ns, uint32_t flags)
{
	struct htmtap_thaw thaw = { ns, .cpu = windows->options->cpu, .flags = flags };

	return windows_request(windows, HTMTAP_IOC_THAW, &thaw);
}

/* Tracing may slow the core, so the loads are timed inside the window. */
static bool faults_choose_period(struct windows *windows)
{
	struct htmtap_thaw thaw = { FOREVER, .cpu = windows->options->cpu, .loads = TIMED_LOADS };
	struct faults *faults = windows->faults;

	if (!windows_request(windows, HTMTAP_IOC_THAW, &thaw))
		return false;
	faults->period_ns = safe_length_ns(loads_fill_rate(thaw.loads_ns, faults->buffer_size));
	return true;
}

/* Lets the workload run until the module has frozen it. False if the capture ends first. */
static bool faults_run(struct windows *windows, uint64_t ns, uint32_t flags,
		       struct threads *faulted)
{
	struct htmtap_freeze freeze = { ns < HTMTAP_MAX_GRACE_NS ? ns : HTMTAP_MAX_GRACE_NS,
					.faulted = (uintptr_t)faulted->tids,
					.tid_count = MAX_THREADS };

	if (!faults_thaw(windows, ns, flags))
		return false;
	windows_let_command_run(windows);
	while (windows_await_module(windows, FOREVER) != WOKEN_BY_MODULE)
		if (windows_are_over(windows))
			return false;
	if (!windows_request(windows, HTMTAP_IOC_FREEZE, &freeze))
		return false;
	faulted->count = freeze.tid_count;
	return true;
}

static void threads_keep_handling(struct threads *threads)
{
	for (unsigned int i = threads->count; i--;)
		if (!thread_inspect(threads->tids[i]).fault_ip)
			threads->tids[i] = threads->tids[--threads->count];
}

static bool handler_wait(struct windows *windows)
{
	struct faults *faults = windows->faults;
	struct threads handling = {}, faulted;

	faults->watched = 0;
	if (!faults_choose_period(windows))
		return false;
	while (faults_run(windows, faults->period_ns, handling.count ? 0 : HTMTAP_THAW_FROM_FAULT,
			  &faulted)) {
		threads_keep_handling(&handling);
		if (handling.count) {
			faults->watched = handling.tids[0];
			faults->fault_ip = thread_inspect(faults->watched).fault_ip;
			break;
		}
		handling = faulted;
		threads_keep_handling(&handling);
	}
	return !windows->error.number;
}

/* A handler may return to the instruction, so that it faults again and for good. */
static bool thread_has_survived(const struct faults *faults, struct thread_state thread)
{
	return thread.ip && thread.ip != faults->fault_ip && thread.fault_ip != faults->fault_ip;
}

static bool handler_after_stop(struct windows *windows, bool *wanted)
{
	struct faults *faults = windows->faults;
	uint64_t ns = MAX(faults->period_ns, MIN_STOPPED_PERIOD_NS);
	struct thread_state thread = {};
	struct threads faulted;
	bool goes_on = true;

	if (!faults->watched)
		return true;
	while (goes_on && !thread.ended && !thread_has_survived(faults, thread)) {
		goes_on = faults_run(windows, ns, 0, &faulted);
		if (goes_on || windows_workload_has_ended(windows))
			thread = thread_inspect(faults->watched);
	}
	if (goes_on && thread_has_survived(faults, thread) && !thread.ended) {
		*wanted = false;
		g_atomic_int_set(&faults->lost_beginning, true);
	} else if (!thread_has_survived(faults, thread) &&
		   (thread.ended || windows_workload_has_ended(windows))) {
		g_atomic_int_set(&faults->fatal_tid, faults->watched);
	}
	return !windows->error.number && faults_thaw(windows, FOREVER, 0);
}

const struct window_waiter handler_waiter = { handler_wait, handler_after_stop };
