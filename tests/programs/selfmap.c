// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes accesses that are hard to trace, and prints as JSON where the kernel's page tables say that
 * they went. Nothing but the probe_ functions touches these pages.
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define PFN_MASK ((1ULL << 55) - 1)

/* A function that is one access to its argument */
#define PROBE(name, access)                                                                        \
	void name(char *at);                                                                       \
	__asm__(".pushsection .text; .machine push; .machine power10; .balign 16\n"                \
		".type " #name ",@function; .globl " #name "\n" #name ": " access "; blr\n"        \
		".size " #name ",.-" #name "; .machine pop; .popsection")

PROBE(probe_store, "stb 0,0(3)");
PROBE(probe_load, "ld 0,0(3)");
PROBE(probe_vector, "lxv 0,0(3)");
PROBE(probe_prefixed, "pld 0,0(3)");

static uint64_t logical(const void *pointer)
{
	uint64_t page = getpagesize(), address = (uintptr_t)pointer, entry;
	int fd = open("/proc/self/pagemap", O_RDONLY);

	if (pread(fd, &entry, sizeof(entry), (off_t)(address / page * 8)) != sizeof(entry))
		err(1, "/proc/self/pagemap");
	close(fd);
	return (entry & PFN_MASK) * page + address % page;
}

static void probe(const char *name, void (*function)(char *), char *at, char *second)
{
	function(at);
	printf("{\"name\":\"%s\",\"function\":\"%p\",\"function_logical\":\"%#lx\","
	       "\"addr\":\"%p\",\"addr_logical\":\"%#lx\"",
	       name, function, logical(function), at, logical(at));
	if (second)
		printf(",\"addr2\":\"%p\",\"addr2_logical\":\"%#lx\"", second, logical(second));
	puts("}");
}

int main(void)
{
	long page = getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	probe("faulting", probe_store, pages + page + 1, NULL);
	probe("faulting too", probe_store, pages + 1, NULL);
	probe("plain", probe_load, pages + 64, NULL);
	probe("crossing", probe_load, pages + page - 3, pages + page);
	probe("vector", probe_vector, pages + 128, NULL);
	probe("crossing vector", probe_vector, pages + page - 8, pages + page);
	probe("prefixed", probe_prefixed, pages + 256, NULL);
	return 0;
}
