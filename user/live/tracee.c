// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/tracee.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/proc.h"

#ifdef __powerpc64__
#include <asm/ptrace.h>

/* The kernel's code for a call that begins again, unless a signal handler runs first */
#define ERESTARTNOHAND 514
/* With a flag in their low bits, as after sigreturn(), the kernel restarts nothing. */
#define TRAP_SC 0xc00
#define TRAP_SCV 0x3000
#define CR0_SO 0x10000000

static bool status_has_signal(pid_t tid, const char *key, int number)
{
	g_autofree char *mask = proc_status(tid, key);

	return mask && g_ascii_strtoull(mask, NULL, 16) >> (number - 1) & 1;
}

static bool tracee_ignores(pid_t tid, int number)
{
	if (number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT)
		return !status_has_signal(tid, "SigCgt", number);
	return status_has_signal(tid, "SigIgn", number);
}

static long tracee_register(pid_t tid, long index)
{
	return ptrace(PTRACE_PEEKUSER, tid, index * sizeof(long), 0);
}

/*
 * The kernel drops an ignored signal at once, unless the thread is traced. Then the signal wakes
 * it, and calls such as epoll_wait() fail with EINTR. This has those begin again, as all others do.
 */
static void tracee_undo_interruption(pid_t tid, int number)
{
	long trap = tracee_register(tid, PT_TRAP);
	/* sc returns an errno with a flag, and scv its negative. */
	long sign = trap == TRAP_SCV ? -1 : 1;

	if (trap != TRAP_SCV && (trap != TRAP_SC || !(tracee_register(tid, PT_CCR) & CR0_SO)))
		return;
	/* close() has given up its descriptor even so. */
	if (tracee_register(tid, PT_R3) == sign * EINTR &&
	    tracee_register(tid, PT_R0) != SYS_close && tracee_ignores(tid, number))
		ptrace(PTRACE_POKEUSER, tid, PT_R3 * sizeof(long), sign * ERESTARTNOHAND);
}
#else
/* Only POWER has live captures. */
static void tracee_undo_interruption(pid_t tid, int number)
{
}
#endif

void tracee_resume(pid_t tid, int status)
{
	int event = status >> 16;
	long number = WSTOPSIG(status);

	if (!event)
		tracee_undo_interruption(tid, (int)number);
	if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
		ptrace(PTRACE_LISTEN, tid, 0, 0);
	else
		ptrace(PTRACE_CONT, tid, 0, event ? 0 : number);
}
