// SPDX-License-Identifier: GPL-2.0-or-later
/* The flat map and its look-up say what a plain scan of the hypervisor's entries says. */
#include <glib.h>

#include <htmtap/map_parse.h>

#include "lib/map_join.h"
#include "stream/map.h"

#define SEEDS 300
#define SPACE 600
#define UNOWNED UINT64_MAX

struct entry {
	uint64_t phys, logical, lp, size;
};

struct entries {
	struct entry entry[64];
	unsigned int count;
};

/* Unordered, unaligned, overlapping, and some of them empty or nobody's. */
static struct entries entries_random(GRand *rand, uint64_t unit)
{
	struct entries all = { .count = g_rand_int_range(rand, 0, 64) };

	for (unsigned int i = 0; i < all.count; i++)
		all.entry[i] = (struct entry){
			unit * g_rand_int_range(rand, 0, SPACE - 50),
			g_rand_int_range(rand, 0, 8) ? unit * g_rand_int_range(rand, 0, 9)
						     : UNOWNED,
			g_rand_int_range(rand, 0, 4),
			unit * g_rand_int_range(rand, 0, 40),
		};
	return all;
}

static void put_unit(GByteArray *blocks, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	uint64_t words[] = { GUINT64_TO_BE(a), GUINT64_TO_BE(b), GUINT64_TO_BE(c),
			     GUINT64_TO_BE(d) };

	g_byte_array_append(blocks, (const guint8 *)words, sizeof(words));
}

static struct htmtap_map map_of(const struct entries *all, uint32_t lp)
{
	g_autoptr(GByteArray) blocks = g_byte_array_new();
	struct htmtap_map map;

	for (unsigned int i = 0; i < all->count; i++) {
		const struct entry *entry = &all->entry[i];

		if (i % 7 == 0)
			put_unit(blocks, 0, i + 7, MIN(7, all->count - i), 0);
		put_unit(blocks, entry->phys | (uint64_t)i << 63, entry->logical, entry->lp << 32,
			 entry->size);
	}
	g_assert_cmpint(map_from_blocks(&map, "map", blocks->data, blocks->len, lp), ==, 0);
	for (uint32_t i = 1; i < map.count; i++)
		g_assert_cmphex(map.ranges[i - 1].phys + map.ranges[i - 1].size, <=,
				map.ranges[i].phys);
	return map;
}

static struct htmtap_address scan(const struct entries *all, uint32_t lp, uint64_t phys)
{
	struct htmtap_address at = { .phys = phys, .known = HTMTAP_HAS_PHYS };
	const struct entry *first = NULL;

	for (const struct entry *entry = all->entry; entry < all->entry + all->count; entry++) {
		bool selected = entry->lp == lp && entry->logical != UNOWNED;

		if (phys < entry->phys || phys >= entry->phys + entry->size)
			continue;
		if (selected || !first)
			first = entry;
		if (selected)
			break;
	}
	if (first && first->logical != UNOWNED) {
		at.logical = first->logical + phys - first->phys;
		at.lp = first->lp;
		at.known |= HTMTAP_HAS_LOGICAL;
	}
	return at;
}

static void check(const struct htmtap_map *map, struct htmtap_recent *recent,
		  struct htmtap_address is)
{
	struct htmtap_address at = { .phys = is.phys, .known = HTMTAP_HAS_PHYS };
	bool translated = htmtap_translate(map, recent, &at);

	g_assert_cmphex(at.known, ==, is.known);
	g_assert_cmpint(translated, ==, !!(is.known & HTMTAP_HAS_LOGICAL));
	if (translated) {
		g_assert_cmphex(at.logical, ==, is.logical);
		g_assert_cmpuint(at.lp, ==, is.lp);
	}
}

/* At the first or the last byte of a unit, where the mistakes are. */
static uint64_t random_phys(GRand *rand, uint64_t unit)
{
	return unit * g_rand_int_range(rand, 0, SPACE) + (unit - 1) * g_rand_boolean(rand);
}

static void test_look_up(void)
{
	for (guint32 seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		g_autofree struct htmtap_recent *recent = g_new0(struct htmtap_recent, 1);
		uint64_t unit = 1 + (1ULL << seed % 50);
		uint32_t lp = seed % 3 ? seed % 4 : HTMTAP_NO_LP;
		struct entries all = entries_random(rand, unit);
		struct htmtap_map map = map_of(&all, lp);

		for (int i = 0; i < 3 * SPACE; i++)
			check(&map, recent, scan(&all, lp, random_phys(rand, unit)));
		map_free(&map);
	}
}

static void test_two_readings(void)
{
	for (guint32 seed = 0; seed < SEEDS; seed++) {
		g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
		g_autofree struct htmtap_recent *recent = g_new0(struct htmtap_recent, 1);
		struct entries was = entries_random(rand, 4096), is = entries_random(rand, 4096);
		struct htmtap_map before = map_of(&was, 1), after, joined;

		memcpy(is.entry, was.entry, seed % 64 * sizeof(struct entry));
		after = map_of(&is, 1);
		joined = map_join(&before, &after);
		for (int i = 0; i < 3 * SPACE; i++) {
			uint64_t phys = random_phys(rand, 4096);
			struct htmtap_address first = scan(&was, 1, phys), at = scan(&is, 1, phys);

			if (memcmp(&first, &at, sizeof(at)) != 0)
				at.known = HTMTAP_HAS_PHYS | HTMTAP_UNSTABLE;
			check(&joined, recent, at);
		}
		map_free(&joined);
		map_free(&after);
		map_free(&before);
	}
}

static void test_search_of_a_full_map(void)
{
	g_autofree struct htmtap_range *ranges = g_new0(struct htmtap_range, HTMTAP_MAX_RANGES);
	const struct htmtap_map map = { ranges, HTMTAP_MAX_RANGES };

	for (uint64_t i = 0; i < map.count; i++)
		ranges[i] = (struct htmtap_range){ .phys = 8 + 16 * i, .size = 8 };
	for (uint64_t i = 0; i < map.count; i += 1 + i % 61) {
		g_assert_true(htmtap_map_find(&map, 16 * i + 15) == &ranges[i]);
		g_assert_null(htmtap_map_find(&map, 16 * i + 7));
	}
	g_assert_true(htmtap_map_find(&map, 16ULL * map.count - 1) == &ranges[map.count - 1]);
	g_assert_null(htmtap_map_find(&map, UINT64_MAX));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/map/look-up", test_look_up);
	g_test_add_func("/map/two-readings", test_two_readings);
	g_test_add_func("/map/full", test_search_of_a_full_map);
	return g_test_run();
}
