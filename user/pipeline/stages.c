// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stages.h"

#include <string.h>

#include <htmtap/facts.h>

#include "pipeline/state.h"
#include "symbols/function.h"

/* A site's state */
#define SITE_RESOLVED (1U << 0)
#define SITE_REJECTED (1U << 1)
#define SITE_ASK_ACCESS (1U << 2) /* the filter needs each record's data addresses */
#define SITE_UNTRANSLATED (1U << 3)
#define SITE_FOREIGN (1U << 4) /* the hypervisor's code or another partition's, so no task's */

#define ACCESS_TESTS (HTMTAP_TEST_LP | HTMTAP_TEST_ADDR | HTMTAP_TEST_LOGICAL)

void stages_init(struct stages *stages, struct worker *worker, struct selector *selector)
{
	stages->worker = worker;
	stages->selector = selector ? selector_state_new(selector) : NULL;
	stages->site_states = g_new0(uint8_t, MAX_SITES);
	if (worker->stream->needs & NEED_ASM) {
		stages->disasm = disasm_new();
		stages->spellings = g_new(const char *, MAX_SITES);
	}
}

void stages_release(struct stages *stages)
{
	selector_state_free(stages->selector);
	namer_free(stages->namer);
	disasm_free(stages->disasm);
	g_free(stages->site_states);
	g_free(stages->names);
	g_free(stages->spellings);
	g_free(stages->verdicts);
}

void stages_forget(struct stages *stages)
{
	memset(stages->site_states, 0, stages->worker->sites.count);
	stages->stale = false;
}

void stages_forget_sites(struct stages *stages)
{
	stages_forget(stages);
	if (stages->disasm) {
		disasm_free(stages->disasm);
		stages->disasm = disasm_new();
	}
}

bool stages_advance(struct stages *stages, const struct batch *batch, uint64_t map_generation,
		    uint64_t epoch)
{
	struct stream *stream = stages->worker->stream;
	bool looks_up = stream->needs & NEED_NAMES && symbols_active(stream->symbols);
	bool named = looks_up || batch->code, holds = named == stages->named;

	stages->named = named;
	if (named && !stages->names)
		stages->names = g_new(struct code_names, MAX_SITES);
	if (looks_up && !stages->namer) {
		stages->namer = namer_new(stream->symbols);
		holds = false;
	}
	if (map_generation != stages->map_generation) {
		stages->map_generation = map_generation;
		memset(&stages->recent, 0, sizeof(stages->recent));
		holds = false;
	}
	return (!stages->namer || namer_advance(stages->namer, epoch)) && holds;
}

bool stages_translate(struct stages *stages, const struct batch *batch)
{
	struct htmtap_address *at = batch->records.addresses + batch->records.first_address;
	const struct htmtap_address *end = batch->records.addresses + batch->records.end_address;
	const struct htmtap_map map = stages->worker->stream->map;
	bool all = true;

	if (batch->translated)
		for (; at < end; at++)
			all &= !htmtap_untranslated(at);
	else
		for (; at < end; at++)
			all &= htmtap_translate(&map, &stages->recent, at);
	return all;
}

static bool selection_has_label(const struct selection *selection, const char *name)
{
	for (const char **label = selection->labels; *label; label++)
		if (name == *label)
			return true;
	return false;
}

static unsigned int site_select(const struct selection *selection, const struct htmtap_site *site,
				const char *label)
{
	static const struct htmtap_address none;
	const struct htmtap_filter *filter = &selection->filter;

	if (!htmtap_filter_keeps_site(filter, &site->facts, site->mode, &site->ip) ||
	    (filter->tests & HTMTAP_TEST_LABEL &&
	     (site->type != HTMTAP_BUS || !selection_has_label(selection, label))))
		return SITE_REJECTED;
	if (site->parts && filter->tests & ACCESS_TESTS)
		return SITE_ASK_ACCESS;
	return htmtap_filter_keeps_access(filter, &site->facts, &site->ip, &none, &none)
		       ? 0
		       : SITE_REJECTED;
}

