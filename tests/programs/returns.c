// SPDX-License-Identifier: GPL-2.0-or-later
/* returns SCENE: calls whose ends are hard to see. The one slow call has the mark SLOW_ID. */
#include <err.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include <htmtap/mark.h>

#define KEEP __attribute__((__noipa__))
#define CALLS 8
#define SLOW_ID 4
#define SLOW_US 1500000
#define ROUNDS 100000
#define DEPTH 1000

static volatile long total;
static jmp_buf escape;

KEEP static void work(long id)
{
	htmtap_mark(id);
	if (id == SLOW_ID)
		usleep(SLOW_US);
	total++;
}

KEEP static void parse(long id)
{
	if (!id)
		longjmp(escape, 1);
	work(id);
	total++;
}

KEEP static void retry(long id)
{
	parse(id);
	total++;
}

/* The calls after the longjmp() come from a deeper frame, as recursive ones would. */
static void run_longjmp(void)
{
	if (!setjmp(escape))
		parse(0);
	for (long id = 1; id < CALLS; id++)
		retry(id);
}

static ucontext_t scheduler, coroutines[2];

/* Both coroutines are inside it at once. */
KEEP static void yielder(long id)
{
	swapcontext(&coroutines[id % 2], &scheduler);
	total++;
}

static void coroutine(int first)
{
	for (long id = first; id < CALLS; id += 2)
		yielder(id);
}

static void run_coroutines(void)
{
	static char stacks[2][65536];

	for (int i = 0; i < 2; i++) {
		getcontext(&coroutines[i]);
		coroutines[i].uc_stack = (stack_t){ stacks[i], 0, sizeof(stacks[i]) };
		coroutines[i].uc_link = &scheduler;
		makecontext(&coroutines[i], (void (*)(void))coroutine, 1, i);
	}
	for (int turn = 0; turn < CALLS + 2; turn++)
		swapcontext(&scheduler, &coroutines[turn % 2]);
}

KEEP static void descend(long depth)
{
	if (depth)
		descend(depth - 1);
	total++;
}

/* It leaves by a tail call. */
KEEP static void forward(long id)
{
	work(id);
}

/* After the call, it counts in a register that the kernel may not reload. */
static void run_tail_calls(void)
{
	for (long id = 0; id < CALLS; id++)
		forward(id);
}

/*
 * spin_after(rounds, function) calls the function, and goes round a loop whose head is the very
 * next instruction. It returns the number of rounds in which that had a breakpoint.
 * Only in the first 4 KiB of a page does QEMU notice at once that a probe has gone.
 */
long spin_after(long rounds, void (*function)(void));
void plain(void), jumper(void), searcher(void), count_down(long rounds), bump(long *counter);
/* clang-format off */
asm(".pushsection page_start,\"ax\"\n .p2align 16\n"
    ".macro function name\n .globl \\name\n .type \\name,@function\n \\name:\n .endm\n"
    "function spin_after\n mflr 10\n mtlr 4\n mtctr 3\n li 3,0\n lis 7,0x7fe0\n blrl\n"
    "1: mflr 5\n lwz 5,0(5)\n rlwinm 5,5,0,0,15\n cmpw 5,7\n bne 2f\n addi 3,3,1\n"
    "2: bdnz 1b\n mtlr 10\n blr\n .size spin_after,.-spin_after\n"
    "function plain\n li 8,0\n blr\n .size plain,.-plain\n"
    "function jumper\n b plain\n .size jumper,.-jumper\n"
    /* It returns from inside its loop. */
    "function searcher\n li 8,9\n 1: addic. 8,8,-1\n beqlr\n b 1b\n .size searcher,.-searcher\n"
    /* Its entry is the head of its loop. */
    "function count_down\n addic. 3,3,-1\n bne count_down\n blr\n .size count_down,.-count_down\n"
    "function bump\n ldarx 9,0,3\n addi 9,9,1\n stdcx. 9,0,3\n beqlr\n b bump\n .size bump,.-bump\n"
    ".popsection\n");
/* clang-format on */

static void run_loop_head(void (*function)(void))
{
	for (int i = 0; i < CALLS; i++)
		printf("%ld\n", spin_after(ROUNDS, function));
}

static void run_entry_loops(void)
{
	long counter = 0;

	for (int i = 0; i < CALLS; i++) {
		count_down(100);
		bump(&counter);
	}
	printf("%ld\n", counter);
}

static void on_tick(int signal)
{
	total++;
}

/* A signal is due by the time that the window has started. */
static void run_signals(void)
{
	signal(SIGALRM, on_tick);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 500000 } }, NULL);
	work(1);
}

KEEP static void stuck(void)
{
	while (!total)
		pause();
}

KEEP static void endless(void)
{
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "longjmp"))
		run_longjmp();
	else if (!strcmp(scene, "coroutines"))
		run_coroutines();
	else if (!strcmp(scene, "descend"))
		descend(DEPTH);
	else if (!strcmp(scene, "forward"))
		run_tail_calls();
	else if (!strcmp(scene, "plain"))
		run_loop_head(plain);
	else if (!strcmp(scene, "jumper"))
		run_loop_head(jumper);
	else if (!strcmp(scene, "searcher"))
		run_loop_head(searcher);
	else if (!strcmp(scene, "entry_loops"))
		run_entry_loops();
	else if (!strcmp(scene, "signals"))
		run_signals();
	else if (!strcmp(scene, "stuck"))
		stuck();
	else if (!strcmp(scene, "endless"))
		endless();
	else
		errx(2, "no such scene");
	return 0;
}
