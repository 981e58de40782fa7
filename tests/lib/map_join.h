/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TESTS_MAP_JOIN_H
#define TESTS_MAP_JOIN_H

#include <glib.h>

#include <htmtap/map_flatten.h>

/* The map of a window, as the module makes it from two readings. Free it with map_free(). */
static inline struct htmtap_map map_join(const struct htmtap_map *before,
					 const struct htmtap_map *after)
{
	struct htmtap_range *ranges =
		g_new(struct htmtap_range, htmtap_map_join(before, after, NULL));

	return (struct htmtap_map){ ranges, htmtap_map_join(before, after, ranges) };
}

#endif
