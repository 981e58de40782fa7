// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows some bytes from each operation to the one that gave it its input. */
#include "analysis/way.h"

#define SLOT_TOC 2
#define SLOT_SAVE_AREA 12 /* in _savegpr1_14() */
#define SLOT_THREAD 13	  /* in the kernel, the paca */
#define NO_GROUP UINT64_MAX

/* A stack that begins in the kernel may lack the entry that led there. @ip is in its top frame. */
static unsigned int call_path_entries(const struct call_path *path, uint64_t ip)
{
	unsigned int entries = 0;

	for (; path; ip = path->from_ip, path = path->caller)
		entries += call_path_is_entry(path) || (!path->caller && !is_user_address(ip));
	return entries;
}

static bool site_has_base(const struct htmtap_site *site, unsigned int slot)
{
	return site->facts.flags & HTMTAP_HAS_BASE && site->facts.base == slot;
}

struct step step_of_record(const struct batch *batch, const struct record *rec,
			   const struct call_path *path)
{
	struct step step = {
		.has_instruction = true,
		.at = { batch->source, batch->window, rec->seq },
		.task = batch->task,
		.path = path,
		.ip = rec->site->ip.ea,
		.unlisted = record_site(rec),
		.table = batch->table,
		.is_on_stack = site_has_base(rec->site, SLOT_STACK),
		.entries = call_path_entries(path, rec->site->ip.ea),
	};

	if (rec->addr->known & HTMTAP_HAS_EA) {
		step.addr = known_sure(rec->addr->ea);
		step.addr_sym = rec->data->sym;
		step.block = *record_value(batch, rec);
	}
	return step;
}

static const struct replay *walker_replay(const struct walker *walker)
{
	return history_replay(walker->history, walker->moment.chapter);
}

/* The ABI keeps a function's registers just below its caller's stack pointer. */
static bool site_saves(const struct htmtap_site *site, unsigned int slot)
{
	const struct htmtap_facts *facts = &site->facts;

	return slot < SLOT_ZERO && facts->flags & HTMTAP_HAS_OFFSET &&
	       (site_has_base(site, SLOT_STACK) || site_has_base(site, SLOT_SAVE_AREA)) &&
	       facts->offset == -8 * (int)(SLOT_ZERO - slot) && facts->size == 8;
}

/* The operation at its moment */
static struct replayed walker_op(const struct walker *walker)
{
	return history_op(walker->history, walker->moment);
}

/* @ran is walker_op(), here and below. */
static struct step walker_step(struct walker *walker, const struct replayed *ran,
			       enum step_kind kind)
{
	const struct replay *replay = walker_replay(walker);
	struct record rec = replay_record(replay, ran);
	struct step step = step_of_record(&replay->held->batch, &rec, replay->paths[ran->visit]);

	step.kind = kind;
	step.is_partial = history_chapter(walker->history, walker->moment.chapter)->is_partial;
	step.slot = op_writes_slot(&ran->op) ? ran->op.to : ran->op.a;
	step.reg =
		step.slot < SLOT_TEMP && step.slot != SLOT_ZERO ? slot_to_string(step.slot) : NULL;
	if (kind == STEP_LOAD || kind == STEP_STORE) {
		step.size = replayed_size(replay, ran);
		step.followed = ran->op.a;
		step.is_in_paca = !is_user_address(step.ip) && site_has_base(rec.site, SLOT_THREAD);
		step.is_save = site_saves(rec.site, step.slot);
		step.addr =
			(struct known){ replayed_range(replay, ran, 0, 1).ea, ran->ea.certainty };
		if (step.block.offset_plus_one)
			step.block.offset_plus_one += step.addr.number - rec.addr->ea;
	} else {
		step.size = 8;
		step.addr = (struct known){};
		step.addr_sym = NULL;
		step.block = (struct access_value){};
	}
	return step;
}

static struct known known_bytes(struct known known, unsigned int first, unsigned int size)
{
	return (struct known){ known.number >> 8 * first & low_bytes(size), known.certainty };
}

static struct known walker_value(const struct walker *walker)
{
	return (struct known){ walker->value.number - walker->delta, walker->value.certainty };
}

/* Follows only @size of the bytes from here on, after the first @skipped. */
static void walker_narrow(struct walker *walker, unsigned int skipped, unsigned int size)
{
	if (size < walker->size)
		walker_regroup(walker, known_bytes(walker_value(walker), skipped, size));
	walker->size = size;
}

