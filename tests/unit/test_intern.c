// SPDX-License-Identifier: GPL-2.0-or-later
/* Interned strings are equal pointers only if they are equal, also where their hashes are. */
#include "base/base.h"

#define PAIRS 6

/* "aB" and "b!" have one hash, and so have all strings of as many of them. */
static char *colliding(unsigned int choices)
{
	GString *text = g_string_new(NULL);

	for (unsigned int i = 0; i < PAIRS; i++)
		g_string_append(text, choices >> i & 1 ? "aB" : "b!");
	return g_string_free(text, false);
}

static void test_collisions(void)
{
	const char *known[1 << PAIRS];

	for (unsigned int i = 0; i < G_N_ELEMENTS(known); i++) {
		g_autofree char *text = colliding(i);

		g_assert_null(intern_find(text));
		known[i] = intern(text);
		g_assert_cmpstr(known[i], ==, text);
		g_assert_cmpuint(g_str_hash(known[i]), ==, g_str_hash(known[0]));
	}
	for (unsigned int i = 0; i < G_N_ELEMENTS(known); i++) {
		g_autofree char *text = colliding(i);

		g_assert_true(intern(text) == known[i]);
		g_assert_true(intern_find(text) == known[i]);
	}
	g_assert_null(intern(NULL));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/intern/collisions", test_collisions);
	return g_test_run();
}
