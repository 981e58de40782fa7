// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/map_join.h"
#include "stream/map.h"
#include "stream/map_index.h"
#include "fuzz.h"

/* Sorted, disjoint, and each range is found at both its ends. */
static void check_map(const struct htmtap_map *map)
{
	g_autofree struct map_index *index = map_index_new(map);

	for (uint32_t i = 0; i < map->count; i++) {
		const struct htmtap_range *range = &map->ranges[i];
		uint64_t last = range->phys + range->size - 1;

		g_assert(!i || range[-1].phys + range[-1].size <= range->phys);
		g_assert(htmtap_map_find(map, range->phys) == range);
		g_assert(htmtap_map_find(map, last) == range);
		g_assert(map_index_find(index, range->phys) == range);
		g_assert(map_index_find(index, last) == range);
		g_assert(map_index_find(index, last + 1) == htmtap_map_find(map, last + 1));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GByteArray) blocks = input_map_blocks(fuzz_file(data, size));
	struct htmtap_map map, joined;

	if (!blocks || map_from_blocks(&map, "map", blocks->data, blocks->len, 3))
		return 0;
	joined = map_join(&map, &fuzz_map);
	check_map(&map);
	check_map(&joined);
	map_free(&joined);
	map_free(&map);
	return 0;
}