bool walker_add(struct walker *walker, struct step *step, struct known known)
{
	struct history *history = walker->history;
	const struct chapter *chapter = history_chapter(history, walker->moment.chapter);
	struct known followed = known_bytes(known, walker->first, walker->size);
	unsigned int steps = walker->way->steps->len;
	bool goes_on;

	walker->has_skipped |= !!chapter->bare;
	if (followed.certainty > walker->value.certainty) {
		walker->value = followed;
		walker->value.number += walker->delta;
		walker->has_skipped = false;
		way_learn(walker->way, walker->group, walker->value);
	}
	step->value = known_bytes(known, 0, step->size);
	step->group = NO_GROUP;
	step->is_partial = step->has_instruction && chapter->is_partial;
	walker->path = step->path;
	walker->entries = step->entries;
	if (step->size == walker->size) {
		step->group = walker->group;
		step->delta = walker->delta;
		if (step->value.certainty < walker->value.certainty)
			step->value = walker_value(walker);
	}
	goes_on = way_add(walker->way, step);
	if (walker->way->steps->len > steps)
		history_want_values(history);
	return goes_on && !history->falls_short && !history->lacks_values;
}

/* @store and @load are as for search_is_proven(). */
static void walker_judge_order(struct walker *walker, uint32_t store, uint32_t load,
			       struct step *step)
{
	struct history *history = walker->history;
	struct moment rival;

	if (way_find(walker->way, step) ||
	    search_is_proven(history, store, load, &walker->range, &rival))
		return;
	step->is_unproven = true;
	step->has_rival = rival.chapter != NO_CHAPTER;
	if (step->has_rival)
		step->rival = history_position(history, rival);
}

static bool walker_end(struct walker *walker, enum step_kind kind, const char *reason)
{
	struct step step = { kind, .reason = reason, .size = walker->size };

	if (walker->slot == IN_MEMORY) {
		step.addr = (struct known){ walker->range.ea, walker->load.certainty };
		step.addr_sym = walker->load.addr_sym;
		if (kind == STEP_BEFORE)
			walker_judge_order(walker, NO_CHAPTER, walker->load.chapter, &step);
	} else {
		step.reg = slot_to_string(walker->slot);
	}
	walker_add(walker, &step, (struct known){});
	return false;
}

static bool walker_end_search(struct walker *walker, enum finding finding)
{
	if (finding == FOUND_HIDDEN_CALL)
		return walker_end(walker, STEP_OUTSIDE, "a system call that is not in the trace");
	return walker_end(walker, STEP_BEFORE,
			  finding == FOUND_GAP ? "not written since a gap in the trace"
					       : "not written in the trace");
}

/* To a program, the address of a variable is a constant. */
static const char *op_constant_reason(const struct op *op, bool is_user)
{
	if ((op->kind != OP_COPY && op->kind != OP_ADD_CONSTANT) || op->to == op->a)
		return NULL;
	if (op->a == SLOT_STACK)
		return "an address on the stack";
	if (op->a == SLOT_THREAD && is_user)
		return "the address of a thread's variable";
	return op->a == SLOT_TOC ? "an address in the program" : NULL;
}

static bool walker_pass_compute(struct walker *walker, const struct replayed *ran)
{
	struct step step = walker_step(walker, ran, STEP_COMPUTE);
	const struct replay *replay = walker_replay(walker);
	struct known result = replay_known(replay, ran->result);
	struct walker next = *walker;
	bool moves;

	step.reason = op_constant_reason(&ran->op, is_user_address(step.ip));
	moves = !step.reason && walker_may_move(walker, &ran->op, &step) &&
		walker_take_move(&next, replay, ran);
	if (moves)
		step.followed = next.slot;
	else
		walker_choose(&next, ran->op.a, ran->op.b, &step);
	if (step.reason || next.slot == SLOT_ZERO)
		step.kind = ran->op.kind == OP_OUTSIDE ? STEP_OUTSIDE : STEP_CONSTANT;
	/* An instruction's inner operations make one step. */
	step.is_move =
		moves || (step.kind == STEP_COMPUTE && step.slot >= SLOT_TEMP && !step.other);
	if (!walker_add(walker, &step, result) || step.kind != STEP_COMPUTE)
		return false;

	walker->slot = next.slot;
	if (ran->op.kind == OP_ADD_CONSTANT && walker->size == 8) {
		walker->delta += ran->op.imm;
	} else if (moves) {
		walker_narrow(walker, 0, next.size);
		walker->first = next.first;
	} else {
		walker_regroup(walker, (struct known){});
		walker->first = 0;
		walker->size = 8;
	}
	return true;
}

