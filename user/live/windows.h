/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The thread that runs window after window, as the plan says. It waits while the ring is full, so
 * it drains nothing.
 */
#ifndef LIVE_WINDOWS_H
#define LIVE_WINDOWS_H

#include "device/device.h"
#include "live/command.h"
#include "live/faults.h"
#include "live/flight.h"
#include "live/frozen.h"

struct windows {
	struct latch stop; /* set this to make the running window the last */
	struct latch done;

	/* The caller sets those that the plan needs, before windows_start(). */
	struct command *command;
	struct frozen *frozen;
	struct faults *faults;
	struct flight *flight;
	int exit_fd; /* of HTMTAP_IOC_HOLD_EXIT, or -1 */

	const struct live_options *options;
	struct plan plan;
	struct device *device;
	uint64_t end_ns; /* of --duration, or FOREVER */
	GThread *thread;
	struct device_error error;
};

int windows_init(struct windows *windows, const struct live_options *options,
		 struct device *device);
void windows_destroy(struct windows *windows);

void windows_start(struct windows *windows);
/* Also gives up the dump under way. */
void windows_cancel(struct windows *windows);
/* Once done is set. Returns -1 after a message if a window failed. */
int windows_finish(struct windows *windows);

/* The rest is for the thread's own files. Times are those of monotonic_ns(), or FOREVER. */

enum wakeup_cause {
	WOKEN_BY_TIME,
	WOKEN_BY_MODULE, /* the device is readable */
	WOKEN_BY_END,	 /* of the capture, or of its workload */
};

enum wakeup_cause windows_await_module(struct windows *windows, uint64_t due_ns);
bool windows_are_over(struct windows *windows);
/* Whether it is gone, or held at its exit. Any thread may ask. */
bool windows_workload_has_ended(const struct windows *windows);
void windows_let_command_run(struct windows *windows);
/* False, with windows->error set, if it fails. */
bool windows_request(struct windows *windows, unsigned long request, void *argument);

static inline uint64_t time_after(uint64_t ns)
{
	return ns == FOREVER ? FOREVER : monotonic_ns() + ns;
}

/* One way to wait for a window's stop. Each step returns false if no more windows are to come. */
struct window_waiter {
	/* The hardware runs, and this returns when it is to stop. */
	bool (*wait)(struct windows *windows);
	/* The other two may be NULL. This one clears *@wanted if the window is not worth a dump. */
	bool (*after_stop)(struct windows *windows, bool *wanted);
	bool (*after_dump)(struct windows *windows);
};

extern const struct window_waiter trigger_waiter, freezer_waiter, handler_waiter;

/* frozen.c. Lets a frozen workload run for @ns, unless the capture ends first. */
bool frozen_run(struct windows *windows, uint64_t ns);
/* trigger_wait.c. False if the capture ends before a trigger asks for a window. */
bool trigger_await_start(struct windows *windows);

#endif
