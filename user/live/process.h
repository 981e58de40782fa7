/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running process of -p. It gets no signal, and only the freezer holds it. */
#ifndef LIVE_PROCESS_H
#define LIVE_PROCESS_H

#include "live/pin.h"

struct process {
	pid_t pid; /* 0 without -p, and then these calls do nothing */
	int fd;	   /* readable once it has ended */
	struct pin *pin;
};

/* Whether the pids that htmtap sees are those of the trace, as outside a container */
bool process_ids_are_traced(void);

int process_open(struct process *process);
/* @cpu may be NO_CPU. */
int process_pin(struct process *process, int cpu);
/* Returns when it has ended, or on a signal. */
void process_await_end(const struct process *process);
void process_close(struct process *process);

#endif