/* A bare chapter has no owners, so it goes by the pages that the way has seen elsewhere. */
static bool walker_is_private(struct walker *walker, const struct replayed *ran)
{
	const struct replay *replay = walker_replay(walker);
	uint64_t *is_private = counts_at(&walker->history->pages, &walker->range.key, 1);

	if (!replay->is_bare)
		*is_private = !g_strcmp0(replay_record(replay, ran).data->owner, "anon");
	return *is_private;
}

static bool walker_pass_load(struct walker *walker, const struct replayed *ran)
{
	struct step step = walker_step(walker, ran, STEP_LOAD);
	const struct replay *replay = walker_replay(walker);
	struct known loaded = replay_known(replay, ran->result);

	if (walker->first >= step.size) {
		step.kind = STEP_CONSTANT;
		step.reason = "the load fills these bytes in";
		step.size = 8;
		walker_add(walker, &step, loaded);
		return false;
	}
	walker_narrow(walker, 0, MIN(walker->size, step.size - walker->first));
	walker->range = replayed_range(replay, ran, walker->first, walker->size);
	walker->load = (struct followed_load){ walker->moment.chapter, step.addr.certainty,
					       step.addr_sym, walker_is_private(walker, ran) };
	if (!walker_add(walker, &step, loaded))
		return false;
	walker->slot = IN_MEMORY;
	walker->first = 0;
	if (!walker->range.size)
		return walker_end(walker, STEP_OUTSIDE, "the trace lacks the load's address");
	walker_narrow(walker, 0, walker->range.size);
	return true;
}

static struct known walker_stored(const struct walker *walker, const struct replayed *ran)
{
	return ran->op.kind == OP_SCRIBBLE ? (struct known){}
					   : replay_known(walker_replay(walker), ran->a);
}

/* The walker's bytes are those of the store's register. */
static bool walker_pass_store(struct walker *walker, const struct replayed *ran, struct step *step)
{
	walker->slot = step->slot;
	if (op_fills(&ran->op)) {
		walker->first = 0;
		step->size = walker->size;
	}
	if (ran->op.kind == OP_ZERO)
		step->kind = STEP_CONSTANT;
	if (!walker_add(walker, step, walker_stored(walker, ran)) || ran->op.kind == OP_ZERO)
		return false;
	if (ran->op.kind == OP_SCRIBBLE) {
		walker_regroup(walker, (struct known){});
		walker->size = 8;
	}
	return true;
}

static const struct call_path *history_path(struct history *history, struct moment moment)
{
	return history_replay(history, moment.chapter)->paths[moment.visit];
}

/* Where one call has stored the value in pieces, the lowest piece says most about it. */
static void walker_prefer_low_bytes(struct walker *walker, struct overlap *overlap)
{
	while (overlap->skipped) {
		struct memory_range range = walker->range;
		struct moment moment = walker->moment;
		struct overlap lower;

		range.size = overlap->skipped;
		if (search_memory(walker->history, &moment, &range, &lower) ||
		    history_path(walker->history, moment) !=
			    history_path(walker->history, walker->moment))
			return;
		walker->moment = moment;
		lower.spans_hole |= overlap->spans_hole;
		*overlap = lower;
	}
}

