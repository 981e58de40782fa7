// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/windows.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

#define NS_PER_SECOND 1000000000

/* Either descriptor may be -1. This thread takes no signals, so none ends the wait. */
static enum wakeup_cause workload_poll(const struct windows *windows, int module_fd, int stop_fd,
				       uint64_t due_ns)
{
	const struct process *process = &windows->options->process;
	struct pollfd fds[] = { { module_fd, POLLIN },
				{ stop_fd, POLLIN },
				{ windows->exit_fd, POLLIN },
				{ process->pid ? process->fd : -1, POLLIN },
				{ windows->command ? windows->command->ended.fd : -1, POLLIN } };
	uint64_t now = monotonic_ns(), ns = due_ns - MIN(due_ns, now);
	struct timespec timeout = { ns / NS_PER_SECOND, ns % NS_PER_SECOND };
	int ready = ppoll(fds, G_N_ELEMENTS(fds), due_ns == FOREVER ? NULL : &timeout, NULL);

	if (ready <= 0)
		return WOKEN_BY_TIME;
	return ready == 1 && fds[0].revents ? WOKEN_BY_MODULE : WOKEN_BY_END;
}

static enum wakeup_cause windows_poll(struct windows *windows, int module_fd, uint64_t due_ns)
{
	return workload_poll(windows, module_fd, windows->stop.fd, due_ns);
}

bool windows_workload_has_ended(const struct windows *windows)
{
	return workload_poll(windows, -1, -1, 0) == WOKEN_BY_END;
}

enum wakeup_cause windows_await_module(struct windows *windows, uint64_t due_ns)
{
	return windows_poll(windows, windows->device->fd, MIN(due_ns, windows->end_ns));
}

bool windows_are_over(struct windows *windows)
{
	return monotonic_ns() >= windows->end_ns || windows_poll(windows, -1, 0) == WOKEN_BY_END;
}

void windows_let_command_run(struct windows *windows)
{
	if (windows->command)
		latch_set(&windows->command->go);
}

bool windows_request(struct windows *windows, unsigned long request, void *argument)
{
	return device_try(windows->device, request, argument, &windows->error);
}

static bool time_wait(struct windows *windows)
{
	windows_let_command_run(windows);
	windows_poll(windows, -1, MIN(time_after(windows->plan.length_ns), windows->end_ns));
	return true;
}

static const struct window_waiter *const waiters[] = {
	[WAIT_FOR_TIME] = &(const struct window_waiter){ time_wait },
	[WAIT_FOR_TRIGGER] = &trigger_waiter,
	[WAIT_FOR_FREEZER] = &freezer_waiter,
	[WAIT_FOR_HANDLER] = &handler_waiter,
};

static bool window_start(struct windows *windows)
{
	enum window_start start = windows->plan.start;

	if (start == START_BY_TRIGGER && !trigger_await_start(windows))
		return false;
	return windows_request(windows, HTMTAP_IOC_START, NULL) &&
	       (start != START_THEN_ARM || windows_request(windows, HTMTAP_IOC_ARM, NULL));
}

static bool window_dump(struct windows *windows)
{
	if (windows->plan.dump == DUMP_LAST)
		return flight_dump(windows->flight, &windows->error);
	return windows_request(windows, HTMTAP_IOC_DUMP, NULL);
}

/* False if no more windows are to come. */
static bool window_run(struct windows *windows)
{
	const struct window_waiter *waiter = waiters[windows->plan.wait];
	bool wanted = true;

	if (!window_start(windows) || !waiter->wait(windows) ||
	    !windows_request(windows, HTMTAP_IOC_STOP, NULL) ||
	    (waiter->after_stop && !waiter->after_stop(windows, &wanted)))
		return false;
	if (!wanted)
		return windows_request(windows, HTMTAP_IOC_DISCARD, NULL);
	return window_dump(windows) && (!waiter->after_dump || waiter->after_dump(windows));
}

static bool windows_delay(struct windows *windows, uint64_t ns)
{
	windows_let_command_run(windows);
	if (windows->frozen)
		return frozen_run(windows, ns);
	windows_poll(windows, -1, time_after(ns));
	return true;
}

static void windows_run(struct windows *windows)
{
	uint64_t count = windows->plan.count;
	/* However short --duration is, it has a window. */
	bool goes_on = !windows_are_over(windows);

	windows->end_ns = time_after(windows->options->duration_ns ?: FOREVER);
	while (goes_on && count--)
		goes_on = window_run(windows) && !windows_are_over(windows);
}

static void *windows_thread(void *data)
{
	struct windows *windows = data;
	uint64_t delay_ns = windows->options->delay_ns;

	if (!delay_ns || windows_delay(windows, delay_ns))
		windows_run(windows);
	latch_set(&windows->done);
	return NULL;
}

int windows_init(struct windows *windows, const struct live_options *options, struct device *device)
{
	*windows = (struct windows){ .exit_fd = -1,
				     .options = options,
				     .plan = options->plan,
				     .device = device,
				     .end_ns = FOREVER };
	return latches_init(&windows->stop, &windows->done, NULL);
}

void windows_destroy(struct windows *windows)
{
	latch_destroy(&windows->stop);
	latch_destroy(&windows->done);
}

void windows_start(struct windows *windows)
{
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
