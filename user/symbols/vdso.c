// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/vdso.h"

#include <fcntl.h>
#include <glib.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#define VDSO_MAX_PAGES 16
#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)

char *vdso_image(size_t *size)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	static char *image;

	if (!header)
		return NULL;
	*size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	if (!image)
		image = memcpy(g_malloc(*size), header, *size);
	return image;
}

static size_t vdso_read_pagemap(uint64_t *entries, size_t page_size)
{
	off_t first = getauxval(AT_SYSINFO_EHDR) / page_size;
	ssize_t got;
	size_t size;
	int fd;

	/* Making the copy faults the pages in. */
	if (!vdso_image(&size))
		return 0;
	fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	size = MIN((size + page_size - 1) / page_size, VDSO_MAX_PAGES) * sizeof(*entries);
	got = pread(fd, entries, size, first * sizeof(*entries));
	close(fd);
	return MAX(got, 0) / sizeof(*entries);
}

bool vdso_page(uint64_t logical, uint64_t *offset)
{
	static uint64_t entries[VDSO_MAX_PAGES];
	static size_t count, page_size;

	if (!page_size) {
		page_size = getpagesize();
		count = vdso_read_pagemap(entries, page_size);
	}
	/* Without the right to see them, all frames read as 0. */
	for (size_t i = 0; logical && i < count; i++) {
		if (entries[i] & PAGEMAP_PRESENT &&
		    (entries[i] & PAGEMAP_FRAME) * page_size == logical) {
			*offset = i * page_size;
			return true;
		}
	}
	return false;
}
