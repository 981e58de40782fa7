// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/resolver.h"

#include <string.h>

#include <htmtap/facts.h>

#include "pipeline/stretch.h"
#include "stream/footprint.h"
#include "symbols/function.h"
#include "values/program.h"

#define FIRST_NUMBERS 1024

HTMTAP_INLINE const void *numbered_get(const struct numbered *numbered, uint32_t number)
{
	return htmtap_likely(number < numbered->capacity) ? numbered->items[number] : NULL;
}

static void numbered_set(struct numbered *numbered, uint32_t number, const void *item)
{
	if (number >= numbered->capacity) {
		uint32_t capacity = MAX(2 * number, FIRST_NUMBERS);

		numbered->items = g_renew(const void *, numbered->items, capacity);
		memset(numbered->items + numbered->capacity, 0,
		       (capacity - numbered->capacity) * sizeof(item));
		numbered->capacity = capacity;
	}
	numbered->items[number] = item;
}

static void resolver_unmap(struct resolver *resolver)
{
	g_free(resolver->runs.items);
	g_free(resolver->sites.items);
	resolver->runs = resolver->sites = (struct numbered){};
}

void resolver_release(struct resolver *resolver)
{
	resolver_unmap(resolver);
	run_table_unref(resolver->table);
	namer_free(resolver->namer);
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
	resolver->table = run_table_new();
	resolver->stale = false;
	resolver->named = looks_up || traced->named;
	resolver->dictionary = traced->dictionary->id;
	resolver->map_generation = map_generation;
}

static enum htmtap_choice site_choose(const struct selection *selection, const struct site *site,
				      const struct code_names *names)
{
	const char **label = selection->labels;

	while (label && *label && *label != names->label)
		label++;
	if ((label && !*label) || (selection->marks && site->traced.type != HTMTAP_MARK))
		return HTMTAP_REJECT;
	return htmtap_filter_choose(&selection->filter, &site->traced);
}

/* Most sites have the names of the one before, so what follows from those is kept. */
static void site_derive(struct resolver *resolver, struct site *site, struct code_names *names)
{
	struct code_names *last = &resolver->last_names;
	bool same = names->sym == last->sym && names->dso == last->dso;

	names_derive(names, &site->traced, same ? last : NULL);
	if (resolver->selector &&
	    !(same && resolver->last_matches && names->inlined == last->inlined &&
	      names->aliases == last->aliases))
		resolver->last_matches = selector_match(resolver->selector, names);
	*last = *names;
	if (!resolver->selector)
		return;
	if (!(resolver->last_matches & MATCH_KEPT))
		site->choice = HTMTAP_REJECT;
	site->flags |= (resolver->last_matches & MATCH_FROM ? RUN_FROM : 0) |
		       (resolver->last_matches & MATCH_UNTIL ? RUN_UNTIL : 0);
}

/* NULL if it shows that the sites named before are stale */
static const struct site *resolver_add_site(struct resolver *resolver, const struct traced *traced,
					    uint32_t place)
{
	const struct stream *stream = resolver->stream;
	struct site *site = run_table_add_site(resolver->table);
	struct code_names names = {};

	traced->dictionary->site(traced->dictionary, place, &site->traced, &names);
	if (!traced->translated) {
		htmtap_translate(&stream->map, &resolver->recent, &site->traced.ip);
		if (site->traced.type == HTMTAP_INSN)
			htmtap_facts_find(&site->traced.facts, site->traced.insn);
	}
	site->choice = site_choose(stream->selection, site, &names);
	if (site->choice != HTMTAP_REJECT || resolver->selector || resolver->functions ||
	    stream->selection->probed) {
		if (resolver->namer &&
		    !namer_name_site(resolver->namer, resolver->table, site, &names))
			return NULL;
		site_derive(resolver, site, &names);
	}
	site->names = run_table_add_names(resolver->table, &names);
	site->flags |= (htmtap_untranslated(&site->traced.ip) ? RUN_UNTRANSLATED : 0) |
		       (site_is_foreign(&site->traced, stream->own_lp) ? RUN_FOREIGN : 0) |
		       (site->choice == HTMTAP_ASK_ACCESS ? RUN_ASKS : 0);
	return site;
}

