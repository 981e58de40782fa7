// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Interrupts a mark after each of its instructions in turn: the rest lies in a page that faults.
 * The signal handler makes a mark of its own, "inner", before the cut one goes on.
 */
#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <htmtap/mark.h>

#define MARK_INSTRUCTIONS 19
#define PAYLOAD 0xfedcba9876543200
#define ANY_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)

typedef void mark_function(unsigned long long value);

static char *second_page;

static void mark(unsigned long long value)
{
	htmtap_mark(value);
}

static void on_fault(int number)
{
	htmtap_mark_str("inner");
	/* NOLINTNEXTLINE(bugprone-signal-handler): a bare system call */
	mprotect(second_page, 1, ANY_ACCESS);
}

int main(void)
{
	const size_t page = getpagesize(), size = 4 * (MARK_INSTRUCTIONS + 1UL);
	char *pages = mmap(NULL, 2 * page, ANY_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	second_page = pages + page;
	signal(SIGSEGV, on_fault);
	for (long before = 1; before < MARK_INSTRUCTIONS; before++) {
		char *copy = memcpy(second_page - 4 * before, mark, size);

		__builtin___clear_cache(copy, copy + size);
		mprotect(second_page, 1, PROT_NONE);
		((mark_function *)copy)(PAYLOAD + before);
	}
	return 0;
}
