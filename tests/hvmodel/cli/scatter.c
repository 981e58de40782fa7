// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The built-in map: 4,096 ranges of 1 MiB, out of order and with holes between them. The guest has
 * three quarters, which is its memory and all that can be plugged in. Each seed moves every range.
 */
#include <endian.h>

#include "client.h"

#define RANGES 4096
#define GUEST_RANGES 3072
#define RANGE_SIZE (1ULL << 20)
#define PHYSICAL_BASE (1ULL << 36)

static struct htm_range scatter_range(__u64 index, __u64 seed)
{
	/* Other partitions have the same logical addresses as the guest; 0 stands for none. */
	static const __u32 others[] = { 1, 2, 7, 0 };
	__u64 place = (index * 1237 + seed * 611 + 77) % RANGES, logical = index;
	__u32 partition = HVMODEL_PARTITION;

	if (index >= GUEST_RANGES) {
		partition = others[index % 4];
		logical = (index - GUEST_RANGES) / 4;
	}
	return (struct htm_range){
		.physical = htobe64(HTM_PHYSICAL_FLAG | (PHYSICAL_BASE + place * 3 * RANGE_SIZE)),
		.logical = htobe64(partition ? logical * RANGE_SIZE : -1ULL),
		.partition = htobe32(partition),
		.size = htobe64(RANGE_SIZE),
	};
}

void scatter_install(struct hvmodel_set set, __u64 seed)
{
	static struct {
		struct htm_header header;
		struct htm_range ranges[RANGES];
	} map;

	map.header.count = htobe64(RANGES);
	for (__u64 i = 0; i < RANGES; i++)
		map.ranges[i] = scatter_range(i * 2731 % RANGES, seed);
	set.data = (unsigned long)&map;
	set.size = sizeof(map);
	model_set(set);
}
