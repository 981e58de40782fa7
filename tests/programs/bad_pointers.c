// SPDX-License-Identifier: GPL-2.0-or-later
/* Crashes on a pointer that has come a long way: in a process for each way that is named. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noipa))
#define BAD_ADDRESS 0x1230

struct session {
	long id;
	long spare;
	long *counter;
	char name[24];
};

struct task {
	struct session *session;
	long *counter;
	long spare[6];
};

static long counters[4];
static struct session *sessions[4];
static struct task queued;
static long *volatile shared;
static const char *volatile message = "session two has expired, so it is closed";

CALLED static void session_open(int id)
{
	sessions[id] = malloc(sizeof(struct session));
	sessions[id]->counter = &counters[id];
}

CALLED static void session_expire(int id)
{
	free(sessions[id]);
}

CALLED static char *log_text(const char *text)
{
	return memcpy(malloc(sizeof(struct session)), text, strlen(text) + 1);
}

CALLED static void task_prepare(struct task *task, int id)
{
	task->session = sessions[id];
	task->counter = task->session->counter;
}

CALLED static void task_queue(const struct task *task, size_t size)
{
	memcpy(&queued, task, size);
}

CALLED static void task_run(void)
{
	++*queued.counter;
}

static void by_reused_block(void)
{
	for (int id = 0; id < 4; id++)
		session_open(id);
	for (int round = 0; round < 12; round++) {
		struct task task = {};

		if (round == 8) {
			session_expire(2);
			log_text(message);
		}
		task_prepare(&task, round % 4);
		task_queue(&task, sizeof(task));
		task_run();
	}
}

CALLED static void pad(volatile char *text, int length)
{
	for (int i = 0; i < length; i++)
		text[i] = '@';
}

CALLED static int format(int length)
{
	char text[16];

	pad(text, length);
	return text[0];
}

static void by_overrun(void)
{
	for (int i = 0; i < 4; i++)
		format(i == 2 ? 64 : 8);
}

CALLED static long *invent(void)
{
	return (long *)BAD_ADDRESS;
}

CALLED static void publish(void)
{
	shared = invent();
}

CALLED static void consume(void)
{
	++*shared;
}

CALLED static void send_pointer(int fd)
{
	long *pointer = invent();

	if (write(fd, &pointer, sizeof(pointer)) != sizeof(pointer))
		exit(1);
}

CALLED static void receive_pointer(int fd)
{
	long *pointer;

	if (read(fd, &pointer, sizeof(pointer)) != sizeof(pointer))
		exit(1);
	shared = pointer;
}

static void by_pipe(void)
{
	int ends[2];

	if (pipe(ends))
		exit(1);
	if (!fork()) {
		send_pointer(ends[1]);
		_exit(0);
	}
	wait(NULL);
	receive_pointer(ends[0]);
	consume();
}

static void *publisher(void *unused)
{
	publish();
	return NULL;
}

static void by_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, publisher, NULL);
	pthread_join(thread, NULL);
	consume();
}

static void by_fork(void)
{
	publish();
	if (!fork())
		consume();
	wait(NULL);
}

static void on_signal(int number)
{
	counters[0]++;
}

/* The pointer is in a register while the thread takes a signal and sleeps. */
static void by_register(void)
{
	long *pointer = invent();

	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	usleep(1000);
	++*pointer;
}

CALLED static long far_index(void)
{
	return 1L << 44;
}

CALLED static void bump(long *table, long index)
{
	table[index]++;
}

static void by_index(void)
{
	shared = counters;
	++*shared;
	bump(shared, far_index());
}

static const struct {
	const char *name;
	void (*run)(void);
} ways[] = {
	{ "reuse", by_reused_block }, { "overrun", by_overrun }, { "pipe", by_pipe },
	{ "thread", by_thread },      { "fork", by_fork },	 { "register", by_register },
	{ "index", by_index },
};

static void run(const char *name)
{
	prctl(PR_SET_NAME, name);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(name, ways[i].name))
			ways[i].run();
	exit(0);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (argc == 2 || !fork())
			run(argv[i]);
		wait(NULL);
	}
	return 0;
}
