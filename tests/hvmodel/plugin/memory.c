// SPDX-License-Identifier: GPL-2.0-or-later
/* From QEMU's pointers to the guest's logical addresses, and on to the map's physical ones. */
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

#define BANK_NAME "/memfd:ram@"
#define MAP_PAGES ((4ULL << 30) / PAGE_BYTES)
/* Where memory that the map does not give to the guest is said to be */
#define UNMAPPED (1ULL << 51)
/* What hypervisor.c needs for its code and data */
#define VISITOR_BYTES (1ULL << 20)

static struct bank {
	uintptr_t host;
	uint64_t size, logical;
} banks[16];
static unsigned int bank_count;

/* Physical addresses, plus 1; or 0. CPUs read one table while the other is filled. */
static struct table {
	uint64_t pages[MAP_PAGES];
	uint64_t hypervisor, neighbour;
} tables[2];
static atomic_uint current;
static bool filling;

/* tests/guest/qemu.py names the file behind each bank after the bank's logical address. */
void memory_find_banks(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[4096], *name, *end;

	if (!maps)
		err(1, "/proc/self/maps");
	while (bank_count < sizeof(banks) / sizeof(*banks) && fgets(line, sizeof(line), maps)) {
		struct bank *bank = &banks[bank_count];

		name = strstr(line, BANK_NAME);
		if (!name)
			continue;
		bank->host = strtoull(line, &end, 16);
		bank->size = strtoull(end + 1, NULL, 16) - bank->host;
		bank->logical = strtoull(name + strlen(BANK_NAME), NULL, 16);
		bank_count++;
	}
	fclose(maps);
}

uint64_t memory_logical(const void *host)
{
	for (const struct bank *bank = banks; bank < banks + bank_count; bank++)
		if ((uintptr_t)host - bank->host < bank->size)
			return bank->logical + ((uintptr_t)host - bank->host);
	return UNMAPPED;
}

void *memory_host(uint64_t logical, uint64_t *contiguous)
{
	for (const struct bank *bank = banks; bank < banks + bank_count; bank++) {
		uint64_t offset = logical - bank->logical;

		if (offset < bank->size) {
			*contiguous = bank->size - offset;
			return (void *)(bank->host + offset);
		}
	}
	errx(1, "hvmodel: a dump to %#lx, which is not memory", logical);
}

uint64_t memory_physical(uint64_t logical)
{
	uint64_t page = logical / PAGE_BYTES;
	uint64_t entry = page < MAP_PAGES ? tables[current].pages[page] : 0;

	return entry ? entry - 1 + logical % PAGE_BYTES : logical | UNMAPPED;
}

uint64_t memory_hypervisor(void)
{
	uint64_t entry = tables[current].hypervisor;

	return entry ? entry - 1 : UNMAPPED - VISITOR_BYTES;
}

bool memory_neighbour(uint64_t *physical)
{
	uint64_t entry = tables[current].neighbour;

	*physical = entry - 1;
	return entry;
}

static struct table *memory_next_table(void)
{
	if (!filling)
		memset(&tables[!current], 0, sizeof(*tables));
	filling = true;
	return &tables[!current];
}

/* A trace holds page numbers, so it can only show whole pages that lie on pages. */
static void pages_add(uint64_t *pages, uint64_t logical, uint64_t physical, uint64_t size)
{
	if ((physical - logical) % PAGE_BYTES || logical / PAGE_BYTES >= MAP_PAGES)
		return;
	for (uint64_t offset = -logical % PAGE_BYTES; offset + PAGE_BYTES <= size;
	     offset += PAGE_BYTES) {
		uint64_t page = (logical + offset) / PAGE_BYTES;

		if (page >= MAP_PAGES)
			break;
		if (!pages[page])
			pages[page] = physical + offset + 1;
	}
}

void memory_map_add(uint64_t logical, uint64_t physical, uint64_t size, enum mailbox_owner owner)
{
	struct table *table = memory_next_table();
	bool fits_visitor = size >= VISITOR_BYTES && physical % PAGE_BYTES == 0;

	if (owner == OWNER_GUEST)
		pages_add(table->pages, logical, physical, size);
	else if (owner == OWNER_NONE && fits_visitor)
		table->hypervisor = physical + 1;
	else if (!logical && fits_visitor)
		table->neighbour = physical + 1;
}

void memory_map_commit(void)
{
	memory_next_table();
	filling = false;
	current = !current;
}
