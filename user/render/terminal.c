// SPDX-License-Identifier: GPL-2.0-or-later
#include "render/terminal.h"

#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <termios.h>
#include <unistd.h>

#define ENTER "\033[?1049h\033[?25l"
#define LEAVE "\033[?25h\033[?1049l"

static const int signals[] = {
	SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGABRT, SIGSEGV,
	SIGBUS, SIGFPE, SIGILL,	 SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM,
};

/* This is global because signal handlers need it. */
static struct {
	atomic_bool entered;
	int keys; /* /dev/tty, since standard input may be the trace; or -1 */
	struct termios modes;
	int held; /* what went to standard error meanwhile, or -1 */
	int real_stderr;
	struct sigaction actions[G_N_ELEMENTS(signals)];
} terminal;

/* Errors are ignored, since there is nowhere left to report them. */
static bool put(int fd, const char *text, size_t size)
{
	return write(fd, text, size) >= 0;
}

static void terminal_hold_messages(void)
{
	terminal.held = isatty(STDERR_FILENO) ? memfd_create("messages", MFD_CLOEXEC) : -1;
	if (terminal.held < 0)
		return;
	terminal.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(terminal.held, STDERR_FILENO);
}

static void terminal_release_messages(void)
{
	char text[512];
	ssize_t size;

	if (terminal.held < 0)
		return;
	dup2(terminal.real_stderr, STDERR_FILENO);
	close(terminal.real_stderr);
	lseek(terminal.held, 0, SEEK_SET);
	while ((size = read(terminal.held, text, sizeof(text))) > 0)
		put(STDERR_FILENO, text, size);
	close(terminal.held);
}

static void terminal_take_keys(void)
{
	struct termios modes;

	terminal.keys = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (terminal.keys < 0)
		return;
	tcgetattr(terminal.keys, &terminal.modes);
	modes = terminal.modes;
	modes.c_lflag &= ~(ICANON | ECHO);
	tcsetattr(terminal.keys, TCSANOW, &modes);
}

/* All that it calls is safe in a signal handler. */
void terminal_leave(void)
{
	if (!atomic_exchange(&terminal.entered, false))
		return;
	put(STDOUT_FILENO, LEAVE, sizeof(LEAVE) - 1);
	if (terminal.keys >= 0) {
		tcsetattr(terminal.keys, TCSANOW, &terminal.modes);
		close(terminal.keys);
	}
	terminal_release_messages();
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaction(signals[i], &terminal.actions[i], NULL);
}

/* Once this returns, the signal does what it would have done without the screen. */
static void terminal_on_signal(int number)
{
	terminal_leave();
	raise(number);
}

void terminal_enter(void)
{
	struct sigaction action = { .sa_handler = terminal_on_signal };
	static bool registered;
	sigset_t before;

	if (terminal.entered)
		return;
	if (!registered)
		registered = !atexit(terminal_leave);

	/* All but SIGTTOU, which keeps a background job from taking the terminal */
	sigfillset(&action.sa_mask);
	sigdelset(&action.sa_mask, SIGTTOU);
	pthread_sigmask(SIG_BLOCK, &action.sa_mask, &before);
	terminal_take_keys();
	terminal_hold_messages();
	put(STDOUT_FILENO, ENTER, sizeof(ENTER) - 1);
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		sigaction(signals[i], &action, &terminal.actions[i]);
	terminal.entered = true;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

bool terminal_entered(void)
{
	return terminal.entered;
}

char terminal_key(void)
{
	char key;

	if (!terminal.entered || read(terminal.keys, &key, 1) != 1)
		return 0;
	return key;
}
