// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the sites and runs that a resolver meets for the first time, or adopts them. */
#include "pipeline/resolver.h"

#include <htmtap/facts.h>

#include "base/memory.h"
#include "pipeline/stretch.h"
#include "stream/footprint.h"
#include "symbols/function.h"
#include "symbols/kallsyms.h"
#include "values/program.h"

#define VISITS_AHEAD 256 /* among which fresh runs are looked for */

static void numbered_set(struct numbered *numbered, uint32_t number, const void *item)
{
	if (number >= numbered->capacity)
		numbered->items =
			array_reach(numbered->items, &numbered->capacity, number, sizeof(item));
	numbered->items[number] = item;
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

static bool site_has_odd_data(const struct htmtap_site *site)
{
	return site->parts > (site->type != HTMTAP_MARK);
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
	site->flags |= (htmtap_untranslated(&site->traced.ip) ? RUN_UNTRANSLATED : RUN_TRANSLATED) |
		       (site_is_foreign(&site->traced, stream->own_lp) ? RUN_FOREIGN : 0) |
		       (site->choice == HTMTAP_ASK_ACCESS ? RUN_ASKS : 0) |
		       (site_has_odd_data(&site->traced) ? RUN_ODD_DATA : 0) |
		       (site->traced.mode == HTMTAP_MODE_USER ? RUN_USER : 0);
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
			run->listed[run->data_count - 1] = i;
		run->first_access[i] = run->accesses;
		run->accesses += site->traced.parts;
		run->flags |= site->flags;
	}
	if (resolver->stream->needs & NEED_PROGRAMS)
		run->program = program_compile(run, resolver->table);
	if (resolver->stream->needs & NEED_FOOTPRINTS)
		run->footprint = footprint_new(run, resolver->table);
	if (resolver->functions && (resolver->named || !resolver->stacks_need_names))
		run_classify(run, resolver->table, resolver_region(resolver, sites[0]));
	return run;
}

static bool resolver_adopts(struct resolver *resolver, const struct site *site)
{
	return !site->basis || namer_adopts(resolver->namer, site);
}

HTMTAP_INLINE const struct site *resolver_offered_site(const struct resolver *resolver,
						       uint32_t number)
{
	return resolver->shared ? offers_find(&resolver->shared->sites, number) : NULL;
}

/* False if a site has shown the others to be stale, so that all must be found again. */
static bool resolver_find_sites(struct resolver *resolver, const struct traced *traced,
				const struct traced_run *run, const struct site **sites)
{
	for (unsigned int i = 0; i < run->length; i++) {
		sites[i] = numbered_get(&resolver->sites, run->numbers[i]);
		if (sites[i])
			continue;
		sites[i] = resolver_offered_site(resolver, run->numbers[i]);
		if (sites[i] && resolver_adopts(resolver, sites[i]))
			continue;
		sites[i] = resolver_add_site(resolver, traced, run->places[i]);
		if (!sites[i])
			return false;
		if (resolver->shared && sites[i]->basis != BASIS_PRIVATE &&
		    !traced->dictionary->bad)
			offers_add(&resolver->shared->sites, run->numbers[i], sites[i]);
		else
			numbered_set(&resolver->sites, run->numbers[i], sites[i]);
	}
	return true;
}

/* NULL if none will do. All sites of an offered run have one basis, so one is tested. */
static const struct run *resolver_adopt_run(struct resolver *resolver,
					    struct dictionary *dictionary,
					    const struct fresh_run *fresh)
{
	const struct run *first = fresh->offered;
	unsigned int length = 0, accesses = 0;

	for (const struct run *run = first; run; run = run->rest) {
		length += run->length;
		accesses += run->accesses;
	}
	if (!first || !dictionary->has_shape(dictionary, fresh->number, length, accesses))
		return NULL;
	return resolver_adopts(resolver, first->sites[0]) ? first : NULL;
}

static bool sites_can_be_offered(const struct site **sites, unsigned int length)
{
	const struct site *first = sites[0], *last = sites[length - 1];

	for (unsigned int i = 1; i < length; i++)
		if (sites[i]->basis != first->basis)
			return false;
	/* Pages that are not described yet all have the same basis. */
	if (first->basis && (first->traced.ip.logical ^ last->traced.ip.logical) >= SMALLEST_PAGE)
		return false;
	return first->basis != BASIS_PRIVATE;
}

