// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/pin.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "live/affinity.h"

#define RING_BYTES ((size_t)512 * 1024)
/* A fork that has copied the one CPU is given this long to show up. */
#define FORK_US 50000
#define MOST_PASSES 40

struct pin {
	struct affinity *affinity; /* in case the guard is killed */
	pid_t guard;
	int socket;
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, ppid, tid, ptid;
};

struct forks {
	int fd;
	struct perf_event_mmap_page *ring;
};

/* False, with errno set. */
static bool forks_open(struct forks *forks, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.task = 1,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES / 8,
	};

	forks->fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	if (forks->fd < 0)
		return false;
	forks->ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			   forks->fd, 0);
	return forks->ring != MAP_FAILED;
}

/* False if the kernel has dropped records. */
static bool forks_drain(struct forks *forks, struct affinity *affinity)
{
	struct perf_event_mmap_page *ring = forks->ring;
	const char *data = (const char *)ring + ring->data_offset;
	/* Pairs with the barrier before the kernel's store in perf_output_put_handle(). */
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
	struct task_record record;
	bool whole = true;

	for (uint64_t at = ring->data_tail; at < head; at += record.header.size) {
		for (size_t i = 0; i < sizeof(record); i++)
			((char *)&record)[i] = data[(at + i) % RING_BYTES];
		if (record.header.type == PERF_RECORD_FORK)
			affinity_inherit(affinity, (pid_t)record.ptid, (pid_t)record.pid,
					 (pid_t)record.tid);
		else if (record.header.type == PERF_RECORD_EXIT && record.tid != record.pid)
			affinity_forget(affinity, (pid_t)record.tid);
		whole &= record.header.type != PERF_RECORD_LOST;
	}
	/* Pairs with the kernel's load in perf_output_begin(). */
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
	return whole;
}

/* Leaves htmtap's signals, its process group and its files, the device among them. */
static void guard_detach(int socket)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	dup2(socket, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
}

/*
 * pidof and killall also go by a process's program file, so the guard runs from a copy in memory.
 * This returns where the system forbids that.
 */
static void guard_exec(char **argv)
{
	int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	int copy = memfd_create(GUARD_NAME, MFD_CLOEXEC);

	if (sendfile(copy, self, NULL, INT32_MAX) > 0)
		fexecve(copy, argv, environ);
}

/* Sends an errno, or 0 once it is ready. False if it may have missed a process. */
static bool guard_run(struct affinity *affinity, int cpu)
{
	struct forks forks;
	int error = forks_open(&forks, cpu) ? 0 : errno, quiet_passes = 0;
	struct pollfd waits[] = { { STDIN_FILENO, POLLIN }, { forks.fd, POLLIN } };
	bool whole = true;

	if (write(STDIN_FILENO, &error, sizeof(error)) < 0 || error)
		return true;
	while (!waits[0].revents) {
		poll(waits, G_N_ELEMENTS(waits), -1);
		whole &= forks_drain(&forks, affinity);
	}
	for (int pass = 0; pass < MOST_PASSES && quiet_passes < 2; pass++) {
		if (pass)
			g_usleep(FORK_US);
		whole &= forks_drain(&forks, affinity);
		quiet_passes = affinity_restore(affinity) ? 0 : quiet_passes + 1;
	}
	return whole;
}

int pin_guard_main(char **argv)
{
	int cpu = (int)g_ascii_strtoll(argv[2], NULL, 10);
	struct affinity *affinity = affinity_save((pid_t)g_ascii_strtoll(argv[1], NULL, 10), cpu);
	bool whole;

	prctl(PR_SET_NAME, GUARD_NAME);
	whole = guard_run(affinity, cpu);
	affinity_free(affinity);
	return write(STDIN_FILENO, &whole, sizeof(whole)) < 0;
}

/* Returns an errno. */
static int pin_start_guard(struct pin *pin, pid_t pid, int cpu)
{
	g_autofree char *pid_text = g_strdup_printf("%d", pid);
	g_autofree char *cpu_text = g_strdup_printf("%d", cpu);
	char *argv[] = { GUARD_NAME, pid_text, cpu_text, NULL };
	int ends[2], error = ECHILD;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return errno;
	pin->socket = ends[0];
	pin->guard = fork();
	if (!pin->guard) {
		guard_detach(ends[1]);
		guard_exec(argv);
		_exit(pin_guard_main(argv));
	}
	if (pin->guard < 0)
		error = errno;
	close(ends[1]);
	return TEMP_FAILURE_RETRY(read(pin->socket, &error, sizeof(error))) < 0 ? errno : error;
}

struct pin *pin_new(pid_t pid, int cpu, const char *name)
{
	struct pin *pin = g_new(struct pin, 1);
	int error;

	*pin = (struct pin){ affinity_save(pid, cpu), .socket = -1 };
	error = pin_start_guard(pin, pid, cpu);
	if (error)
		complain(
			"%s: cannot follow its forks with perf_event_open (%s), so it could not be given its CPUs back; move it with taskset, and give -t without -C",
			name, g_strerror(error));
	else if (affinity_pin(pin->affinity))
		return pin;
	else
		complain("%s: cannot move it to CPU %d (%s); is that CPU in its cpuset?", name, cpu,
			 g_strerror(errno));
	pin_free(pin);
	return NULL;
}

pid_t pin_guard(const struct pin *pin)
{
	return pin->guard;
}

/* The guard's last word says whether it missed nothing. Its exit status may have been reaped. */
static bool pin_end_guard(struct pin *pin)
{
	bool whole = false;

	shutdown(pin->socket, SHUT_WR);
	if (TEMP_FAILURE_RETRY(read(pin->socket, &whole, sizeof(whole))) <= 0)
		whole = false;
	TEMP_FAILURE_RETRY(waitpid(pin->guard, NULL, 0));
	return whole;
}

void pin_free(struct pin *pin)
{
	if (pin->guard > 0 && !pin_end_guard(pin)) {
		affinity_restore(pin->affinity);
		note("warning: " GUARD_NAME
		     " was killed, or missed forks, so children of the process may still be on one CPU; see 'taskset -p PID'");
	}
	close(pin->socket);
	affinity_free(pin->affinity);
	g_free(pin);
}
