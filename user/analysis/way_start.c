// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the value that a question is about. */
#include <htmtap/facts.h>

#include "analysis/way.h"

#define LAST_CHAPTER ((struct moment){ UINT32_MAX })

static bool walker_begin(struct walker *walker, struct way *way, struct history *history,
			 struct position position, bool after)
{
	*walker = (struct walker){ way, history, LAST_CHAPTER, .size = 8 };
	return history_find(history, position, after, &walker->moment);
}

/* The record at @seq, which the walker's chapter has */
static struct step walker_use(const struct walker *walker, uint64_t seq, struct htmtap_site *site)
{
	const struct replay *replay = history_replay(walker->history, walker->moment.chapter);
	const struct batch *batch = &replay->held->batch;
	const struct visit *visit = batch->visits;
	struct record rec;

	while (!visit_within(batch, visit, seq, seq) || !run_is_followed(visit->run))
		visit++;
	rec = visit_record(batch, visit, seq - visit_seq(batch, visit));
	*site = *rec.site;
	return step_of_record(walker->history, batch, &rec, replay->paths[visit - batch->visits]);
}

static void walker_follow_use(struct walker *walker, struct step use)
{
	use.size = 8;
	use.slot = walker->slot;
	use.reg = slot_to_string(walker->slot);
	if (walker_add(walker, use,
		       history_register(walker->history, walker->moment, walker->slot)))
		walker_run(walker);
}

/* Where an indirect branch has its target, or SLOT_ZERO */
static unsigned int site_target_slot(const struct htmtap_site *site)
{
	unsigned int xo = htmtap_bits32(site->insn, 21, 30);

	if (!site->facts.branch || site->facts.branch == HTMTAP_BRANCH_SYSRET ||
	    htmtap_bits32(site->insn, 0, 5) != 19)
		return SLOT_ZERO;
	return xo == 16 ? SLOT_LR : xo == 528 ? SLOT_CTR : SLOT_TAR;
}

/* The faulting access has no address in the trace, and a register may be known only further back.
 */
static void way_add_address(struct way *way, struct known other, uint64_t offset)
{
	struct step *use = &g_array_index(way->steps, struct step, 0);

	if (!use->addr.certainty)
		use->addr = (struct known){ use->value.number + other.number + offset,
					    MIN(use->value.certainty, other.certainty) };
}

static char *walker_follow_address(struct walker *walker, const struct htmtap_site *site,
				   struct step use)
{
	const struct htmtap_facts *facts = &site->facts;
	unsigned int base = facts->flags & HTMTAP_HAS_BASE ? facts->base : SLOT_ZERO;
	unsigned int index = facts->flags & HTMTAP_HAS_INDEX ? facts->index : SLOT_ZERO;
	struct known other = known_sure(0);

	if (facts->op == HTMTAP_OP_BRANCH || facts->op <= HTMTAP_OP_OTHER) {
		walker->slot = site_target_slot(site);
	} else {
		walker_choose(walker, base, index, &use);
		other = history_register(walker->history, walker->moment,
					 walker->slot == base ? index : base);
	}
	if (walker->slot == SLOT_ZERO)
		return g_strdup_printf("'%s' takes no address from a register; name one with --reg",
				       use.listed.spelling ?: "that instruction");
	walker_follow_use(walker, use);
	way_add_address(walker->way, other, facts->flags & HTMTAP_HAS_OFFSET ? facts->offset : 0);
	return NULL;
}

/* Fails if more than one dump has the position. */
static char *history_check_position(const struct history *history, struct position position)
{
	const struct position *first = NULL;
	char one[POSITION_SIZE], other[POSITION_SIZE];

	for (unsigned int i = 0; i < history->chapters->len; i++) {
		const struct chapter *chapter = history_chapter(history, i);
		struct position here = { chapter->first.source, chapter->first.window,
					 position.seq };

		if (!position_is_in(&position, here.source, here.window) ||
		    here.seq < chapter->first.seq || here.seq >= chapter->end_seq)
			continue;
		if (first && !position_is_in(first, here.source, here.window))
			return g_strdup_printf(
				"that could be %s or %s; give one of those",
				position_to_string(
					(struct position){ first->source, first->window, here.seq },
					history->form, one),
				position_to_string(here, history->form, other));
		first = &chapter->first;
	}
	return NULL;
}

