/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a system call of Linux on POWER means for values. Each takes the machine just after `sc`. */
#ifndef PIPELINE_SYSCALLS_H
#define PIPELINE_SYSCALLS_H

#include "values/machine.h"

/* Whether another thread, process or device may come to write the caller's memory */
bool syscall_may_share_memory(const struct machine *machine);
/* glibc's loader makes this one when a program starts, and at no other time. */
bool syscall_sets_tid_address(const struct machine *machine);
bool syscall_ends_process(const struct machine *machine);

#endif
