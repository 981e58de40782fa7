// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/windows.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "live/aim.h"

#define DEFAULT_WINDOW_NS 10000000

/* Whether each window is for a call, or for a short time behind a kernel function */
static bool windows_are_triggered(const struct live_options *options)
{
	const struct aim *aim = options->aim;

	return aim && (aim->roles & HTMTAP_PROBE_CALL || aim->stops_by_time);
}

bool windows_whole_run(const struct live_options *options)
{
	return (options->command || options->flight) && !options->window_ns && !options->freeze &&
	       !windows_are_triggered(options);
}

uint64_t windows_length(const struct live_options *options)
{
	if (windows_whole_run(options) || options->freeze)
		return FOREVER;
	return options->window_ns ?: DEFAULT_WINDOW_NS;
}

static uint64_t windows_count(const struct live_options *options)
{
	const struct aim *aim = options->aim;

	if (windows_whole_run(options) ||
	    (aim && (aim->roles & HTMTAP_PROBE_UNTIL || aim->stops_by_time)))
		return 1;
	return options->windows ?: UINT64_MAX;
}

bool windows_wait_or(struct windows *windows, int fd, uint64_t ns)
{
	const struct process *process = &windows->options->process;
	int ending = process->pid ? process->fd : -1;

	if (windows->command)
		ending = windows->command->ending.fd;
	return latch_wait_any(&windows->stop, ending, fd, ns);
}

void windows_let_command_run(struct windows *windows)
{
	if (windows->command)
		latch_set(&windows->command->go);
}

bool windows_request(struct windows *windows, unsigned long request)
{
	return device_try(windows->device, request, NULL, &windows->error);
}

/* Lets a frozen workload run for @ns, unless the capture ends first. */
static bool windows_thaw(struct windows *windows, uint64_t ns)
{
	if (!frozen_thaw(windows->frozen, ns, &windows->error))
		return false;
	windows_wait(windows, ns);
	return frozen_freeze(windows->frozen, &windows->error);
}

/* The workload runs for at most @ns, and only between the window's start and its stop. */
static bool windows_run_frozen(struct windows *windows, uint64_t ns)
{
	struct frozen *frozen = windows->frozen;

	if (!windows_request(windows, HTMTAP_IOC_START))
		return false;
	windows_let_command_run(windows);
	if (!windows_thaw(windows, MIN(ns, frozen->length_ns)) ||
	    !windows_request(windows, HTMTAP_IOC_STOP) ||
	    !windows_request(windows, HTMTAP_IOC_DUMP))
		return false;
	frozen_await_dump(frozen, &windows->stop);
	return true;
}

/* @left is what remains of --duration. */
static bool windows_run_one(struct windows *windows, uint64_t left)
{
	uint64_t ns = MIN(windows_length(windows->options), left);

	if (windows->options->aim && !windows->disarmed)
		return windows_run_aimed(windows, left);
	if (windows->frozen)
		return windows_run_frozen(windows, ns);
	if (!windows_request(windows, HTMTAP_IOC_START))
		return false;
	windows_let_command_run(windows);
	windows_wait(windows, ns);
	if (!windows_request(windows, HTMTAP_IOC_STOP))
		return false;
	if (windows->flight)
		return flight_dump(windows->flight, &windows->error);
	return windows_request(windows, HTMTAP_IOC_DUMP);
}

static void windows_run(struct windows *windows)
{
	const struct live_options *options = windows->options;
	uint64_t count = windows_count(options);
	uint64_t left = options->duration_ns ?: FOREVER, start = monotonic_ns();

	while (count-- && !windows_wait(windows, 0) && windows_run_one(windows, left)) {
		uint64_t spent = monotonic_ns() - start;

		if (!options->duration_ns)
			continue;
		if (spent >= options->duration_ns)
			break;
		left = options->duration_ns - spent;
	}
}

static void *windows_thread(void *data)
{
	struct windows *windows = data;
	uint64_t delay_ns = windows->options->delay_ns;

	if (delay_ns)
		windows_let_command_run(windows);
	if (delay_ns && windows->frozen)
		windows_thaw(windows, delay_ns);
	else if (delay_ns)
		windows_wait(windows, delay_ns);
	if (!windows->error.number)
		windows_run(windows);
	latch_set(&windows->done);
	return NULL;
}

int windows_init(struct windows *windows, const struct live_options *options, struct device *device)
{
	*windows = (struct windows){ .options = options, .device = device };
	return latches_init(&windows->stop, &windows->done, NULL);
}

void windows_destroy(struct windows *windows)
{
	latch_destroy(&windows->stop);
	latch_destroy(&windows->done);
}

void windows_start(struct windows *windows, struct command *command, struct frozen *frozen,
		   struct flight *flight)
{
	windows->command = command;
	windows->frozen = frozen;
	windows->flight = flight;
	windows->thread = quiet_thread_new("windows", windows_thread, windows);
}

void windows_cancel(struct windows *windows)
{
	latch_set(&windows->stop);
	ioctl(windows->device->fd, HTMTAP_IOC_CANCEL);
}

int windows_finish(struct windows *windows)
{
	const struct device_error *error = &windows->error;

	g_thread_join(windows->thread);
	if (!error->number || (error->number == ECANCELED && !error->failure.cause))
		return 0;
	return device_error_report(error);
}
