// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/map.h"
#include "fuzz.h"

/* Sorted, disjoint, and each range is found at both its ends. */
static void check_map(const struct htmtap_map *map)
{
	for (const struct htmtap_range *range = map->ranges;
	     map->count && range < map->ranges + map->count; range++) {
		g_assert(range == map->ranges || range[-1].phys + range[-1].size <= range->phys);
		g_assert(htmtap_map_find(map, range->phys) == range);
		g_assert(htmtap_map_find(map, range->phys + range->size - 1) == range);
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
