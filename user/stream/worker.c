// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/worker.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"

/* Enough for a piece of a dump, unless it is damaged */
#define WORKER_STEPS ((size_t)24 * 1024)
#define WORKER_ADDRESSES ((size_t)12 * 1024)
#define FIRST_SITES (1U << 17)
/* A table that fills up begins again, so many times as large. */
#define GROWTH 4

/* It has no padding. */
struct given_site {
	struct htmtap_site site;
	struct code_names names;
};

#define GIVEN_WORDS (sizeof(struct given_site) / sizeof(uint64_t))

void dictionary_renew(struct dictionary *dictionary)
{
	static atomic_ullong last;

	dictionary->id = ++last;
}

static void worker_describe_run(struct dictionary *dictionary, uint32_t number,
				struct traced_run *run)
{
	const struct worker *worker = container_of(dictionary, struct worker, dictionary);

	run->length = htmtap_runs_sites(&worker->runs, number, run->numbers);
	run->accesses = 0;
	for (unsigned int i = 0; i < run->length; i++) {
		run->places[i] = run->numbers[i];
		run->accesses += worker->sites.all[run->numbers[i]].parts;
	}
}

static const struct given_site *worker_given(const struct worker *worker, uint32_t number)
{
	return (void *)counts_key(&worker->given, g_array_index(worker->entries, uint32_t, number));
}

static void worker_describe_site(struct dictionary *dictionary, uint32_t number,
				 struct htmtap_site *site, struct code_names *names)
{
	const struct worker *worker = container_of(dictionary, struct worker, dictionary);

	*site = worker->sites.all[number];
	if (site->tag)
		*names = worker_given(worker, number)->names;
}

static void worker_renew_runs(struct worker *worker, uint32_t capacity)
{
	g_free(worker->runs.nodes);
	htmtap_runs_init(&worker->runs, g_malloc0(htmtap_runs_size(capacity)), capacity);
	dictionary_renew(&worker->dictionary);
}

static void worker_renew_sites(struct worker *worker, uint32_t capacity)
{
	uint32_t generation = worker->sites.generation;

	g_free(worker->sites.all);
	counts_clear(&worker->given);
	htmtap_sites_init(&worker->sites, table_malloc0(htmtap_sites_size(capacity)), capacity);
	worker->sites.generation = generation + 1;
	worker_renew_runs(worker, capacity);
}

void worker_init(struct worker *worker, struct stream *stream)
{
	worker->stream = stream;
	worker->dictionary =
		(struct dictionary){ .run = worker_describe_run, .site = worker_describe_site };
	counts_init(&worker->given, GIVEN_WORDS, 1);
	worker->entries = g_array_new(false, false, sizeof(uint32_t));
	worker_renew_sites(worker, FIRST_SITES);
	worker->steps = g_new(struct htmtap_step, WORKER_STEPS);
	worker->addresses = g_new(struct htmtap_address, WORKER_ADDRESSES);
	worker->cycles = g_new(__u64, WORKER_STEPS);
}

void worker_release(struct worker *worker)
{
	g_free(worker->sites.all);
	counts_release(&worker->given);
	g_array_unref(worker->entries);
	g_free(worker->runs.nodes);
	g_free(worker->steps);
	g_free(worker->addresses);
	g_free(worker->cycles);
}

bool worker_has_room(const struct worker *worker)
{
	return htmtap_sites_fit_batch(&worker->sites) &&
	       worker->steps_kept + HTMTAP_STEPS <= WORKER_STEPS &&
	       worker->addresses_kept + HTMTAP_ADDRESSES <= WORKER_ADDRESSES;
}

struct htmtap_batch worker_columns(const struct worker *worker)
{
	worker->addresses[worker->addresses_kept] = (struct htmtap_address){};
	return (struct htmtap_batch){
		.steps = worker->steps + worker->steps_kept,
		.addresses = worker->addresses + worker->addresses_kept,
		.cycles = worker->cycles + worker->steps_kept,
		.first_address = 1,
		.end_address = 1,
	};
}

void worker_keep(struct worker *worker, size_t steps, size_t addresses)
{
	worker->steps_kept += steps;
	worker->addresses_kept += addresses;
}

void worker_reuse(struct worker *worker, unsigned int batches)
{
	const struct htmtap_sites *sites = &worker->sites;

	worker->steps_kept = worker->addresses_kept = 0;
	worker->reuses++;
	if (sites->capacity - sites->count < batches * HTMTAP_BATCH_SITES)
		worker_renew_sites(worker, MIN(GROWTH * sites->capacity, MAX_NUMBERS));
}

/* The index of the sites has never been used, so its megabytes need no clearing. */
void worker_drop_sites(struct worker *worker, uint32_t most)
{
	if (worker->sites.capacity < most + HTMTAP_BATCH_SITES)
		worker_renew_sites(worker, 1U << g_bit_storage(most + HTMTAP_BATCH_SITES));
	worker->sites.count = 0;
	worker->sites.generation++;
	counts_clear(&worker->given);
	htmtap_runs_clear(&worker->runs);
	dictionary_renew(&worker->dictionary);
}

struct traced worker_fold(struct worker *worker, const struct htmtap_batch *steps)
{
	if (!htmtap_runs_fit_batch(&worker->runs))
		worker_renew_runs(worker, MIN(GROWTH * worker->runs.capacity, MAX_NUMBERS));
	return (struct traced){
		htmtap_runs_fold(&worker->runs, worker->sites.all, steps, worker->visits),
		&worker->dictionary,
		steps->count,
	};
}

uint32_t worker_site(struct worker *worker, const struct htmtap_site *site,
		     const struct code_names *names)
{
	union {
		struct given_site given;
		uint64_t words[GIVEN_WORDS];
	} key = { { *site, names ? *names : (struct code_names){} } };
	size_t fresh = worker->given.count;
	size_t entry = counts_find(&worker->given, key.words, GIVEN_WORDS);
	uint64_t *number = counts_values(&worker->given, entry);

	if (entry == fresh) {
		key.given.site.tag = 1;
		*number = htmtap_sites_add(&worker->sites, &key.given.site);
		g_array_set_size(worker->entries, *number + 1);
		g_array_index(worker->entries, uint32_t, *number) = entry;
	}
	return *number;
}
