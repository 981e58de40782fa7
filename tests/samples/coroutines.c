// SPDX-License-Identifier: GPL-2.0-or-later
/* Two coroutines take turns, and longjmp() leaves a recursion. */
#include <setjmp.h>
#include <ucontext.h>

#define ROUNDS 10
#define DEPTH 4
#define APART __attribute__((noipa))

static volatile long sink;
static ucontext_t scheduler, contexts[2];
static char stacks[2][1 << 17];
static jmp_buf outermost;

static APART void work(int amount)
{
	while (amount--)
		sink++;
}

static APART void step(int index, int amount)
{
	work(amount);
	swapcontext(&contexts[index], &scheduler);
	work(amount);
	sink++;
}

static APART void light(void)
{
	step(0, 1);
	sink++;
}

static APART void heavy(void)
{
	step(1, 10000);
	sink++;
}

static void task(int index)
{
	for (;;)
		(index ? heavy : light)();
}

static APART void start(int index)
{
	getcontext(&contexts[index]);
	contexts[index].uc_stack = (stack_t){ stacks[index], .ss_size = sizeof(stacks[index]) };
	makecontext(&contexts[index], (void (*)(void))task, 1, index);
}

static APART void resume(int index)
{
	swapcontext(&scheduler, &contexts[index]);
	sink++;
}

static APART void landed(void)
{
	sink++;
}

static APART void descend(int depth)
{
	if (depth == DEPTH)
		longjmp(outermost, 1);
	if (depth || !setjmp(outermost))
		descend(depth + 1);
	landed();
	sink++;
}

int main(void)
{
	start(0);
	start(1);
	for (int turn = 0; turn < 2 * ROUNDS; turn++)
		resume(turn % 2);
	descend(0);
	return 0;
}
