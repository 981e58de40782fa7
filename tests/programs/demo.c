// SPDX-License-Identifier: GPL-2.0-or-later
/* Something of everything to trace: a mark, a global, the heap, libc and the kernel. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include <htmtap/mark.h>

struct counters {
	long misses;
	long hits;
};

/* Volatile, so that every increment reaches memory. */
volatile struct counters counters;

static __attribute__((noinline, used)) void count(volatile long *history, int rounds)
{
	for (int i = 0; i < rounds; i++)
		history[i] = ++counters.hits;
}

int main(void)
{
	const int rounds = 100;
	long *history = malloc(rounds * sizeof(*history));

	if (!history)
		return 1;
	htmtap_mark_str("Hello");
	count(history, rounds);
	close(open("/", O_RDONLY));
	free(history);
	return counters.hits != rounds;
}