/* NULL if the dictionary is bad */
static const struct run *resolver_learn_run(struct resolver *resolver, const struct traced *traced,
					    struct fresh_run *fresh)
{
	struct dictionary *dictionary = traced->dictionary;
	const struct site *sites[RUN_SITES];
	const struct run *first = NULL, **link = &first;
	struct traced_run *given = &fresh->given;

	if (fresh->offered)
		dictionary->run(dictionary, fresh->number, given);
	while (!dictionary->bad && !resolver_find_sites(resolver, traced, given, sites)) {
		resolver_unmap(resolver);
		resolver->stale = true;
	}
	for (unsigned int start = 0, end; !dictionary->bad && start < given->length; start = end) {
		struct run *run;

		for (end = start + 1;
		     end < given->length && site_goes_on(sites[end - 1], sites[end]);)
			end++;
		*link = run = resolver_make_run(resolver, sites + start, end - start);
		link = &run->rest;
		run->flags |= end < given->length ? RUN_GOES_ON : 0;
		given->accesses -= run->accesses;
	}
	dictionary->bad |= !first || given->accesses;
	if (dictionary->bad)
		return NULL;
	if (resolver->shared && sites_can_be_offered(sites, given->length))
		offers_add(&resolver->shared->runs, fresh->number, first);
	return first;
}

static void resolver_list_fresh(struct resolver *resolver, const struct htmtap_visits *from,
				unsigned int index)
{
	unsigned int end = MIN(from->count, index + VISITS_AHEAD), count = 0;

	for (; index < end && count < FRESH_RUNS; index++) {
		resolver->fresh[count].number = from->all[index].run;
		count += !numbered_get(&resolver->runs, from->all[index].run);
	}
	resolver->fresh_count = count;
	resolver->next_fresh = 0;
}

/*
 * Lists the next fresh runs from visit @index on. What they are made of is in no cache, and each
 * load leads to the next. So it takes each step for all of them, and the misses overlap.
 */
static void resolver_foresee(struct resolver *resolver, const struct traced *traced,
			     unsigned int index)
{
	const struct site *known[FRESH_RUNS * RUN_SITES];
	struct fresh_run *fresh, *end;
	unsigned int count = 0;

	resolver_list_fresh(resolver, &traced->visits, index);
	end = resolver->fresh + resolver->fresh_count;
	for (fresh = resolver->fresh; fresh < end; fresh++) {
		fresh->offered = resolver->shared
					 ? offers_find(&resolver->shared->runs, fresh->number)
					 : NULL;
		if (fresh->offered) {
			__builtin_prefetch(fresh->offered);
			__builtin_prefetch(fresh->offered->sites);
		} else {
			traced->dictionary->run(traced->dictionary, fresh->number, &fresh->given);
		}
	}
	for (fresh = resolver->fresh; fresh < end && !traced->dictionary->bad; fresh++) {
		if (fresh->offered)
			known[count++] = fresh->offered->sites[0];
		for (unsigned int i = 0; !fresh->offered && i < fresh->given.length; i++) {
			uint32_t number = fresh->given.numbers[i];

			known[count] = numbered_get(&resolver->sites, number)
					       ?: resolver_offered_site(resolver, number);
			count += known[count] != NULL;
		}
	}
	for (unsigned int i = 0; i < count; i++) {
		__builtin_prefetch(&known[i]->traced.ip.known);
		__builtin_prefetch(known[i]->names);
		__builtin_prefetch(&known[i]->names->has_dso_ip);
		__builtin_prefetch(&known[i]->names->function);
	}
}

const struct run *resolver_add_run(struct resolver *resolver, const struct traced *traced,
				   unsigned int index)
{
	uint32_t number = traced->visits.all[index].run;
	const struct run *run;
	struct fresh_run *fresh;

	while (resolver->next_fresh < resolver->fresh_count &&
	       resolver->fresh[resolver->next_fresh].number != number)
		resolver->next_fresh++;
	if (resolver->next_fresh == resolver->fresh_count)
		resolver_foresee(resolver, traced, index);
	fresh = &resolver->fresh[resolver->next_fresh++];
	run = resolver_adopt_run(resolver, traced->dictionary, fresh)
		      ?: resolver_learn_run(resolver, traced, fresh);
	numbered_set(&resolver->runs, number, run);
	return run;
}
