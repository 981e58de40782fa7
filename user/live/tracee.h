/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets a ptraced thread go on from a stop as it would have without a tracer. */
#ifndef LIVE_TRACEE_H
#define LIVE_TRACEE_H

#include <sys/types.h>

/* @status is that of waitpid(). After a stop signal, the thread stays stopped. */
void tracee_resume(pid_t tid, int status);

#endif