char *way_from_position(struct way *way, struct history *history, struct position position,
			unsigned int slot)
{
	char *ambiguity = history_check_position(history, position);
	struct htmtap_site site;
	struct walker walker;
	struct step use;

	if (ambiguity)
		return ambiguity;
	if (!walker_begin(&walker, way, history, position, false))
		return g_strdup("this trace has no instruction of its partition there");
	use = walker_use(&walker, position.seq, &site);
	if (slot == SLOT_ZERO)
		return walker_follow_address(&walker, &site, use);
	walker.slot = slot;
	walker_follow_use(&walker, use);
	return NULL;
}

char *way_from_variable(struct way *way, struct history *history, struct position position,
			struct htmtap_span bytes)
{
	const struct replay *replay;
	struct walker walker;

	if (!walker_begin(&walker, way, history, position, false))
		return g_strdup("its last access is not by this partition");
	replay = history_replay(history, walker.moment.chapter);
	for (; walker.moment.op < replay->ops->len; walker.moment.op++) {
		const struct replayed *ran = replay_at(replay, walker.moment.op);
		uint64_t start, first, end;

		if (replay_record(replay, ran).seq != position.seq)
			break;
		if (!op_loads(&ran->op) && !op_writes_memory(&ran->op))
			continue;
		start = replayed_range(replay, ran, 0, 1).ea;
		first = MAX(start, bytes.first);
		end = MIN(start + replayed_size(replay, ran), bytes.last + 1);
		if (first < end) {
			walker_run_from_access(&walker, first - start, MIN(end - first, 8));
			return NULL;
		}
	}
	return g_strdup("its last access moves no value that can be followed");
}

/* The instruction at the crash's address, if the process has run it before */
static bool history_recall(struct history *history, uint32_t index, const struct crash *crash,
			   struct listed *listed)
{
	for (index++; index-- && crash->task;) {
		const struct task *thread = history_chapter(history, index)->thread;
		const struct replay *replay;

		if (!thread || thread->pid != crash->task->pid || thread->comm != crash->task->comm)
			continue;
		replay = history_replay(history, index);
		for (unsigned int op = replay->ops->len; op--;) {
			struct record rec = replay_record(replay, replay_at(replay, op));

			if (rec.site->ip.ea != crash->ip)
				continue;
			*listed = listed_of_site(
				rec.site, rec.names,
				run_table_disassemble(replay->held->batch.table, rec.site));
			return true;
		}
	}
	return false;
}

/* The fault's own step has the position of the interrupt, which sees the same registers. */
static char *walker_follow_fault(struct walker *walker, const struct crash *crash,
				 struct listing *listing, struct step use)
{
	struct htmtap_site site = {};

	if (!crash->ip)
		return g_strdup("the trace does not show which instruction faulted");
	if ((!crash_instruction(crash, listing, &use.listed) || !use.listed.insn) &&
	    !history_recall(walker->history, walker->moment.chapter, crash, &use.listed))
		return g_strdup(
			"the instruction that faulted is not in the trace, and its program's file is not here; give --symfs");
	site.insn = use.listed.insn;
	htmtap_facts_find(&site.facts, site.insn);
	use.at.seq++;
	use.ip = crash->ip;
	use.addr = (struct known){};
	use.addr_sym = NULL;
	use.block = (struct access_value){};
	return walker_follow_address(walker, &site, use);
}

char *way_from_crash(struct way *way, struct history *history, const struct crash *crash,
		     struct listing *listing)
{
	struct position last = { crash->source, crash->window, crash->last.seq };
	struct htmtap_site site;
	struct walker walker;
	struct step use;

	if (!crash->is_fault)
		return g_strdup(
			"no instruction faulted; if the allocator aborted, try 'htmtap report --heap-errors'");
	if (!crash->has_last || !walker_begin(&walker, way, history, last, true))
		return g_strdup("the trace lacks the code before the fault");
	use = walker_use(&walker, last.seq, &site);
	if (site_target_slot(&site) == SLOT_ZERO ||
	    (crash->ip && !g_str_has_prefix(crash->cause, "[instruction")))
		return walker_follow_fault(&walker, crash, listing, use);
	walker_begin(&walker, way, history, last, false);
	return walker_follow_address(&walker, &site, use);
}