static bool site_is_code(const struct site *site)
{
	return site->traced.type == HTMTAP_INSN && site->traced.ip.known & HTMTAP_HAS_EA;
}

static bool names_go_on(const struct code_names *last, const struct code_names *next)
{
	return last == next || (last->sym == next->sym && last->function == next->function &&
				last->dso == next->dso && last->label == next->label &&
				last->has_dso_ip == next->has_dso_ip);
}

/* Only names show where code falls into the next function. A file may hold anything. */
static bool site_goes_on(const struct site *last, const struct site *next)
{
	return names_go_on(last->names, next->names) &&
	       !((last->flags ^ next->flags) & RUN_FOREIGN) &&
	       last->traced.mode == next->traced.mode && site_is_code(last) && site_is_code(next) &&
	       !site_branch(&last->traced) && !(next->traced.flags & HTMTAP_DIVERTED);
}

/* All workers share the functions, under a lock. */
static const struct function *resolver_region(struct resolver *resolver, const struct site *site)
{
	const struct code_names *names = site->names;
	struct recent_region *recent = &resolver->regions[htmtap_hash(0, (uintptr_t)names->sym) >>
							  (64 - REGION_SLOT_BITS)];

	if (!names->sym || recent->sym != names->sym || recent->dso != names->dso ||
	    recent->function != names->function)
		*recent = (struct recent_region){ names->sym, names->dso, names->function,
						  functions_region(resolver->functions,
								   &site->traced, names) };
	return recent->region;
}

static struct run *resolver_make_run(struct resolver *resolver, const struct site **sites,
				     unsigned int length)
{
	struct run *run = run_table_add_run(resolver->table, length);

	for (unsigned int i = 0; i < length; i++) {
		const struct site *site = run->sites[i] = sites[i];

		run->kept |= (uint32_t)(site->choice != HTMTAP_REJECT) << i;
		run->kept_count += site->choice != HTMTAP_REJECT;
		run->with_data |= (uint32_t)(site->traced.parts != 0) << i;
		run->untranslated |= (uint32_t)((site->flags & RUN_UNTRANSLATED) != 0) << i;
		run->new_lines |=
			(uint32_t)(!i || (site->traced.ip.phys ^ sites[i - 1]->traced.ip.phys) >=
						 HTMTAP_CACHE_BLOCK)
			<< i;
		if (site->traced.parts && run->data_count++ < RUN_LISTED)
			run->listed[run->data_count - 1] = run->accesses << ACCESS_DATA_SHIFT | i;
		run->first_access[i] = run->accesses;
		run->accesses += site->traced.parts;
		run->flags |= site->flags;
	}
	if (resolver->stream->needs & NEED_PROGRAMS)
		run->program = program_compile(run, resolver->table);
	if (resolver->stream->needs & NEED_FOOTPRINTS)
		run->footprint = footprint_new(run, resolver->table);
	if (resolver->functions)
		run_classify(run, resolver->table, resolver_region(resolver, sites[0]));
	return run;
}

/* False if a site has shown the others to be stale, so that all must be found again. */
static bool resolver_find_sites(struct resolver *resolver, const struct traced *traced,
				const struct traced_run *run, const struct site **sites)
{
	/* Sites that are known are in no cache, and so they are waited for only once. */
	for (unsigned int i = 0; i < run->length; i++) {
		const char *known = numbered_get(&resolver->sites, run->numbers[i]);

		__builtin_prefetch(known);
		__builtin_prefetch(known ? known + sizeof(struct site) - 1 : NULL);
	}
	for (unsigned int i = 0; i < run->length; i++) {
		sites[i] = numbered_get(&resolver->sites, run->numbers[i]);
		if (sites[i])
			continue;
		sites[i] = resolver_add_site(resolver, traced, run->places[i]);
		if (!sites[i])
			return false;
		numbered_set(&resolver->sites, run->numbers[i], sites[i]);
	}
	return true;
}

