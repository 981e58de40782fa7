// SPDX-License-Identifier: GPL-2.0-or-later
/* Faults in poke(), with the kind of SIGSEGV handler that its argument names. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))
#define LONG_ROUNDS 10000000

static long *guarded;
static volatile long *volatile nowhere;
static sigjmp_buf recovery;
static volatile sig_atomic_t goes;

static OWN_FRAME void poke(void)
{
	*(volatile long *)guarded = 1;
}

static OWN_FRAME long peek(void)
{
	return *nowhere;
}

static void on_raise(int number)
{
	signal(number, SIG_DFL);
	raise(number);
}

static void on_kill(int number)
{
	signal(number, SIG_DFL);
	kill(getpid(), number);
	pause();
}

static void on_exit_(int number)
{
	_exit(1);
}

static void on_return(int number)
{
	signal(number, SIG_DFL);
}

static void on_fault(int number)
{
	_exit((int)peek());
}

/* As a garbage collector's write barrier */
static void on_barrier(int number)
{
	mprotect(guarded, sizeof(*guarded), PROT_WRITE);
	signal(number, SIG_DFL);
}

static void on_jump(int number)
{
	signal(number, SIG_DFL);
	siglongjmp(recovery, 1);
}

/* As redis, which tests all its memory */
static void on_long(int number)
{
	for (volatile long i = 0; i < LONG_ROUNDS; i++)
		continue;
	on_raise(number);
}

static void on_go(int number)
{
	goes++;
}

/* It spins up to the first SIGUSR1, and main() then sleeps up to the second. */
static void on_patient(int number)
{
	signal(SIGUSR1, on_go);
	while (!goes)
		continue;
	on_jump(number);
}

static void *poke_in_thread(void *unused)
{
	poke();
	return guarded;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*handler)(int number);
	} kinds[] = {
		{ "raise", on_raise },	 { "kill", on_kill },	{ "exit", on_exit_ },
		{ "return", on_return }, { "fault", on_fault }, { "barrier", on_barrier },
		{ "jump", on_jump },	 { "long", on_long },	{ "patient", on_patient },
	};
	pthread_t thread;

	if (argc != 2)
		return 2;
	guarded = mmap(NULL, sizeof(*guarded), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(argv[1], kinds[i].name))
			signal(SIGSEGV, kinds[i].handler);
	if (!strcmp(argv[1], "kill") && !pthread_create(&thread, NULL, poke_in_thread, NULL))
		pthread_join(thread, NULL);
	if (!strcmp(argv[1], "abort") && signal(SIGABRT, on_exit_) != SIG_ERR)
		abort();
	if (!sigsetjmp(recovery, 1))
		poke();
	while (goes == 1)
		usleep(100000);
	return (int)peek() + 1;
}
