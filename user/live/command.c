// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/interrupt.h"
#include "base/message.h"
#include "live/tracee.h"

static long command_trace_options(const struct live_options *options)
{
	return PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
	       (live_command_outlives_us(options) ? 0 : PTRACE_O_EXITKILL);
}

/* In the child. It waits for a byte from its tracer. Returns the errno of what failed. */
static int command_exec(const struct live_options *options, const int traced[2])
{
	sigset_t none;
	char byte;

	close(traced[1]);
	if (read(traced[0], &byte, 1) != 1)
		return ECANCELED;
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_DFL);
	if (!options->stdout_is_free)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(options->command[0], options->command);
	return errno;
}

/* The last word of this file is where a stopped process will go on. */
static uint64_t stopped_at(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/syscall", pid), *text = NULL;
	const char *last = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ' ') : NULL;

	return last ? g_ascii_strtoull(last, NULL, 16) : 0;
}

/* Only a tracer that attaches with PTRACE_SEIZE can leave job control working. */
static char *command_fork(struct command *command)
{
	const char *name = command->options->command[0];
	char *error = NULL;
	int traced[2];

	if (pipe2(traced, O_CLOEXEC))
		return g_strdup_printf("%s: cannot run it: %s", name, strerror(errno));
	command->pid = fork();
	if (!command->pid)
		_exit(command_exec(command->options, traced));
	if (command->pid < 0)
		error = g_strdup_printf("%s: cannot run it: %s", name, strerror(errno));
	else if (ptrace(PTRACE_SEIZE, command->pid, 0, command_trace_options(command->options)) ||
		 write(traced[1], "", 1) != 1)
		error = g_strdup_printf(
			"%s: cannot hold it with ptrace; is htmtap itself under a debugger, or kernel.yama.ptrace_scope 3?",
			name);
	close(traced[0]);
	close(traced[1]);
	return error;
}

static char *command_await_exec(struct command *command)
{
	int status = 0;

	while (waitpid(command->pid, &status, 0) > 0 && WIFSTOPPED(status)) {
		if (status >> 16 == PTRACE_EVENT_EXEC) {
			command->entry = stopped_at(command->pid);
			return NULL;
		}
		tracee_resume(command->pid, status);
	}
	return g_strdup_printf("%s: cannot run it: %s", command->options->command[0],
			       WIFEXITED(status) ? strerror(WEXITSTATUS(status))
						 : strsignal(WTERMSIG(status)));
}

/* Keeps @threads, those still running, up to date, and holds the last one at its exit. */
static void command_stopped(struct command *command, GHashTable *threads, pid_t tid, int status)
{
	unsigned long new_tid = 0;

	switch (status >> 16) {
	case PTRACE_EVENT_CLONE:
		ptrace(PTRACE_GETEVENTMSG, tid, 0, &new_tid);
		g_hash_table_add(threads, GINT_TO_POINTER(new_tid));
		break;
	case PTRACE_EVENT_EXEC:
		g_hash_table_remove_all(threads);
		g_hash_table_add(threads, GINT_TO_POINTER(tid));
		break;
	case PTRACE_EVENT_EXIT:
		g_hash_table_remove(threads, GINT_TO_POINTER(tid));
		if (!g_hash_table_size(threads)) {
			latch_set(&command->ending);
			latch_wait(&command->may_exit, FOREVER);
		}
		break;
	}
	tracee_resume(tid, status);
}

static void command_follow(struct command *command)
{
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	int status = 0;
	pid_t tid;

	g_hash_table_add(threads, GINT_TO_POINTER(command->pid));
	latch_wait(&command->go, FOREVER);
	ptrace(PTRACE_CONT, command->pid, 0, 0);
	while ((tid = waitpid(-1, &status, __WALL | __WNOTHREAD)) > 0) {
		if (WIFSTOPPED(status))
			command_stopped(command, threads, tid, status);
		else if (tid == command->pid)
			break;
		else
			g_hash_table_remove(threads, GINT_TO_POINTER(tid));
	}
	command->wait_status = status;
}

static void *command_thread(void *data)
{
	struct command *command = data;

	command->error = command_fork(command) ?: command_await_exec(command);
	latch_set(&command->spawned);
	if (!command->error)
		command_follow(command);
	latch_set(&command->ending);
	return NULL;
}

static void command_destroy(struct command *command)
{
	g_thread_join(command->thread);
	g_clear_pointer(&command->pin, pin_free);
	latch_destroy(&command->go);
	latch_destroy(&command->ending);
	latch_destroy(&command->spawned);
	latch_destroy(&command->may_exit);
	descendants_destroy(&command->descendants);
	g_free(command->error);
}

/* It has inherited our CPUs, which lack that of -C, so it first gets those to end with. */
static int command_pin(struct command *command, const struct cpus *cpus)
{
	const struct live_options *options = command->options;

	if (cpus)
		sched_setaffinity(command->pid, sizeof(*cpus), cpus->sets);
	command->pin = pin_new(command->pid, options->cpu, options->command[0]);
	if (!command->pin) {
		command_finish(command);
		return -1;
	}
	descendants_spare(&command->descendants, pin_guard(command->pin));
	return 0;
}

int command_start(struct command *command, const struct live_options *options,
		  const struct cpus *cpus)
{
	*command = (struct command){ .options = options };
	if (latches_init(&command->go, &command->ending, &command->spawned, &command->may_exit,
			 NULL))
		return -1;
	descendants_init(&command->descendants);
	command->thread = quiet_thread_new("command", command_thread, command);
	while (!latch_wait(&command->spawned, FOREVER))
		continue;
	if (!command->error)
		return options->cpu == NO_CPU ? 0 : command_pin(command, cpus);
	complain("%s", command->error);
	command_destroy(command);
	return -1;
}

int command_finish(struct command *command)
{
	bool running = !latch_wait(&command->ending, 0);
	unsigned int left = 0;

	latch_set(&command->may_exit);
	/* One that was never let go has no children, and must not start to run now. */
	if (!latch_wait(&command->go, 0))
		kill(command->pid, SIGTERM);
	latch_set(&command->go);
	/* Ctrl-C reaches COMMAND too, which then may have ended without its children. */
	if (running || interrupted())
		left = descendants_terminate(&command->descendants);
	if (left)
		note("warning: %u processes of %s have not ended, even after SIGKILL", left,
		     command->options->command[0]);
	command_destroy(command);
	return command->wait_status;
}
