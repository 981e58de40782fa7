// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * `stores COUNT` stores to the first COUNT thousand cells in order, a thousand in each call of
 * fill(). It prints the address of the cells on standard error.
 *
 * A second argument says who does so, each task on cells of its own:
 *
 *	nap	the process, which sleeps halfway for longer than any window of --freeze
 *	family	the process, a thread, a child of fork(), and one of vfork() that loads this program
 *	serve	once SIGUSR1 has come: the process, a thread that has slept, and a new one
 *	forever	two threads, again and again. Each SIGUSR1 is answered on standard error.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BATCH 1000
#define MAX_BATCHES 1000
#define NAP_US 1100000
#define APART __attribute__((noipa))

static volatile char cells[3][MAX_BATCHES * BATCH];
static long batches;
static bool naps;
static sem_t woken;

APART static void fill(volatile char *batch)
{
	for (int i = 0; i < BATCH; i++)
		batch[i] = 1;
}

APART static void work(long part)
{
	for (long i = 0; i < batches; i++) {
		fill(&cells[part][i * BATCH]);
		if (naps && i == batches / 2)
			usleep(NAP_US);
	}
}

/* Where a trace lacks the kernel, a store that faults is in it twice. So none in work() may. */
static void *worker(void *part)
{
	memset((void *)cells[(long)part], 0, batches * BATCH);
	work((long)part);
	return NULL;
}

static int family(char *name, char *count)
{
	int status, failed = 0;
	pthread_t thread;
	pid_t child;

	if (!fork()) {
		worker((void *)2);
		return 0;
	}
	if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){ name, count, NULL },
			environ) ||
	    pthread_create(&thread, NULL, worker, (void *)1))
		return 1;
	worker(NULL);
	while (wait(&status) > 0)
		failed |= status;
	return pthread_join(thread, NULL) || failed;
}

static void *sleep_then_work(void *part)
{
	while (sem_wait(&woken))
		continue;
	return worker(part);
}

static void on_wake(int number)
{
	sem_post(&woken);
	sem_post(&woken);
}

static int serve(void)
{
	pthread_t old, new;

	sem_init(&woken, 0, 0);
	signal(SIGUSR1, on_wake);
	if (pthread_create(&old, NULL, sleep_then_work, (void *)1))
		return 1;
	dprintf(STDERR_FILENO, "ready\n");
	sleep_then_work(NULL);
	return pthread_create(&new, NULL, worker, (void *)2) || pthread_join(old, NULL) ||
	       pthread_join(new, NULL);
}

static void on_question(int number)
{
	if (write(STDERR_FILENO, "answer\n", strlen("answer\n")) < 0)
		_exit(1);
}

static void *work_forever(void *part)
{
	for (;;)
		worker(part);
	return NULL;
}

static int forever(void)
{
	pthread_t thread;

	signal(SIGUSR1, on_question);
	if (pthread_create(&thread, NULL, work_forever, (void *)1))
		return 1;
	dprintf(STDERR_FILENO, "ready\n");
	return !work_forever(NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";

	batches = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (batches < 1 || batches > MAX_BATCHES)
		return 2;
	dprintf(STDERR_FILENO, "cells %p\n", (void *)cells);
	naps = !strcmp(mode, "nap");
	if (!strcmp(mode, "family"))
		return family(argv[0], argv[1]);
	if (!strcmp(mode, "serve"))
		return serve();
	if (!strcmp(mode, "forever"))
		return forever();
	worker(NULL);
	return 0;
}
