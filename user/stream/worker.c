// SPDX-License-Identifier: GPL-2.0-or-later
#include "stream/worker.h"

#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"

/* Enough for a piece of a dump, unless it is damaged */
#define WORKER_VISITS ((size_t)96 * 1024)
#define WORKER_ADDRESSES ((size_t)48 * 1024)
#define FIRST_SITES (1U << 16)
#define GROWTH 2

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

	run->length = worker->table.runs[number].length;
	run->accesses = worker->table.runs[number].accesses;
	for (unsigned int i = 0; i < run->length; i++)
		run->places[i] = run->numbers[i] = htmtap_run_sites(&worker->table, number)[i];
}

static const struct given_site *worker_given(const struct worker *worker, uint32_t number)
{
	return (void *)counts_key(&worker->given, g_array_index(worker->entries, uint32_t, number));
}

static void worker_describe_site(struct dictionary *dictionary, uint32_t number,
				 struct htmtap_site *site, struct code_names *names)
{
	const struct worker *worker = container_of(dictionary, struct worker, dictionary);

	*site = worker->table.sites[number];
	if (site->tag)
		*names = worker_given(worker, number)->names;
}

void worker_init(struct worker *worker, struct stream *stream)
{
	worker->stream = stream;
	worker->dictionary =
		(struct dictionary){ .run = worker_describe_run, .site = worker_describe_site };
	counts_init(&worker->given, GIVEN_WORDS, 1);
	worker->entries = g_array_new(false, false, sizeof(uint32_t));
	htmtap_table_init(&worker->table, large_malloc0(htmtap_table_size(FIRST_SITES)),
			  FIRST_SITES);
	dictionary_renew(&worker->dictionary);
	worker->visits = g_new(struct htmtap_visit, WORKER_VISITS);
	worker->addresses = g_new(struct htmtap_address, WORKER_ADDRESSES);
	worker->cycles = g_new(__u64, WORKER_VISITS);
}

void worker_release(struct worker *worker)
{
	g_free(worker->table.sites);
	counts_release(&worker->given);
	g_array_unref(worker->entries);
	g_free(worker->visits);
	g_free(worker->addresses);
	g_free(worker->cycles);
}

bool worker_has_room(const struct worker *worker)
{
	return htmtap_table_fits(&worker->table, 1) &&
	       worker->visits_kept + HTMTAP_VISITS <= WORKER_VISITS &&
	       worker->addresses_kept + HTMTAP_ADDRESSES <= WORKER_ADDRESSES;
}

struct htmtap_visits worker_columns(const struct worker *worker)
{
	worker->addresses[worker->addresses_kept] = (struct htmtap_address){};
	return (struct htmtap_visits){
		.all = worker->visits + worker->visits_kept,
		.addresses = worker->addresses + worker->addresses_kept,
		.cycles = worker->cycles + worker->visits_kept,
		.first_address = 1,
		.end_address = 1,
	};
}

void worker_keep(struct worker *worker, size_t visits, size_t addresses)
{
	worker->visits_kept += visits;
	worker->addresses_kept += addresses;
}

/* Starts the numbers again. */
static void worker_clear(struct worker *worker)
{
	htmtap_table_clear(&worker->table);
	counts_clear(&worker->given);
	dictionary_renew(&worker->dictionary);
}

void worker_reuse(struct worker *worker, unsigned int batches)
{
	struct htmtap_table *table = &worker->table;
	uint32_t capacity = GROWTH * table->capacity;
	void *old = table->sites;

	worker->visits_kept = worker->addresses_kept = 0;
	worker->reuses++;
	if (htmtap_table_fits(table, batches))
		return;
	if (capacity > MAX_NUMBERS) {
		worker_clear(worker);
		return;
	}
	htmtap_table_move(table, large_malloc0(htmtap_table_size(capacity)), capacity);
	g_free(old);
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
		*number = htmtap_site_add(&worker->table, &key.given.site);
		g_array_set_size(worker->entries, *number + 1);
		g_array_index(worker->entries, uint32_t, *number) = entry;
	}
	return *number;
}
