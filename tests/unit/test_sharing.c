// SPDX-License-Identifier: GPL-2.0-or-later
/* Which lines count as shared, and whether truly. */
#include "analysis/shared_lines.h"
#include "lib/one_record.h"

#define LINE 0x5000
#define A "n0.p0.c0"
#define B "n0.p0.c1"

static struct touches touches;

static struct htmtap_record access_of(uint8_t op, uint64_t phys, unsigned int size)
{
	return (struct htmtap_record){
		.facts = { .op = op, .size = size },
		.addr = { .phys = phys, .known = HTMTAP_HAS_PHYS },
	};
}

#define load(phys, size) access_of(HTMTAP_OP_LOAD, phys, size)
#define store(phys, size) access_of(HTMTAP_OP_STORE, phys, size)

static void run(const char *source, unsigned int times, struct htmtap_record rec)
{
	struct htmtap_site site = { .parts = rec.addr2.known ? 2 : 1, .facts = rec.facts };
	struct htmtap_address addresses[] = { rec.addr, rec.addr2 };
	struct consumer *consumer = &touches.consumer;
	struct visit visit;
	struct batch batch = batch_of_one(&visit, &site, &(struct code_names){});

	batch.addresses = addresses;
	batch.source = intern(source);
	while (times--)
		consumer->batch(consumer, NULL, &batch);
	run_table_unref(batch.table);
}

/* Checks what was run since the last call: "LINE VERDICT SAME_BYTES/CONFLICTS;" for each line. */
static void expect(const char *expected)
{
	static const char *const verdicts[] = { "unknown", "false", "true" };
	struct shared_lines shared = touches_shared(&touches, SIZE_MAX);
	g_autoptr(GString) found = g_string_new(NULL);

	for (unsigned int i = 0; i < shared.lines->len; i++) {
		struct shared_line line = g_array_index(shared.lines, struct shared_line, i);

		g_string_append_printf(found, "%lx %s %lu/%lu;", line.phys, verdicts[line.sharing],
				       line.same_bytes, line.conflicts);
	}
	g_assert_cmpstr(found->str, ==, expected);
	g_array_unref(shared.lines);
	touches_release(&touches);
	touches_init(&touches);
}

static void test_unshared(void)
{
	run(A, 9, store(LINE, 8));
	run(A, 9, store(LINE + 8, 8));
	run(B, 9, store(LINE + 128, 8));
	run(A, 9, load(LINE + 256, 8));
	run(B, 9, load(LINE + 256, 8));
	run(B, 9, access_of(HTMTAP_OP_CACHE, LINE, 0));
	expect("");
}

static void test_true_and_false(void)
{
	run(A, 9, store(LINE, 8));
	run(B, 5, load(LINE + 8, 8));
	run(A, 9, store(LINE + 128, 8));
	run(B, 7, load(LINE + 128 + 7, 1));
	expect("5080 true 7/7;5000 false 0/5;");
}

static void test_a_last_look_leaves_it_false(void)
{
	run(A, 900, store(LINE, 8));
	run(B, 500, store(LINE + 8, 8));
	run(A, 1, load(LINE + 8, 8));
	expect("5000 false 1/500;");
}

static void test_several_fields(void)
{
	for (unsigned int offset = 0; offset < 32; offset += 8) {
		run(A, 10, store(LINE + offset, 8));
		run(B, 10, load(LINE + offset, 8));
	}
	expect("5000 true 40/40;");
}

static void test_unknown_size(void)
{
	run(A, 4, store(LINE, 0));
	run(B, 4, load(LINE + 8, 8));
	expect("5000 unknown 0/4;");
}

static void test_crossing(void)
{
	struct htmtap_record split = store(0x5ffc, 8);

	split.addr2 = (struct htmtap_address){ .phys = 0x9000, .known = HTMTAP_HAS_PHYS };
	run(A, 1, store(LINE + 124, 8));
	run(B, 1, load(LINE + 128 + 3, 1));
	run(A, 1, split);
	run(B, 1, load(0x6000, 4));
	run(B, 1, load(0x9004, 4));
	expect("5080 true 1/1;9000 false 0/1;");
}

static void test_clearing_a_line(void)
{
	struct htmtap_record dcbz = access_of(HTMTAP_OP_CACHE, LINE + 64, 0);

	dcbz.facts.flags = HTMTAP_WRITES;
	run(A, 1, dcbz);
	run(B, 1, load(LINE, 4));
	expect("5000 true 1/1;");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	touches_init(&touches);
	g_test_add_func("/sharing/unshared", test_unshared);
	g_test_add_func("/sharing/true-and-false", test_true_and_false);
	g_test_add_func("/sharing/last-look", test_a_last_look_leaves_it_false);
	g_test_add_func("/sharing/several-fields", test_several_fields);
	g_test_add_func("/sharing/unknown-size", test_unknown_size);
	g_test_add_func("/sharing/crossing", test_crossing);
	g_test_add_func("/sharing/dcbz", test_clearing_a_line);
	return g_test_run();
}
