// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the value that a question is about. */
#include <htmtap/facts.h>

#include "analysis/way.h"

#define NO_INSTRUCTION "this trace has no instruction of its partition there"
#define LAST_CHAPTER ((struct moment){ UINT32_MAX })

static bool walker_begin(struct walker *walker, struct way *way, struct history *history,
			 struct position position, bool after)
{
	*walker = (struct walker){ way, history, LAST_CHAPTER, .size = 8 };
	return history_find(history, position, after, &walker->moment);
}

/* The record at @seq, where the walker has begun */
static struct step walker_use(const struct walker *walker, uint64_t seq, struct htmtap_site *site)
{
	const struct replay *replay = history_replay(walker->history, walker->moment.chapter);
	const struct batch *batch = &replay->held->batch;
	const struct visit *visit = &batch->visits[walker->moment.visit];
	struct record rec = visit_record(batch, visit, seq - visit_seq(batch, visit));
	struct step use = step_of_record(batch, &rec, replay->paths[walker->moment.visit]);

	*site = *rec.site;
	step_list(&use);
	return use;
}

static void walker_follow_use(struct walker *walker, struct step use)
{
	use.size = 8;
	use.slot = walker->slot;
	use.reg = slot_to_string(walker->slot);
	if (walker_add(walker, &use,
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

/* What a way is to begin with. Its position is in the full form. */
struct question {
	char *(*follow)(struct way *way, struct history *history, const struct question *question);
	struct position position;
	unsigned int slot;
	struct htmtap_span bytes;
	const struct crash *crash;
	struct listing *listing;
};

/* What partial volumes cannot answer is asked again of a whole one. */
static char *way_answer(struct way *way, struct history *history, struct question question)
{
	char *lack;

	history->falls_short = false;
	lack = question.follow(way, history, &question);
	if (!history->falls_short ||
	    !history_widen(history, catalog_locate(history->catalog, question.position)))
		return lack;
	g_free(lack);
	way_clear(way);
	return question.follow(way, history, &question);
}

static char *follow_position(struct way *way, struct history *history,
			     const struct question *question)
{
	struct position position = question->position;
	struct htmtap_site site;
	struct walker walker;
	struct step use;

	if (!walker_begin(&walker, way, history, position, false))
		return g_strdup(NO_INSTRUCTION);
	use = walker_use(&walker, position.seq, &site);
	if (question->slot == SLOT_ZERO)
		return walker_follow_address(&walker, &site, use);
	walker.slot = question->slot;
	walker_follow_use(&walker, use);
	return NULL;
}

char *way_from_position(struct way *way, struct history *history, struct position position,
			unsigned int slot)
{
	char one[POSITION_SIZE], other[POSITION_SIZE];
	struct position found[2];
	unsigned int count = catalog_resolve(history->catalog, position, found);

	if (count > 1)
		return g_strdup_printf("that could be %s or %s; give one of those",
				       position_to_string(found[0], history->form, one),
				       position_to_string(found[1], history->form, other));
	if (!count)
		return g_strdup(NO_INSTRUCTION);
	return way_answer(way, history, (struct question){ follow_position, found[0], slot });
}

static char *follow_variable(struct way *way, struct history *history,
			     const struct question *question)
{
	struct position position = question->position;
	struct htmtap_span bytes = question->bytes;
	const struct replay *replay;
	struct walker walker;

	if (!walker_begin(&walker, way, history, position, false))
		return g_strdup("its last access is not by this partition");
	replay = history_replay(history, walker.moment.chapter);
	for (; batch_has_op(&replay->held->batch, &walker.moment); walker.moment.op++) {
		struct replayed ran = history_op(history, walker.moment);
		uint64_t start, first, end;

		if (replay_record(replay, &ran).seq != position.seq)
			break;
		if (!op_loads(&ran.op) && !op_writes_memory(&ran.op))
			continue;
		start = replayed_range(replay, &ran, 0, 1).ea;
		first = MAX(start, bytes.first);
		end = MIN(start + replayed_size(replay, &ran), bytes.last + 1);
		if (first < end) {
			walker_run_from_access(&walker, first - start, MIN(end - first, 8));
			return NULL;
		}
	}
	return g_strdup("its last access moves no value that can be followed");
}

char *way_from_variable(struct way *way, struct history *history, struct position position,
			struct htmtap_span bytes)
{
	return way_answer(way, history,
			  (struct question){ follow_variable, position, .bytes = bytes });
}

char *way_from_memory(struct way *way, struct history *history, struct moment moment,
		      struct memory_range range)
{
	struct walker walker = { way, history, moment };

	walker_run_from_memory(&walker, range);
	return NULL;
}

static bool batch_recall(const struct batch *batch, uint64_t ip, struct listed *listed)
{
	batch_walk(rec, batch, WALK_ALL) {
		if (rec.site->ip.ea != ip || !run_is_followed(rec.visit->run))
			continue;
		*listed = listed_of_site(rec.site, rec.names,
					 run_table_disassemble(batch->table, rec.site));
		return true;
	}
	return false;
}

/* The instruction at the crash's address, if the process has run it before */
static bool history_recall(struct history *history, uint32_t index, const struct crash *crash,
			   struct listed *listed)
{
	const struct chapter *last = history_chapter(history, index);

	for (index++; index-- > last->volume->first && (crash->task || crash->is_oops);) {
		const struct task *thread = history_chapter(history, index)->thread;
		const struct held *held;

		if (!crash->is_oops && (!thread || thread->pid != crash->task->pid ||
					thread->comm != crash->task->comm))
			continue;
		held = history_batch(history, index);
		if (held && batch_recall(&held->batch, crash->ip, listed))
			return true;
	}
	history->falls_short |= last->is_partial;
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
		return g_strconcat(
			"the instruction that faulted is not in the trace, and ",
			crash->is_oops
				? "the traced kernel's code is not here; give --vmlinux, or --symfs with the module under lib/modules"
				: "its program's file is not here; give --symfs",
			NULL);
	site.insn = use.listed.insn;
	htmtap_facts_find(&site.facts, site.insn);
	use.at.seq++;
	use.ip = crash->ip;
	use.addr = (struct known){};
	use.addr_sym = NULL;
	use.block = (struct access_value){};
	return walker_follow_address(walker, &site, use);
}

static char *follow_crash(struct way *way, struct history *history, const struct question *question)
{
	const struct crash *crash = question->crash;
	struct position last = question->position;
	struct htmtap_site site;
	struct walker walker;
	struct step use;

	if (!crash->has_last || !walker_begin(&walker, way, history, last, true))
		return g_strdup("the trace lacks the code before the fault");
	use = walker_use(&walker, last.seq, &site);
	if (site_target_slot(&site) == SLOT_ZERO ||
	    (crash->ip && !g_str_has_prefix(crash->cause, "[instruction")))
		return walker_follow_fault(&walker, crash, question->listing, use);
	walker_begin(&walker, way, history, last, false);
	return walker_follow_address(&walker, &site, use);
}

char *way_from_crash(struct way *way, struct history *history, const struct crash *crash,
		     struct listing *listing)
{
	struct position last = { crash->source, crash->window, crash->last.seq };

	if (!crash->is_fault)
		return g_strdup(
			"no instruction faulted; if the allocator aborted, try 'htmtap report --heap-errors'");
	return way_answer(way, history,
			  (struct question){ follow_crash, last, .crash = crash, listing });
}
