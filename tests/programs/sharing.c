// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two threads on CPUs 0 and 1, each with a counter of its own. Both counters lie in one cache line,
 * unless the argument is "padded".
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#define CACHE_LINE 128
#define HITS 60000
#define MISSES 20000

struct counters {
	long hits;
	long misses;
};

struct padded_counters {
	_Alignas(CACHE_LINE) long hits;
	_Alignas(CACHE_LINE) long misses;
};

static _Alignas(CACHE_LINE) volatile struct counters counters;
static volatile struct padded_counters padded_counters;

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		perror("sharing: sched_setaffinity");
}

static void *count_hits(void *counter)
{
	pin(0);
	for (long i = 0; i < HITS; i++)
		++*(volatile long *)counter;
	return NULL;
}

static void *count_misses(void *counter)
{
	pin(1);
	for (long i = 0; i < MISSES; i++)
		++*(volatile long *)counter;
	return NULL;
}

int main(int argc, char **argv)
{
	int padded = argc > 1 && !strcmp(argv[1], "padded");
	volatile long *hits = padded ? &padded_counters.hits : &counters.hits;
	volatile long *misses = padded ? &padded_counters.misses : &counters.misses;
	pthread_t threads[2];

	if (pthread_create(&threads[0], NULL, count_hits, (void *)hits) ||
	    pthread_create(&threads[1], NULL, count_misses, (void *)misses))
		return 1;
	return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}
