/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flat maps on the heap, from the hypervisor's blocks. */
#ifndef STREAM_MAP_H
#define STREAM_MAP_H

#include <stdint.h>

#include <htmtap/map.h>

/* Partition @lp wins where ranges overlap. @name is for messages. */
int map_from_blocks(struct htmtap_map *map, const char *name, const void *blocks, size_t size,
		    uint32_t lp);
/*
 * For the blocks in a file: fails if they are maps that disagree, and warns if they break off.
 */
int map_check_cursors(const char *name, const uint8_t *blocks, size_t size);
struct htmtap_map map_copy(const struct htmtap_map *map);
void map_free(struct htmtap_map *map);

/* How many bytes of memory partition @lp has. */
uint64_t map_lp_size(const struct htmtap_map *map, uint32_t lp);

#endif
