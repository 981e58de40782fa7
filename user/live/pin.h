/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps a process on one CPU for as long as htmtap wants it there.
 *
 * A killed htmtap can undo nothing, so a second process, the guard, gives the CPUs back once its
 * socket to htmtap is shut. What the process starts meanwhile inherits the one CPU, and may have
 * left its parent by then, so the guard follows the forks on that CPU with a perf event.
 */
#ifndef LIVE_PIN_H
#define LIVE_PIN_H

#include <sys/types.h>

#include "base/base.h"

struct pin;

/* NULL after a message, which calls the process @name. */
struct pin *pin_new(pid_t pid, int cpu, const char *name);
/* The guard is a child of the thread that made it. */
pid_t pin_guard(const struct pin *pin);
/* Returns once all have their CPUs back. */
void pin_free(struct pin *pin);

/* main(), where @argv is GUARD_NAME, the process and the CPU. */
int pin_guard_main(char **argv);

#endif
