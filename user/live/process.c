// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/process.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/message.h"
#include "base/proc.h"

/* The kernel's PROC_PID_INIT_INO */
#define FIRST_PID_NAMESPACE 0xeffffffcU

static bool process_has_ended(const struct process *process)
{
	return poll(&(struct pollfd){ process->fd, POLLIN }, 1, 0) > 0;
}

void process_await_end(const struct process *process)
{
	poll(&(struct pollfd){ process->fd, POLLIN }, 1, -1);
}

bool process_ids_are_traced(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == FIRST_PID_NAMESPACE;
}

static int process_check(pid_t pid)
{
	g_autofree char *leader = proc_status(pid, "Tgid");

	if (!leader)
		return fail("-p %d: there is no such process", pid);
	if (g_ascii_strtoll(leader, NULL, 10) != pid)
		return fail("-p %d: that is a thread of process %s; give -p %s --tid %d", pid,
			    leader, leader, pid);
	if (pid == getpid())
		return fail("-p %d: that is htmtap itself", pid);
	if (!process_ids_are_traced())
		return fail(
			"-p %d: htmtap is in a pid namespace, and the trace has the host's ids; run it on the host",
			pid);
	return 0;
}

int process_open(struct process *process)
{
	if (!process->pid)
		return 0;
	if (process_check(process->pid))
		return -1;
	process->fd = (int)syscall(SYS_pidfd_open, process->pid, 0);
	if (process->fd < 0)
		return fail("-p %d: cannot watch it: %s", process->pid, g_strerror(errno));
	if (!process_has_ended(process))
		return 0;
	close(process->fd);
	return fail("-p %d: the process has already ended", process->pid);
}

int process_pin(struct process *process, int cpu)
{
	g_autofree char *name = g_strdup_printf("-p %d", process->pid);

	if (!process->pid || cpu == NO_CPU)
		return 0;
	process->pin = pin_new(process->pid, cpu, name);
	return process->pin ? 0 : -1;
}

void process_close(struct process *process)
{
	if (!process->pid)
		return;
	g_clear_pointer(&process->pin, pin_free);
	if (process_has_ended(process))
		inform("process %d has ended", process->pid);
	close(process->fd);
}