static bool walker_find_store(struct walker *walker)
{
	const struct chapter *of_load = history_chapter(walker->history, walker->load.chapter);
	struct known wanted, stored;
	struct overlap overlap;
	struct replayed ran;
	struct step step;
	enum finding finding;

	finding = search_memory(walker->history, &walker->moment, &walker->range, &overlap);
	if (finding)
		return walker_end_search(walker, finding);
	walker_prefer_low_bytes(walker, &overlap);
	walker->range.ea += overlap.skipped;
	walker->range.size = overlap.size;
	wanted = known_bytes(walker_value(walker), overlap.skipped, overlap.size);
	ran = walker_op(walker);
	stored = known_bytes(walker_stored(walker, &ran), overlap.first % 8, overlap.size);
	if (wanted.certainty == SURE && stored.certainty && wanted.number != stored.number) {
		walker->history->falls_short |= walker->has_skipped;
		return walker_end(walker, STEP_OUTSIDE,
				  "the last store in the trace wrote something else");
	}
	step = walker_step(walker, &ran, STEP_STORE);
	step.spans_hole = overlap.spans_hole;
	walker_judge_order(walker, walker->moment.chapter, walker->load.chapter, &step);
	walker->way->may_be_shared |= !of_load->is_alone && !step.is_on_stack &&
				      !(of_load->is_pinned && walker->load.is_private) &&
				      MIN(wanted.certainty, stored.certainty) != SURE;
	walker_narrow(walker, overlap.skipped, overlap.size);
	walker->first = overlap.first % 8;
	return walker_pass_store(walker, &ran, &step);
}

/* Where the way comes into an allocator by its result, the block's earlier lives are of no
 * interest. */
static bool walker_is_at_allocation(struct walker *walker, const struct replayed *ran)
{
	const struct call_path *from = walker->path;
	struct allocators *allocators = &walker->history->allocators;
	const struct call_path *path = history_path(walker->history, walker->moment);
	const struct allocator_call *call;

	if (walker->slot != SLOT_RESULT || walker->way->is_unfolded || !path || !from ||
	    allocators_find(allocators, from)->path)
		return false;
	/* It makes a system call, whose stack may lack the callers. */
	if (walker->entries >
	    call_path_entries(path, replay_record(walker_replay(walker), ran).site->ip.ea))
		return false;
	call = allocators_find(allocators, path);
	return call->path &&
	       (call->allocator->action == ALLOCATES || call->allocator->action == REALLOCATES);
}

static bool walker_end_at_allocation(struct walker *walker, const struct replayed *ran)
{
	struct step step = walker_step(walker, ran, STEP_CONSTANT);

	step.reason = "the address of a new block";
	walker_add(walker, &step, replay_known(walker_replay(walker), ran->result));
	return false;
}

/* A search may have passed over a write by something untraced. */
static void walker_check_result(struct walker *walker, const struct replayed *ran)
{
	struct known result = replay_known(walker_replay(walker), ran->result);
	struct known found = known_bytes(result, walker->first, walker->size);
	struct known wanted = known_bytes(walker_value(walker), 0, walker->size);

	if (found.certainty == SURE && wanted.certainty == SURE && found.number != wanted.number)
		walker->history->falls_short |= !walker->history->is_thorough;
}

static bool walker_find_result(struct walker *walker)
{
	enum finding finding = search_register(walker->history, &walker->moment, walker->slot,
					       !walker->way->is_unfolded);
	struct replayed ran;

	if (finding)
		return walker_end_search(walker, finding);
	ran = walker_op(walker);
	if (ran.op.kind == OP_LOAD_LENGTH)
		history_want_values(walker->history);
	walker_check_result(walker, &ran);
	if (walker_is_at_allocation(walker, &ran))
		return walker_end_at_allocation(walker, &ran);
	return op_loads(&ran.op) ? walker_pass_load(walker, &ran)
				 : walker_pass_compute(walker, &ran);
}

bool walker_advance(struct walker *walker)
{
	return walker->slot == IN_MEMORY ? walker_find_store(walker) : walker_find_result(walker);
}

void walker_run_from_memory(struct walker *walker, struct memory_range range)
{
	walker->slot = IN_MEMORY;
	walker->size = range.size;
	walker->range = range;
	walker->load = (struct followed_load){ walker->moment.chapter, SURE };
	walker_run(walker);
}

static bool walker_pass_last_store(struct walker *walker, const struct replayed *ran,
				   unsigned int first)
{
	struct step step = walker_step(walker, ran, STEP_STORE);

	walker->range = replayed_range(walker_replay(walker), ran, first, walker->size);
	walker_judge_order(walker, walker->moment.chapter, NO_CHAPTER, &step);
	return walker_pass_store(walker, ran, &step);
}

void walker_run_from_access(struct walker *walker, unsigned int first, unsigned int size)
{
	struct replayed ran = walker_op(walker);

	walker->first = first % 8;
	walker->size = size;
	if (op_loads(&ran.op) ? walker_pass_load(walker, &ran)
			      : walker_pass_last_store(walker, &ran, first))
		walker_run(walker);
}
