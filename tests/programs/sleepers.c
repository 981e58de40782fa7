// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Threads that sleep. The exit status is 1 if a system call went wrong.
 *
 *	crowd N	N threads meet at a barrier, each in one call of meet().
 *	idle N	N threads sleep for ever, and one wakes now and then.
 *	calls	Threads sleep in the calls that a stop would break. SIGUSR1 completes these.
 *	ignore	A child sends signals that are ignored, while epoll_wait() and a write() sleep.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define MAX_THREADS 2000
#define STACK_BYTES (128 << 10)
#define HOUR 3600
#define PIPED_BYTES (96 << 10)
#define POLL_MS 100

static pthread_t threads[MAX_THREADS];
static int thread_count;
static pthread_barrier_t barrier;
static atomic_bool failed, finishing;
static atomic_int met;
static int event, semaphore, timed[2], streamed[2], piped[2];
static char bytes[PIPED_BYTES];

static void *expect(const char *call, long result, long wanted)
{
	if (result != wanted) {
		dprintf(STDERR_FILENO, "%s returned %ld, and not %ld: %s\n", call, result, wanted,
			result < 0 ? strerror(errno) : "no error");
		failed = true;
	}
	return NULL;
}

static void start(void *(*function)(void *), long count)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	while (count--)
		if (pthread_create(&threads[thread_count++], &attributes, function, NULL))
			exit(2);
}

static int join_all(void)
{
	while (thread_count)
		pthread_join(threads[--thread_count], NULL);
	return failed;
}

APART static void meet(void)
{
	pthread_barrier_wait(&barrier);
	met++;
}

static void *in_crowd(void *unused)
{
	meet();
	return NULL;
}

static void *in_pause(void *unused)
{
	pthread_barrier_wait(&barrier);
	return expect("pause", pause(), 0);
}

static void *in_epoll(void *unused)
{
	struct epoll_event wanted = { EPOLLIN };
	int epoll = epoll_create1(0);

	epoll_ctl(epoll, EPOLL_CTL_ADD, event, &wanted);
	return expect("epoll_wait", epoll_wait(epoll, &wanted, 1, -1), 1);
}

APART static void poll_briefly(int epoll)
{
	struct epoll_event none;

	expect("epoll_wait with a timeout", epoll_wait(epoll, &none, 1, POLL_MS), 0);
}

/* This one wakes inside windows, and between them. */
static void *in_short_epolls(void *unused)
{
	int epoll = epoll_create1(0), count = 0;

	for (; !finishing; count++)
		poll_briefly(epoll);
	dprintf(STDERR_FILENO, "polls %d\n", count);
	return NULL;
}

static void *in_sigtimedwait(void *unused)
{
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR2);
	return expect("sigtimedwait", sigtimedwait(&wanted, NULL, &(struct timespec){ HOUR }),
		      SIGUSR2);
}

static void *in_semop(void *unused)
{
	return expect("semop", semop(semaphore, &(struct sembuf){ .sem_op = -1 }, 1), 0);
}

static void *in_timed_recv(void *unused)
{
	struct timeval timeout = { HOUR };
	char byte;

	setsockopt(timed[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	return expect("recv with a timeout", recv(timed[0], &byte, 1, 0), 1);
}

/* The first byte is there from the start. */
static void *in_half_done_recv(void *unused)
{
	char two[2];

	return expect("recv of all", recv(streamed[0], two, sizeof(two), MSG_WAITALL), sizeof(two));
}

static void *in_half_done_write(void *unused)
{
	expect("write", write(piped[1], bytes, sizeof(bytes)), sizeof(bytes));
	close(piped[1]);
	return NULL;
}

static void on_finish(int number)
{
	finishing = true;
}

static void await_finish(void)
{
	dprintf(STDERR_FILENO, "ready\n");
	while (!finishing)
		usleep(POLL_MS * 1000);
}

static void mask(int how, int number)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, number);
	pthread_sigmask(how, &one, NULL);
}

static int calls(void)
{
	static void *(*const sleepers[])(void *) = {
		in_epoll,      in_short_epolls,	  in_sigtimedwait,    in_semop,
		in_timed_recv, in_half_done_recv, in_half_done_write,
	};
	static char sink[1 << 16];

	event = eventfd(0, 0);
	semaphore = semget(IPC_PRIVATE, 1, 0600);
	if (event < 0 || semaphore < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, timed) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, streamed) || pipe(piped) ||
	    fcntl(piped[1], F_SETPIPE_SZ, 1) < 0 || write(streamed[1], "a", 1) != 1)
		return 2;
	signal(SIGUSR1, on_finish);
	mask(SIG_BLOCK, SIGUSR1);
	mask(SIG_BLOCK, SIGUSR2);
	for (size_t i = 0; i < sizeof(sleepers) / sizeof(*sleepers); i++)
		start(sleepers[i], 1);
	mask(SIG_UNBLOCK, SIGUSR1);
	await_finish();

	eventfd_write(event, 1);
	kill(getpid(), SIGUSR2);
	semop(semaphore, &(struct sembuf){ .sem_op = 1 }, 1);
	send(timed[1], "b", 1, 0);
	send(streamed[1], "b", 1, 0);
	while (read(piped[0], sink, sizeof(sink)) > 0)
		continue;
	join_all();
	semctl(semaphore, 0, IPC_RMID);
	return failed;
}

/* The signals cannot come too early: only in the call under test does the parent sleep. */
static void disturb(pid_t parent, int number)
{
	char path[64], line[256] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", parent);
	while (!strstr(line, ") S ")) {
		FILE *file = fopen(path, "r");

		if (!file || !fgets(line, sizeof(line), file))
			_exit(2);
		fclose(file);
		usleep(POLL_MS * 1000);
	}
	kill(parent, number);
}

static void disturb_twice(void)
{
	disturb(getppid(), SIGHUP);
	disturb(getppid(), SIGCHLD);
	disturb(getppid(), 0);
}

static int ignore(void)
{
	event = eventfd(0, 0);
	if (pipe(piped) || fcntl(piped[1], F_SETPIPE_SZ, 1) < 0)
		return 2;
	signal(SIGHUP, SIG_IGN);
	if (!fork()) {
		close(piped[1]);
		disturb_twice();
		eventfd_write(event, 1);
		/* The write has begun once the pipe has data. */
		poll(&(struct pollfd){ piped[0], POLLIN }, 1, -1);
		disturb_twice();
		while (read(piped[0], bytes, sizeof(bytes)) > 0)
			continue;
		_exit(0);
	}
	in_epoll(NULL);
	in_half_done_write(NULL);
	if (!failed)
		dprintf(STDERR_FILENO, "undisturbed\n");
	return failed;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

	if (!strcmp(mode, "calls"))
		return calls();
	if (!strcmp(mode, "ignore"))
		return ignore();
	if (count < 1 || count > MAX_THREADS)
		return 2;
	if (!strcmp(mode, "crowd")) {
		pthread_barrier_init(&barrier, NULL, count);
		start(in_crowd, count);
		return join_all() || met != count;
	}
	pthread_barrier_init(&barrier, NULL, count + 1);
	start(in_pause, count);
	pthread_barrier_wait(&barrier);
	await_finish();
	return 0;
}
