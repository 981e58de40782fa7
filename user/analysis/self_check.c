// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/self_check.h"

#include <htmtap/operands.h>

/* What an effective page has led to */
enum {
	PAGE_KEY,
	PAGE_EXCURSIONS, /* when it last did */
	PAGE_OLD_KEY,
	PAGE_CHANGED_UNSEEN, /* from the old key, with no reason in the trace */
	PAGE_WORDS
};

static void check_fail(struct self_check *check, enum check_kind kind, struct position at)
{
	if (!check->results[kind].failed++)
		check->results[kind].first = at;
}

/*
 * Another core can move a page at any time, but it cannot move it there and back so that this one
 * takes no interrupt on the way.
 */
static bool check_mapping(struct self_check *check, uint32_t pid, const struct htmtap_address *at)
{
	uint64_t name[] = { is_user_address(at->ea) ? pid : 0, at->ea >> SHADOW_SHIFT };
	uint64_t *page = counts_at(&check->pages, name, G_N_ELEMENTS(name)), key = address_key(at);
	bool is_unseen = page[PAGE_EXCURSIONS] == check->excursions, holds = true;

	check->results[CHECK_PAGES].tested += !!page[PAGE_KEY];
	page[PAGE_EXCURSIONS] = check->excursions;
	if (page[PAGE_KEY] == key)
		return true;
	if (page[PAGE_OLD_KEY] == key)
		holds = !is_unseen && !page[PAGE_CHANGED_UNSEEN];
	page[PAGE_OLD_KEY] = holds ? page[PAGE_KEY] : 0;
	page[PAGE_KEY] = key;
	page[PAGE_CHANGED_UNSEEN] = is_unseen;
	return holds;
}

static void check_page(struct self_check *check, const struct batch *batch,
		       const struct htmtap_address *at, uint64_t seq)
{
	uint64_t linear = at->known & HTMTAP_HAS_LOGICAL ? linear_key(at->ea, at->lp) : 0;

	if ((at->known & (HTMTAP_TRACED | HTMTAP_UNSTABLE)) != HTMTAP_TRACED)
		return;
	check->results[CHECK_PAGES].tested += !!linear;
	if (linear ? linear != address_key(at)
		   : !check_mapping(check, batch->thread ? batch->thread->pid : 0, at))
		check_fail(check, CHECK_PAGES,
			   (struct position){ batch->source, batch->window, seq });
}

/* tlbie and its kin, and the registers that say whose page tables hold */
static bool site_may_remap(const struct htmtap_site *site)
{
	unsigned int xo = htmtap_bits32(site->insn, 21, 30);

	return site->mode != HTMTAP_MODE_USER && htmtap_bits32(site->insn, 0, 5) == 31 &&
	       (xo % 32 == 18 ||
		(xo == 467 && htmtap_spr_special(htmtap_spr_number(site->insn)) == HTMTAP_SYSTEM));
}

static void check_pages(struct self_check *check, const struct batch *batch,
			const struct visit *visit)
{
	check_page(check, batch, &visit->run->sites[0]->traced.ip, visit_seq(batch, visit));
	for (unsigned int i = 0; i < visit->run->length; i++) {
		struct record rec = visit_record(batch, visit, i);

		check->excursions += site_may_remap(rec.site);
		check_page(check, batch, rec.addr, rec.seq);
		check_page(check, batch, record_addr2(&rec), rec.seq);
	}
}

static void check_visit(struct self_check *check, const struct batch *batch,
			const struct visit *visit, const struct program *program,
			struct moved *moved)
{
	const struct htmtap_site *first = &visit->run->sites[0]->traced;
	struct position at = { batch->source, batch->window, visit_seq(batch, visit) };
	bool goes_on = at.seq == check->tracker.core->next_seq;
	const struct op *contradiction;
	struct joint joint = {};

