// SPDX-License-Identifier: GPL-2.0-or-later
/* A worker takes another's run only where it would have made the same. */
#include "lib/collect.h"
#include "pipeline/state.h"

#define PAGE 0x10000
#define LP 3
#define NOP 0x60000000

/* Run n is `length` instructions from site n on, and each site has the address of its number. */
struct book {
	struct dictionary dictionary;
	unsigned int length;
	unsigned int sites_read;
};

struct rig {
	struct collector collector;
	struct stream *stream;
	struct book books[3]; /* by worker */
};

static struct book *book_of(struct dictionary *dictionary)
{
	return container_of(dictionary, struct book, dictionary);
}

static void book_run(struct dictionary *dictionary, uint32_t number, struct traced_run *run)
{
	*run = (struct traced_run){ book_of(dictionary)->length };
	for (unsigned int i = 0; i < run->length; i++)
		run->numbers[i] = run->places[i] = number + i;
}

static void book_site(struct dictionary *dictionary, uint32_t place, struct htmtap_site *site,
		      struct code_names *names)
{
	book_of(dictionary)->sites_read++;
	*site = (struct htmtap_site){ HTMTAP_INSN, HTMTAP_MODE_USER, HTMTAP_HAS_INSN, .insn = NOP,
				      .ip = { 4ULL * place, 4ULL * place,
					      .known = HTMTAP_TRACED } };
}

static bool book_has_shape(struct dictionary *dictionary, uint32_t number, unsigned int length,
			   unsigned int accesses)
{
	return length == book_of(dictionary)->length && !accesses;
}

/* Returns the epoch that it begins. */
static uint64_t describe(struct rig *rig, uint64_t logical, const char *owner)
{
	struct event event = {
		EVENT_PAGE, .page = { .logical = logical, .size = PAGE, .owner = intern(owner) }
	};

	symbols_event(rig->stream->symbols, &event, 0);
	return symbols_epoch(rig->stream->symbols);
}

static void rig_init(struct rig *rig, const void *unused)
{
	static const struct htmtap_range range = { .size = 4ULL * PAGE,
						   .lp = LP,
						   .known = HTMTAP_HAS_LOGICAL };
	struct pipeline_options options = plain_options();

	collector_init(&rig->collector);
	rig->stream = pipeline_new(&options, &rig->collector.sink);
	stream_event(rig->stream, &(struct event){ EVENT_ORIGIN, .origin.lp = LP });
	stream_event(rig->stream, &(struct event){ EVENT_MAP, .map = { &range, 1 } });
	for (size_t i = 0; i < G_N_ELEMENTS(rig->books); i++) {
		rig->books[i] = (struct book){ { .run = book_run,
						 .site = book_site,
						 .family = 1,
						 .has_shape = book_has_shape },
					       4 };
		dictionary_renew(&rig->books[i].dictionary);
	}
}

static void rig_release(struct rig *rig, const void *unused)
{
	pipeline_free(rig->stream);
	g_array_unref(rig->collector.all);
}

static const struct run *resolve(struct rig *rig, unsigned int worker, uint64_t epoch,
				 uint32_t number)
{
	struct pipeline *pipeline = container_of(rig->stream, struct pipeline, stream);
	struct traced traced = { { &(struct htmtap_visit){ number }, .count = 1 },
				 &rig->books[worker].dictionary };
	struct batch batch = { .epoch = epoch };

	g_assert_cmpuint(resolver_run(&pipeline_worker(pipeline, worker)->resolver, &traced,
				      pipeline->map_generation, &batch),
			 ==, rig->books[worker].length);
	return batch.visits->run;
}

static void test_once(struct rig *rig, const void *unused)
{
	uint64_t epoch = describe(rig, 0, "file:/a");
	const struct run *first = resolve(rig, 0, epoch, 8), *overlapping;

	g_assert_true(resolve(rig, 1, epoch, 8) == first);
	g_assert_cmpuint(rig->books[1].sites_read, ==, 0);
	overlapping = resolve(rig, 1, epoch, 10);
	g_assert_cmpuint(rig->books[1].sites_read, ==, 2);
	g_assert_true(overlapping->sites[0] == first->sites[2]);
	g_assert_cmpuint(overlapping->number, !=, first->number);
	for (unsigned int i = 0; i < first->length; i++)
		g_assert_cmpuint(overlapping->sites[2]->number, !=, first->sites[i]->number);
}

static void test_pages_of_each_time(struct rig *rig, const void *unused)
{
	uint64_t before = describe(rig, PAGE, "anon"), early = describe(rig, 0, "file:/a");
	uint64_t late = describe(rig, 0, "file:/b");

	g_assert_cmpstr(resolve(rig, 0, late, 8)->sites[0]->names->dso, ==, "/b");
	g_assert_cmpstr(resolve(rig, 1, early, 8)->sites[0]->names->dso, ==, "/a");
	g_assert_cmpstr(resolve(rig, 0, late, 9)->sites[0]->names->dso, ==, "/b");
	g_assert_null(resolve(rig, 2, before, 9)->sites[0]->names->dso);
}

static void test_taken_run_goes_stale(struct rig *rig, const void *unused)
{
	uint64_t early = describe(rig, 0, "file:/a"), late = describe(rig, 0, "file:/b");
	const struct run *first = resolve(rig, 0, early, 8);

	g_assert_true(resolve(rig, 1, early, 8) == first);
	g_assert_cmpstr(resolve(rig, 1, late, 8)->sites[0]->names->dso, ==, "/b");
	g_assert_cmpstr(resolve(rig, 0, early, 8)->sites[0]->names->dso, ==, "/a");
}

static void test_run_over_two_pages(struct rig *rig, const void *unused)
{
	uint64_t early = describe(rig, 2ULL * PAGE, "anon"), late = describe(rig, PAGE, "file:/b");

	g_assert_null(resolve(rig, 0, early, PAGE / 4 - 2)->rest);
	g_assert_cmpstr(resolve(rig, 1, late, PAGE / 4 - 2)->rest->sites[0]->names->dso, ==, "/b");
}

static void test_other_meanings(struct rig *rig, const void *unused)
{
	uint64_t epoch = describe(rig, 0, "file:/a");

	rig->books[1].length = 2;
	rig->books[2].dictionary.family++;
	resolve(rig, 0, epoch, 8);
	g_assert_cmpuint(resolve(rig, 1, epoch, 8)->length, ==, 2);
	resolve(rig, 2, epoch, 8);
	g_assert_cmpuint(rig->books[2].sites_read, ==, 4);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
#define ADD(path, test)                                                                            \
	g_test_add("/shared-code/" path, struct rig, NULL, rig_init, test, rig_release)
	ADD("once", test_once);
	ADD("pages-of-each-time", test_pages_of_each_time);
	ADD("taken-run-goes-stale", test_taken_run_goes_stale);
	ADD("run-over-two-pages", test_run_over_two_pages);
	ADD("other-meanings", test_other_meanings);
	return g_test_run();
}
