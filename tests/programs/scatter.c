// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A service with a table of 512 MiB. It answers the first reader of the FIFO "answer" with the sum
 * of 50,000 random words, and then stays until it is killed.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WORD_BITS 26
#define TABLE_BYTES (sizeof(long) << WORD_BITS)
#define READS 50000

static __attribute__((noipa)) long look_up(const long *table)
{
	uint64_t state = 1;
	long sum = 0;

	for (int i = 0; i < READS; i++) {
		state = state * 6364136223846793005 + 1;
		sum += table[state >> (64 - WORD_BITS)];
	}
	return sum;
}

int main(void)
{
	long *table =
		mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int client;

	if (table == MAP_FAILED || mkfifo("answer", 0600))
		err(1, "cannot start");
	madvise(table, TABLE_BYTES, MADV_NOHUGEPAGE);
	/* NUMA balancing leaves such a task alone. Its scan of small pages would fill the trace. */
	syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
	for (size_t i = 0; i < TABLE_BYTES / sizeof(*table); i += 4096 / sizeof(*table))
		table[i] = 1;
	dprintf(STDOUT_FILENO, "ready\n");
	client = open("answer", O_WRONLY);
	dprintf(client, "%ld\n", look_up(table));
	close(client);
	return pause();
}