static bool site_name(struct stages *stages, uint32_t number, const struct code_names *given)
{
	const struct htmtap_site *site = &stages->worker->sites.all[number];

	if (stages->spellings)
		stages->spellings[number] = disasm_spell(stages->disasm, site);
	if (!stages->named)
		return true;
	stages->names[number] = *given;
	if (stages->namer && !namer_name_site(stages->namer, number, site, &stages->names[number]))
		return false;
	names_derive(&stages->names[number], site);
	return true;
}

/* False if it must first forget. */
static bool site_resolve(struct stages *stages, uint32_t number, bool translated)
{
	static const struct code_names none;
	struct worker *worker = stages->worker;
	const struct selection *selection = worker->stream->selection;
	struct htmtap_site *site = &worker->sites.all[number];
	const struct code_names *given = site->tag ? &worker->given[number] : &none;
	bool names_all = stages->selector || worker->stream->needs & NEED_STACKS;
	unsigned int state = SITE_RESOLVED;

	if (!translated) {
		htmtap_translate(&worker->stream->map, &stages->recent, &site->ip);
		if (site->type == HTMTAP_INSN)
			htmtap_facts_find(&site->facts, site->insn);
	}
	state |= site_select(selection, site, given->label);
	if (htmtap_untranslated(&site->ip))
		state |= SITE_UNTRANSLATED;
	if (site_is_foreign(site, worker->stream->own_lp))
		state |= SITE_FOREIGN;
	if ((!(state & SITE_REJECTED) || names_all) && !site_name(stages, number, given))
		return false;
	if (stages->selector && !selector_site(stages->selector, number, site,
					       stages->named ? &stages->names[number] : &none))
		state = (state | SITE_REJECTED) & ~SITE_ASK_ACCESS;
	stages->site_states[number] = state;
	return true;
}

/*
 * Resolves the sites of the records at the front that have one task, and returns how many records
 * those are. It ends before a site that shows the others to be stale.
 */
static unsigned int stages_resolve(struct stages *stages, const struct batch *batch)
{
	const struct htmtap_step *steps = batch->records.steps;
	const uint8_t *states = stages->site_states;
	const unsigned int mask = SITE_RESOLVED | (batch->task ? SITE_FOREIGN : 0);
	unsigned int i, count = batch->records.count, any = 0, expected = SITE_RESOLVED;

	for (i = 0; i < count; i++) {
		uint32_t site = steps[i].site;

		if (htmtap_unlikely((states[site] & mask) != expected)) {
			stages->stale =
				!states[site] && !site_resolve(stages, site, batch->translated);
			if (stages->stale || (i && (states[site] & mask) != expected))
				break;
			expected = states[site] & mask;
		}
		any |= states[site];
	}
	stages->run_states = any;
	return i;
}

static bool step_selected(const struct stages *stages, const struct batch *batch,
			  unsigned int index)
{
	unsigned int state = stages->site_states[batch_step(batch, index)->site];
	const struct htmtap_site *site = batch_site(batch, index);

	if (!(state & SITE_ASK_ACCESS))
		return !(state & SITE_REJECTED);
	return htmtap_filter_keeps_access(&stages->worker->stream->selection->filter, &site->facts,
					  &site->ip, batch_addr(batch, index),
					  batch_addr2(batch, index));
}

/*
 * Moves up to @limit of the first *@count records to the front. *@count becomes how many it saw.
 * @keep is the selector's.
 */
static unsigned int stages_select(const struct stages *stages, const struct batch *batch,
				  const bool *keep, unsigned int *count, uint64_t limit)
{
	const struct htmtap_batch *records = &batch->records;
	unsigned int kept = 0, seen = 0;

	if (!keep && !(stages->run_states & (SITE_REJECTED | SITE_ASK_ACCESS)))
		return *count = MIN(*count, limit);
	for (; seen < *count && kept < limit; seen++) {
		bool selected = (!keep || keep[seen]) && step_selected(stages, batch, seen);

		records->steps[kept] = records->steps[seen];
		if (records->cycles)
			records->cycles[kept] = records->cycles[seen];
		kept += selected;
	}
	*count = seen;
	return kept;
}

