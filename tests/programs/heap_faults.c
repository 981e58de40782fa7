// SPDX-License-Identifier: GPL-2.0-or-later
/* Misuses the heap: in a process for each fault that is named. "none" does what is allowed. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLED __attribute__((noipa))
#define POOL_SLOTS 4

static void *volatile kept;
static long pool[POOL_SLOTS][8];
static char pool_used[POOL_SLOTS];

CALLED static long *make(void)
{
	long *block = malloc(5 * sizeof(*block));

	for (int i = 0; i < 5; i++)
		block[i] = i;
	return block;
}

CALLED static char *make_sized(size_t size)
{
	char *block = malloc(size);

	block[0] = 0;
	return block;
}

CALLED static void drop(void *block)
{
	free(block);
	kept = NULL;
}

CALLED static void drop_again(void *block)
{
	free(block);
	kept = NULL;
}

CALLED static long peek(const long *block)
{
	return block[3];
}

CALLED static void poke(long *block)
{
	block[4] = 1;
}

CALLED static void fill(volatile char *block, size_t size)
{
	for (size_t i = 0; i < size; i++)
		block[i] = 1;
}

CALLED static long *grow(long *block)
{
	long *larger = realloc(block, 4000);

	larger[400] = 0;
	return larger;
}

CALLED static void *pool_take(void)
{
	for (int i = 0; i < POOL_SLOTS; i++)
		if (!pool_used[i]) {
			pool_used[i] = 1;
			return pool[i];
		}
	return NULL;
}

CALLED static void pool_give(void *slot)
{
	*(long *)slot = 0;
	pool_used[((char *)slot - (char *)pool) / sizeof(*pool)] = 0;
}

static void read_freed(void)
{
	long *block = make();

	drop(block);
	peek(block);
}

static void write_reused(void)
{
	long *block = make();

	drop(block);
	kept = make();
	poke(block);
}

static void read_moved(void)
{
	long *block = make();

	kept = make();
	kept = grow(block);
	peek(block);
}

static void free_twice(void)
{
	long *block = make();

	drop(block);
	drop_again(block);
}

static void write_past(void)
{
	fill(make_sized(20), 21);
}

/* The trace cannot tell a process's id, so it does not have this size. */
static void write_past_unknown_size(void)
{
	size_t size = 20 + getpid() % 2;
	char *block = make_sized(size);

	kept = make_sized(size);
	fill(block, 40);
}

static void read_pooled(void)
{
	long *slot = pool_take();

	poke(slot);
	pool_give(slot);
	peek(slot);
}

static void behave(void)
{
	void *aligned;

	for (size_t size = 1; size < 300; size += 7) {
		char *text = make_sized(size), *copy = make_sized(size);

		fill(text, size - 1);
		text[size - 1] = 0;
		memmove(copy, text, strlen(text) + 1);
		kept = strchr(copy, 2);
		drop(text);
		drop(grow((long *)copy));
	}
	for (int i = 0; i < 10; i++)
		kept = make();
	if (!posix_memalign(&aligned, 64, 100)) {
		fill(aligned, 100);
		drop(aligned);
	}
}

static const struct {
	const char *name;
	void (*run)(void);
} faults[] = {
	{ "freed", read_freed }, { "reused", write_reused }, { "moved", read_moved },
	{ "twice", free_twice }, { "past", write_past },     { "far", write_past_unknown_size },
	{ "pool", read_pooled }, { "none", behave },
};

static void run(const char *name)
{
	prctl(PR_SET_NAME, name);
	for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		if (!strcmp(name, faults[i].name))
			faults[i].run();
	exit(0);
}

int main(int argc, char **argv)
{
	/* The dynamic linker binds malloc() here, and not in the middle of a fault. */
	drop(make());
	for (int i = 1; i < argc; i++) {
		if (argc == 2 || !fork())
			run(argv[i]);
		wait(NULL);
	}
	return 0;
}
