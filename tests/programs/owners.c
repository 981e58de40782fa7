// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads pages of several kinds, each after a mark that says which. The file to map is the argument.
 */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <htmtap/mark.h>

#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS)
#define FREED_PAGES 64

static __attribute__((noinline, used)) void touch(const char *kind, volatile char *page)
{
	htmtap_mark_str(kind);
	(void)*page;
}

static char *map(int protection, int flags, int fd, size_t size)
{
	char *pages = mmap(NULL, size, protection, flags | MAP_POPULATE, fd, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	return pages;
}

int main(int argc, char **argv)
{
	const int writable = PROT_READ | PROT_WRITE;
	const size_t page = getpagesize();
	int fd = open(argv[1], O_RDWR);
	char *freed;

	touch("anon", map(writable, PRIVATE, -1, page));
	touch("zero", map(PROT_READ, PRIVATE, -1, page));
	touch("file", map(PROT_READ, MAP_SHARED, fd, page));
	touch("copied", map(writable, MAP_PRIVATE, fd, page));
	touch("shared", map(writable, MAP_SHARED | MAP_ANONYMOUS, -1, page));

	freed = map(writable, PRIVATE, -1, FREED_PAGES * page);
	for (int i = 0; i < FREED_PAGES; i++)
		touch("freed", freed + i * page);
	return munmap(freed, FREED_PAGES * page);
}
