// SPDX-License-Identifier: GPL-2.0-or-later
/* writers threads|fork: first() and then second() write a variable, on two CPUs or processes. */
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((__noipa__))

static volatile long value;

static void move_to(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

KEEP static void first(void)
{
	value = 1;
}

KEEP static void second(void)
{
	value = 2;
}

/* Its sleep begins and ends with a context mark, and the first writer has slept since it wrote. */
static void *write_later(void *first_done)
{
	move_to(0);
	pthread_barrier_wait(first_done);
	usleep(1000);
	second();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_barrier_t first_done;
	pthread_t thread;

	if (argc > 1 && !strcmp(argv[1], "fork")) {
		first();
		if (!fork())
			second();
		wait(NULL);
		return 0;
	}
	pthread_barrier_init(&first_done, NULL, 2);
	pthread_create(&thread, NULL, write_later, &first_done);
	move_to(1);
	first();
	usleep(1000);
	pthread_barrier_wait(&first_done);
	return pthread_join(thread, NULL);
}
