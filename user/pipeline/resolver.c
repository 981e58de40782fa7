// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/resolver.h"

#include <string.h>

#include "base/memory.h"

#define RUNS_AHEAD 16 /* a real program has more runs than the caches hold */

void resolver_unmap(struct resolver *resolver)
{
	array_free(resolver->runs.items);
	array_free(resolver->sites.items);
	resolver->runs = resolver->sites = (struct numbered){};
	resolver->next_fresh = resolver->fresh_count;
	shared_code_leave(resolver->exchange, g_steal_pointer(&resolver->shared));
}

void resolver_release(struct resolver *resolver)
{
	resolver_unmap(resolver);
	run_table_unref(resolver->table);
	namer_free(resolver->namer);
}

static void resolver_begin_table(struct resolver *resolver, uint64_t family)
{
	struct code_terms terms = { family, resolver->map_generation, .named = resolver->named };

	if (resolver->namer)
		terms.names_generation = namer_generation(resolver->namer);
	resolver->shared = family ? shared_code_join(resolver->exchange, terms) : NULL;
	resolver->table = run_table_new(family ? resolver->shared->table : NULL);
}

/* Begins another table if the old one's sites may not hold for @batch. */
static void resolver_advance(struct resolver *resolver, const struct traced *traced,
			     uint64_t map_generation, const struct batch *batch)
{
	const struct stream *stream = resolver->stream;
	bool looks_up = stream->needs & NEED_NAMES && symbols_active(stream->symbols);
	bool holds = resolver->table && !resolver->stale &&
		     resolver->named == (looks_up || traced->named) &&
		     resolver->dictionary == traced->dictionary->id &&
		     resolver->map_generation == map_generation;

	if (looks_up && !resolver->namer) {
		resolver->namer = namer_new(stream->symbols);
		holds = false;
	}
	if (resolver->namer) {
		holds &= namer_advance(resolver->namer, batch->epoch);
		holds &= namer_enter_task(resolver->namer, batch->thread);
	}
	if (holds)
		return;
	if (resolver->map_generation != map_generation)
		memset(&resolver->recent, 0, sizeof(resolver->recent));
	resolver_unmap(resolver);
	run_table_unref(resolver->table);
	resolver->stale = false;
	resolver->named = looks_up || traced->named;
	resolver->dictionary = traced->dictionary->id;
	resolver->map_generation = map_generation;
	resolver_begin_table(resolver, traced->dictionary->family);
}

/* Visits are being added to the resolver's columns. */
struct resolution {
	struct visit *visit; /* the next */
	struct resolved_part part;
};

/* Returns @at with an empty part. */
static struct resolution resolver_end_part(struct resolver *resolver, struct resolution at)
{
	at.part.end = at.visit - resolver->visits;
	resolver->parts[resolver->part_count] = at.part;
	resolver->part_count += at.part.records != 0;
	return (struct resolution){ at.visit };
}

/* Adds the source's visit @index. False if the dictionary is bad. */
static bool resolver_take(struct resolver *resolver, const struct traced *traced,
			  unsigned int index, struct resolution *at)
{
	const struct htmtap_visits *from = &traced->visits;
	const struct htmtap_visit *given = &from->all[index];
	const struct run *first = numbered_get(&resolver->runs, given->run)
					  ?: resolver_add_run(resolver, traced, index);
	unsigned int repeats = traced->repeats ? traced->repeats[index] : 1;
	unsigned int seq = given->seq, data = given->data;

	for (const struct run *run = first; run; run = run->rest) {
		size_t own = at->visit - resolver->visits;

		if ((run->flags ^ at->part.flags) & resolver->part_flags)
			*at = resolver_end_part(resolver, *at);
		if (from->cycles)
			resolver->cycles[own] = from->first_cycle + from->cycles[index];
		resolver->repeats[own] = repeats;
		*at->visit++ = (struct visit){ run, run->kept, seq, data };
		data += run->accesses;
		seq += run->length;
		at->part.records += run->length * repeats;
		at->part.selected += run->kept_count * repeats;
		at->part.flags |= run->flags;
	}
	return first;
}

/*
 * Does the same from @index on while the runs are known, in one piece, and bring no flag that the
 * part lacks. Returns the next index.
 */
static G_GNUC_NO_INLINE unsigned int resolver_take_plain(struct resolver *resolver,
							 const struct htmtap_visits *from,
							 unsigned int index, struct resolution *at)
{
	const struct htmtap_visit *given = from->all + index, *end = from->all + from->count;
	const unsigned int flags = at->part.flags, kind = flags & resolver->part_flags;
	const unsigned int tested = ~flags | resolver->part_flags | RUN_GOES_ON;
	const struct numbered runs = resolver->runs;
	unsigned int records = 0, selected = 0;
	struct visit *visit = at->visit;

	for (; given < end; given++, visit++) {
		const struct run *run = numbered_get(&runs, given->run);

		if (end - given > RUNS_AHEAD)
			__builtin_prefetch(numbered_get(&runs, given[RUNS_AHEAD].run));
		if (htmtap_unlikely(!run || (run->flags & tested) != kind))
			break;
		*visit = (struct visit){ run, run->kept, given->seq, given->data };
		records += run->length;
		selected += run->kept_count;
	}
	for (size_t i = index, own = at->visit - resolver->visits;
	     from->cycles && from->all + i < given; i++)
		resolver->cycles[own++] = from->first_cycle + from->cycles[i];
	at->visit = visit;
	at->part.records += records;
	at->part.selected += selected;
	return given - from->all;
}

static void resolver_find_runs(struct resolver *resolver, const struct traced *traced)
{
	const struct htmtap_visits *from = &traced->visits;
	struct resolution at = { resolver->visits };

	/* With repeats a run comes only once, so none is in the cache. */
	for (unsigned int i = 0; traced->repeats && i < from->count; i++)
		__builtin_prefetch(numbered_get(&resolver->runs, from->all[i].run));
	resolver->next_fresh = resolver->fresh_count;
	for (unsigned int i = 0; i < from->count && resolver_take(resolver, traced, i++, &at);)
		if (!traced->repeats)
			i = resolver_take_plain(resolver, from, i, &at);
	resolver_end_part(resolver, at);
}

unsigned int resolver_run(struct resolver *resolver, const struct traced *traced,
			  uint64_t map_generation, struct batch *batch)
{
	unsigned int records = 0;

	resolver_advance(resolver, traced, map_generation, batch);
	batch->table = resolver->table;
	batch->visits = resolver->visits;
	batch->first_seq = traced->visits.first_seq;
	batch->cycles = traced->visits.cycles ? resolver->cycles : NULL;
	batch->repeats = traced->repeats ? resolver->repeats : NULL;
	batch->addresses = traced->visits.addresses;
	batch->eas = traced->eas;
	batch->data = traced->data;
	batch->syms = traced->syms;
	batch->named = resolver->named;
	/* A page's owner depends on the mode. */
	resolver->part_flags = RUN_FOREIGN | (resolver->stream->needs & NEED_OWNER ? RUN_USER : 0);
	resolver->part_count = 0;
	resolver_find_runs(resolver, traced);
	for (unsigned int i = 0; i < resolver->part_count; i++)
		records += resolver->parts[i].records;
	return records;
}