	check->excursions += !tracker_goes_on(&check->tracker, batch, visit, program);
	tracker_join(&check->tracker, batch, visit, program, &joint);
	if (first->ip.known & HTMTAP_HAS_EA && !check->tracker.core->in_firmware)
		check->results[CHECK_FLOW].tested += visit->run->length - !goes_on;
	if (joint.is_unexplained)
		check_fail(check, CHECK_FLOW, at);
	check_pages(check, batch, visit);
	contradiction = tracker_run(&check->tracker, batch, visit, program, moved);
	if (contradiction) {
		at.seq += contradiction->site;
		check_fail(check, contradiction->kind == OP_ADDRESS ? CHECK_ADDRESSES : CHECK_FLOW,
			   at);
	}
}

static int check_batch(struct consumer *consumer, void *state, const struct batch *batch)
{
	struct self_check *check = container_of(consumer, struct self_check, consumer);
	struct machine *machine = &check->tracker.machine;
	struct moved moved[BATCH_ADDRESSES];
	struct renumbering renumbering;

	tracker_enter(&check->tracker, batch);
	batch_for_each_visit(visit, batch) {
		const struct program *program = visit_program(visit, batch->visits + batch->count);

		if (program->is_followed) {
			check_visit(check, batch, visit, program, moved);
			continue;
		}
		check->excursions += !!(visit->run->flags & RUN_FOREIGN);
		tracker_run(&check->tracker, batch, visit, program, moved);
	}
	tracker_exit(&check->tracker, batch);
	check->results[CHECK_ADDRESSES].tested = machine->tallies[PREDICTED_ADDRESS][SURE].tested;
	if (machine->unknowns.count >
	    SPARE_UNKNOWNS + SLOTS * g_hash_table_size(check->tracker.threads)) {
		renumbering_begin(&renumbering, &machine->unknowns);
		tracker_keep(&check->tracker, &renumbering);
		renumbering_end(&renumbering);
	}
	return 0;
}

/* Time goes forward on one CPU, and only a switch or an exec changes the thread. */
static bool mark_follows(const struct task_switch *last, const struct task_switch *mark)
{
	if (mark->task->cpu != last->task->cpu || (mark->time_ns && mark->time_ns < last->time_ns))
		return false;
	return mark->task->tid == last->task->tid || mark->cause == SWITCH_SCHEDULE ||
	       (mark->cause == SWITCH_EXEC && mark->task->pid == last->task->pid);
}

void self_check_event(struct self_check *check, const struct event *event)
{
	tracker_event(&check->tracker, event);
	if (event->kind == EVENT_END || event->kind == EVENT_MAP)
		counts_clear(&check->pages);
	if (event_cuts(event))
		check->last_mark.task = NULL;
	if (event->kind != EVENT_SWITCH)
		return;
	check->results[CHECK_MARKS].tested += !!check->last_mark.task;
	if (check->last_mark.task && !mark_follows(&check->last_mark, &event->task_switch))
		check_fail(
			check, CHECK_MARKS,
			(struct position){ event->source, event->window, event->task_switch.seq });
	check->last_mark = event->task_switch;
}

void self_check_init(struct self_check *check)
{
	*check = (struct self_check){
		.consumer = { NEED_PROGRAMS, .ordered = true, .batch = check_batch },
		.results = {
			{ "flow", "each instruction follows from the last" },
			{ "addresses", "each address that registers predict is the traced one" },
			{ "pages", "each page leads to one place while it is mapped" },
			{ "marks", "each context mark follows from the last" },
		},
		.excursions = 1,
	};
	tracker_init(&check->tracker, false);
	counts_init(&check->pages, 2, PAGE_WORDS);
}

void self_check_release(struct self_check *check)
{
	tracker_release(&check->tracker);
	counts_release(&check->pages);
}

uint64_t self_check_failures(const struct self_check *check)
{
	uint64_t failures = 0;

	for (enum check_kind kind = 0; kind < CHECKS; kind++)
		failures += check->results[kind].failed;
	return failures;
}