/* NULL if the dictionary is bad */
static G_GNUC_NO_INLINE const struct run *
resolver_add_run(struct resolver *resolver, const struct traced *traced, uint32_t number)
{
	struct dictionary *dictionary = traced->dictionary;
	const struct site *sites[RUN_SITES];
	const struct run *first = NULL, **link = &first;
	struct traced_run given;

	dictionary->run(dictionary, number, &given);
	while (!dictionary->bad && !resolver_find_sites(resolver, traced, &given, sites)) {
		resolver_unmap(resolver);
		resolver->stale = true;
	}
	for (unsigned int start = 0, end; !dictionary->bad && start < given.length; start = end) {
		struct run *run;

		for (end = start + 1;
		     end < given.length && site_goes_on(sites[end - 1], sites[end]);)
			end++;
		*link = run = resolver_make_run(resolver, sites + start, end - start);
		link = &run->rest;
		given.accesses -= run->accesses;
	}
	dictionary->bad |= !first || given.accesses;
	if (dictionary->bad)
		return NULL;
	numbered_set(&resolver->runs, number, first);
	return first;
}

/* With @is_plain, which is a constant, the source has neither cycles nor repeats. */
HTMTAP_INLINE unsigned int resolver_find_runs(struct resolver *resolver,
					      const struct traced *traced, struct batch *batch,
					      bool is_plain)
{
	const struct htmtap_visits from = traced->visits;
	unsigned int selected = 0, flags = 0, records = 0;
	struct visit *visit = resolver->visits;

	for (unsigned int i = 0; i < from.count; i++)
		__builtin_prefetch(numbered_get(&resolver->runs, from.all[i].run));
	for (unsigned int i = 0; i < from.count; i++) {
		const struct htmtap_visit *given = &from.all[i];
		const struct run *run = numbered_get(&resolver->runs, given->run);
		unsigned int repeats = !is_plain && traced->repeats ? traced->repeats[i] : 1;
		unsigned int seq = given->seq, data = given->data;

		if (htmtap_unlikely(!run) &&
		    !(run = resolver_add_run(resolver, traced, given->run)))
			break;
		do {
			if (!is_plain && from.cycles)
				resolver->cycles[visit - resolver->visits] =
					from.first_cycle + from.cycles[i];
			if (!is_plain)
				resolver->repeats[visit - resolver->visits] = repeats;
			*visit++ = (struct visit){ run, run->kept, seq, data };
			data += run->accesses;
			seq += run->length;
			records += run->length * repeats;
			selected += run->kept_count * repeats;
			flags |= run->flags;
		} while (htmtap_unlikely(run = run->rest));
	}
	batch->count = visit - resolver->visits;
	batch->selected = selected;
	batch->flags = flags;
	return records;
}

unsigned int resolver_run(struct resolver *resolver, const struct traced *traced,
			  uint64_t map_generation, struct batch *batch)
{
	resolver_advance(resolver, traced, map_generation, batch);
	batch->table = resolver->table;
	batch->visits = resolver->visits;
	batch->first_seq = traced->visits.first_seq;
	batch->cycles = traced->visits.cycles ? resolver->cycles : NULL;
	batch->repeats = traced->repeats ? resolver->repeats : NULL;
	batch->addresses = traced->visits.addresses;
	batch->eas = traced->eas;
	batch->data = traced->data;
	batch->named = resolver->named;
	if (batch->cycles || batch->repeats)
		return resolver_find_runs(resolver, traced, batch, false);
	return resolver_find_runs(resolver, traced, batch, true);
}
