// SPDX-License-Identifier: GPL-2.0-or-later
/* The radix sort gives what GLib's stable sort gives. */
#include "base/radix.h"

#define ROUNDS 200

static int ranked_compare(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;
	int order = 0;

	for (unsigned int i = 0; i < RANK_WORDS; i++)
		order = order ?: COMPARE(a->ranks[i], b->ranks[i]);
	return order;
}

static uint64_t any(void)
{
	return (uint64_t)g_test_rand_int() << 32 | (uint32_t)g_test_rand_int();
}

static void test_order(void)
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		g_autoptr(GArray) expected = g_array_new(false, false, sizeof(struct ranked));
		g_autoptr(GArray) sorted = NULL;
		uint64_t masks[RANK_WORDS], fixed = any();

		/* From no bits that vary, through a few anywhere, to half of them */
		for (unsigned int word = 0; word < RANK_WORDS; word++) {
			masks[word] = any();
			for (int thinnings = g_test_rand_int_range(0, 8); thinnings--;)
				masks[word] &= any();
		}
		for (unsigned int i = 0; i < round * 5; i++) {
			struct ranked one = { .item = GUINT_TO_POINTER(i) };

			for (unsigned int word = 0; word < RANK_WORDS; word++)
				one.ranks[word] = fixed ^ (any() & masks[word]);
			g_array_append_val(expected, one);
		}
		sorted = g_array_copy(expected);
		g_array_sort(expected, ranked_compare);
		radix_sort((struct ranked *)sorted->data, sorted->len);
		g_assert_cmpmem(sorted->data, sorted->len * sizeof(struct ranked), expected->data,
				expected->len * sizeof(struct ranked));
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/radix/order", test_order);
	return g_test_run();
}
