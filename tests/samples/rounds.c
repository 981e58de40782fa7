// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls of each kind for gdb to step over, built with -O0. It needs no library. */
volatile long outside;

long leaf(long number)
{
	long sum = 0;

	for (int i = 0; i < 3; i++)
		sum += number;
	return sum;
}

/* As a lazily bound call does, this runs for a while and then jumps to the function. */
long unbound(long number);
asm(".text; .type unbound, @function; unbound: .cfi_startproc; li 0,4; mtctr 0;"
    "1: nop; bdnz 1b; b leaf; .cfi_endproc; .size unbound, . - unbound");

long with_toc(long number)
{
	return leaf(number) + outside;
}

double half(void)
{
	return outside * 0.5;
}

long unknown(void)
{
	return outside;
}

struct pair {
	float first, second;
} pair(void)
{
	struct pair both = { outside, outside };

	return both;
}

long known(void)
{
	return 7;
}

void nothing(void)
{
	outside;
}

void work(void)
{
	long sum = leaf(1);

	sum += unbound(2);
	sum += with_toc(3);
	unknown();
	half();
	known();
	pair();
	nothing();
	unbound(sum);
}

int main(void)
{
	work();
	return 0;
}
