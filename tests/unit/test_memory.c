// SPDX-License-Identifier: GPL-2.0-or-later
/* Arrays keep what they hold as they grow, and items in slabs do not overlap. */
#include <string.h>

#include "base/memory.h"
#include "base/slabs.h"

static void test_array(void)
{
	uint32_t *array = NULL, capacity = 0;

	for (uint32_t index = 1; index < 1U << 22; index *= 3) {
		if (index >= capacity)
			array = array_reach(array, &capacity, index, sizeof(*array));
		g_assert_cmpuint(capacity, >, index);
		array[index] = index;
	}
	for (uint32_t index = 0, next = 1; index < capacity; index++) {
		bool is_set = index == next && index < 1U << 22;

		g_assert_cmpuint(array[index], ==, is_set ? index : 0);
		next *= is_set ? 3 : 1;
	}
	array_free(array);
}

struct item {
	size_t size;
	uint8_t bytes[];
};

static void item_free(void *data)
{
	struct item *item = data;

	g_assert_cmpuint(item->bytes[0], ==, (uint8_t)item->size);
	g_assert_cmpmem(item->bytes, item->size - 1, item->bytes + 1, item->size - 1);
	slabs_free(item);
}

/* No more than 8 items of 1 MiB are ever there, so a few slabs do for all. */
static void test_slabs(void)
{
	g_autoptr(GHashTable) pages = g_hash_table_new(NULL, NULL);
	GQueue items = G_QUEUE_INIT;
	struct slabs slabs = {};

	for (unsigned int i = 0; i < 2000; i++) {
		size_t size = g_test_rand_int_range(1, (1 << g_test_rand_int_range(6, 21)) - 8);
		struct item *item = slabs_alloc(&slabs, sizeof(*item) + size);

		item->size = size;
		memset(item->bytes, (uint8_t)size, size);
		g_hash_table_add(pages, GSIZE_TO_POINTER((uintptr_t)item / HUGE_PAGE));
		g_queue_push_tail(&items, item);
		while (items.length > (unsigned int)g_test_rand_int_range(0, 8))
			item_free(g_queue_pop_nth(&items,
						  g_test_rand_int_range(0, 2) % items.length));
	}
	g_queue_clear_full(&items, item_free);
	slabs_release(&slabs);
	g_assert_cmpuint(g_hash_table_size(pages), <=, 9);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/memory/array", test_array);
	g_test_add_func("/memory/slabs", test_slabs);
	return g_test_run();
}
