// SPDX-License-Identifier: GPL-2.0-or-later
/* Two calls through pointers fault at their targets. One goes on there, and one in a handler. */
#include <err.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 65536

static volatile long kept, signalled;

static __attribute__((aligned(PAGE), section(".text.apart"))) void keep(long value)
{
	kept = value;
}

static void on_fault(int number)
{
	signalled = number;
	_exit(0);
}

static void (*volatile sound)(long) = keep;
static void (*volatile wild)(long) = (void *)PAGE;

int main(void)
{
	signal(SIGSEGV, on_fault);
	if (madvise(keep, getpagesize(), MADV_DONTNEED))
		err(1, "madvise");
	sound(0x1234);
	wild(0x5678);
	return 1;
}
