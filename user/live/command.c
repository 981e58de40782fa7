// SPDX-License-Identifier: GPL-2.0-or-later
#include "live/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/interrupt.h"
#include "base/message.h"

/* In the child. It waits for a byte from its tracer. Returns the errno of what failed. */
static int command_exec(const struct live_options *options, const int traced[2])
{
	sigset_t none;
	char byte;

	close(traced[1]);
	if (options->plan.kills_command)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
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
	else if (ptrace(PTRACE_SEIZE, command->pid, 0, PTRACE_O_TRACEEXEC) ||
		 write(traced[1], "", 1) != 1)
		error = g_strdup_printf(
			"%s: cannot hold it with ptrace; is htmtap itself under a debugger, or kernel.yama.ptrace_scope 3?",
			name);
	close(traced[0]);
	close(traced[1]);
	return error;
}

/* Passes a signal on. After a stop signal, the process stays stopped. */
static void command_resume(pid_t pid, int status)
{
	int event = status >> 16;
	long number = WSTOPSIG(status);

	if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
		ptrace(PTRACE_LISTEN, pid, 0, 0);
	else
		ptrace(PTRACE_CONT, pid, 0, event ? 0 : number);
}

static char *command_await_exec(struct command *command)
{
	int status = 0;

	while (waitpid(command->pid, &status, 0) > 0 && WIFSTOPPED(status)) {
		if (status >> 16 == PTRACE_EVENT_EXEC) {
			command->entry = stopped_at(command->pid);
			return NULL;
		}
		command_resume(command->pid, status);
	}
	return g_strdup_printf("%s: cannot run it: %s", command->options->command[0],
			       WIFEXITED(status) ? strerror(WEXITSTATUS(status))
						 : strsignal(WTERMSIG(status)));
}

static void *command_thread(void *data)
{
	struct command *command = data;

	command->error = command_fork(command) ?: command_await_exec(command);
	latch_set(&command->spawned);
	if (!command->error) {
		latch_wait(&command->go, FOREVER);
		ptrace(PTRACE_DETACH, command->pid, 0, 0);
		waitpid(command->pid, &command->wait_status, 0);
	}
	latch_set(&command->ended);
	return NULL;
}

static void command_destroy(struct command *command)
{
	g_thread_join(command->thread);
	g_clear_pointer(&command->pin, pin_free);
	latch_destroy(&command->go);
	latch_destroy(&command->ended);
	latch_destroy(&command->spawned);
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
		command_finish(command, false);
		return -1;
	}
	descendants_spare(&command->descendants, pin_guard(command->pin));
	return 0;
}

int command_start(struct command *command, const struct live_options *options,
		  const struct cpus *cpus)
{
	*command = (struct command){ .options = options };
	if (latches_init(&command->go, &command->ended, &command->spawned, NULL))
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

int command_finish(struct command *command, bool exiting)
{
	unsigned int left = 0;

	/* One that was never let go has no children, and must not start to run now. */
	if (!latch_wait(&command->go, 0))
		kill(command->pid, SIGTERM);
	latch_set(&command->go);
	/* Ctrl-C reaches COMMAND too, which then may have ended without its children. */
	if (!exiting || interrupted())
		left = descendants_terminate(&command->descendants);
	if (left)
		note("warning: %u processes of %s have not ended, even after SIGKILL", left,
		     command->options->command[0]);
	command_destroy(command);
	return command->wait_status;
}
