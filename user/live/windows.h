/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The thread that runs window after window. It waits while the ring is full, so it drains nothing.
 */
#ifndef LIVE_WINDOWS_H
#define LIVE_WINDOWS_H

#include "device/device.h"
#include "live/command.h"
#include "live/flight.h"
#include "live/frozen.h"

struct windows {
	struct latch stop; /* set this to make the running window the last */
	struct latch done;

	const struct live_options *options;
	struct device *device;
	struct command *command;
	struct frozen *frozen;
	struct flight *flight;
	bool disarmed; /* the triggers have done their work */
	GThread *thread;
	struct device_error error;
};

/* @command, @frozen and @flight may be NULL. */
int windows_init(struct windows *windows, const struct live_options *options,
		 struct device *device);
void windows_destroy(struct windows *windows);

void windows_start(struct windows *windows, struct command *command, struct frozen *frozen,
		   struct flight *flight);
/* Also gives up the dump under way. */
void windows_cancel(struct windows *windows);
/* Once done is set. Returns -1 after a message if a window failed. */
int windows_finish(struct windows *windows);

/* Whether one window spans the whole COMMAND, or all of a flight recorder's wait. */
bool windows_whole_run(const struct live_options *options);

/* The rest is for the thread's own files. */

/* Of a window that nothing else ends */
uint64_t windows_length(const struct live_options *options);
/* True if the capture should end, or @fd is readable. */
bool windows_wait_or(struct windows *windows, int fd, uint64_t ns);
void windows_let_command_run(struct windows *windows);
bool windows_request(struct windows *windows, unsigned long request);

static inline bool windows_wait(struct windows *windows, uint64_t ns)
{
	return windows_wait_or(windows, -1, ns);
}

/* aimed_window.c. It takes at most @ns before it dumps. False if no more windows are to come. */
bool windows_run_aimed(struct windows *windows, uint64_t ns);

#endif
