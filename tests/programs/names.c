// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls functions whose code is not, or not only, at the symbol of their name. */
#include <stdlib.h>
#include <string.h>

#define CALLS 3

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#define CLONED OPAQUE
#else
#define OPAQUE __attribute__((noipa))
#define CLONED __attribute__((noinline, optimize("O3")))
#endif

/* Others could call these, so gcc keeps them besides their clones and inlined copies. */
long convert(long value, int unit);
void deposit(long value);
long audit(long value);
long flush(long dirty);

static volatile long total;
static volatile int rounds = CALLS;

static long blend_vector(long value)
{
	return total += 2 * value;
}

static long blend_scalar(long value)
{
	return total += value + value + rounds;
}

__attribute__((used)) static long (*choose_blend(unsigned long hwcap))(long)
{
	return hwcap ? blend_vector : blend_scalar;
}

long blend(long value) __attribute__((ifunc("choose_blend")));

/* gcc makes a copy for a constant @unit. */
CLONED long convert(long value, int unit)
{
	for (int i = 0; i < 40; i++)
		total += unit == 1 ? value : unit == 2 ? value / (i + 1) : value % (i + unit);
	return total;
}

OPAQUE void deposit(long value)
{
	total += value;
}

void credit(long value) __attribute__((alias("deposit")));

long audit(long value)
{
	total += value;
	return 5 * total;
}

/* gcc inlines the test, and leaves the rest as flush.part.0. */
long flush(long dirty)
{
	if (__builtin_expect(!dirty, 1))
		return 0;
	for (int i = 0; i < rounds; i++) {
		deposit(i);
		deposit(dirty);
		deposit(total / dirty);
		deposit(total % dirty);
		deposit(i * dirty);
		deposit(i ^ dirty);
		deposit(i - dirty);
	}
	return total;
}

static long (*volatile audit_pointer)(long) = audit;
static long (*volatile flush_pointer)(long) = flush;
static const char *volatile text = "12";

OPAQUE static void run(long i)
{
	blend(i);
	convert(i, 1);
	convert(i + 1, 1);
	convert(i, rounds);
	credit(i);
	audit(i);
	audit_pointer(i);
	flush(i + 1);
	flush_pointer(i + 1);
	total += (long)strlen(text) + strtoll(text, NULL, 10);
}

int main(void)
{
	for (long i = 0; i < rounds; i++)
		run(i);
	return 0;
}