static void stages_name_data(struct stages *stages, struct batch *batch)
{
	const struct htmtap_batch *records = &batch->records;

	if (!stages->namer || !records->count ||
	    !(stages->worker->stream->needs & (NEED_ADDR_SYM | NEED_ADDR_TYPE | NEED_OWNER)))
		return;
	if (!batch->data) {
		batch->data = stages->worker->data;
		memset(batch->data + records->first_address, 0,
		       (records->end_address - records->first_address) * sizeof(*batch->data));
	}
	namer_name_data(stages->namer, batch);
}

/* Shows the selector the first @count records, which are @task's. */
static const bool *stages_ask_selector(struct stages *stages, struct batch batch,
				       unsigned int count, const struct task *task)
{
	if (!stages->selector)
		return NULL;
	batch.records.count = count;
	batch.task = task;
	batch.code = stages->named ? stages->names : NULL;
	if (stages->worker->stream->selection->vars)
		stages_name_data(stages, &batch);
	return selector_run(stages->selector, &batch);
}

/* Shows the sink's model the first @count records, which are @task's. */
static void stages_observe(struct stages *stages, struct batch batch, unsigned int count,
			   const struct task *task)
{
	struct consumer *model = worker_of(stages->worker)->pipeline->sink->model;

	if (!model || !count)
		return;
	if (!stages->verdicts)
		stages->verdicts = g_new(uint16_t, UINT16_MAX + 1);
	batch.records.count = count;
	batch.task = task;
	model->observe(model, &batch, stages->verdicts);
}

/* Cuts *@count down to records that are all the capture's own probes' or not, and says which. */
static bool stages_find_probes(struct stages *stages, struct batch batch, unsigned int *count)
{
	struct probes *probes = worker_of(stages->worker)->pipeline->probes;
	bool are_probes;

	if (!probes || !*count)
		return false;
	batch.records.count = *count;
	batch.code = stages->named ? stages->names : NULL;
	*count = probes_take(probes, &batch, stages->worker->stream->own_lp, &are_probes);
	return are_probes;
}

struct batch stages_run(struct stages *stages, struct batch *batch, uint64_t limit,
			struct dropped *dropped)
{
	unsigned int seen = stages_resolve(stages, batch), kept = 0;
	const struct task *task = stages->run_states & SITE_FOREIGN ? NULL : batch->task;
	struct batch front;
	const bool *keep;

	batch->sites = stages->worker->sites.all;
	if (stages_find_probes(stages, *batch, &seen)) {
		*dropped = (struct dropped){ seen, true };
		batch_split(batch, seen);
		return (struct batch){};
	}
	keep = stages_ask_selector(stages, *batch, seen, task);
	stages_observe(stages, *batch, seen, task);
	if (task_selected(&stages->worker->stream->selection->tasks, task))
		kept = stages_select(stages, batch, keep, &seen, limit);
	*dropped = (struct dropped){ seen - kept };
	front = batch_split(batch, seen);
	front.records.count = kept;
	front.task = task;
	front.verdicts = stages->verdicts;
	front.code = stages->named ? stages->names : NULL;
	front.spellings = stages->spellings;
	stages_name_data(stages, &front);
	return front;
}

unsigned int stages_count_untranslated(const struct stages *stages, const struct batch *batch,
				       bool data_translated)
{
	unsigned int count = 0;

	if (data_translated && !(stages->run_states & SITE_UNTRANSLATED))
		return 0;
	for (unsigned int i = 0; i < batch->records.count; i++)
		count += stages->site_states[batch_step(batch, i)->site] & SITE_UNTRANSLATED ||
			 htmtap_untranslated(batch_addr(batch, i)) ||
			 htmtap_untranslated(batch_addr2(batch, i));
	return count;
}
