// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a chapter again, with no memory: its loads get the values that the stage has found. */
#include "analysis/chapter_note.h"
#include "analysis/history.h"
#include "analysis/unplaced.h"

void replay_release(struct replay *replay)
{
	if (!replay->ops)
		return;
	if (!replay->is_bare)
		g_clear_pointer(&replay->held, held_free);
	g_clear_pointer(&replay->unplaced, g_array_unref);
	g_array_unref(replay->firsts);
	g_free(replay->paths);
	g_free(replay->values);
	g_array_unref(replay->ops);
	machine_release(&replay->machine);
}

static void replay_feed(struct replay *replay, const struct op *op, struct value value,
			const struct access_value *found)
{
	struct known known = { found->number, found->certainty };

	if (op->kind == OP_LOAD_SIGNED)
		known.number = htmtap_sign_extend(known.number, 8 * op->size);
	if (op->kind == OP_LOAD || op->kind == OP_LOAD_SIGNED ||
	    (op->kind == OP_STORE && op->size == 8))
		value_learn(&replay->machine.unknowns, value, known);
}

static void replay_visit(struct replay *replay, const struct batch *batch,
			 const struct program *program, unsigned int index)
{
	const struct value *slots = replay->machine.core->slots;
	unsigned int data = batch->visits[index].data, first = replay->ops->len;
	struct moved moved[2 * RUN_SITES];

	g_array_set_size(replay->ops, first + program->count);
	for (unsigned int i = 0; i < program->count; i++) {
		struct replayed *ran = &g_array_index(replay->ops, struct replayed, first + i);
		const struct op *op = &program->ops[i];

		*ran = (struct replayed){ *op, index, slots[op->a], slots[op->b] };
		if (op->kind == OP_SELECT || op->kind == OP_PERMUTE)
			ran->c = slots[op->c];
		machine_run(&replay->machine, op, 1, batch->addresses + data, moved);
		ran->result = slots[op->to];
		ran->ea = replay->machine.access.ea;
		if (op->kind == OP_ZERO && !ran->ea.certainty) {
			ran->c = replay->machine.access.unseen;
			replay->has_unplaced = true;
		}
		if (op->c && (op_loads(op) || op->kind == OP_STORE))
			replay_feed(replay, op, op_loads(op) ? ran->result : ran->a,
				    &batch->values[data + op->data]);
	}
}

/* A later address may have given away where a block was cleared. */
static void replay_place(struct replay *replay)
{
	for (uint32_t i = 0; replay->has_unplaced && i < replay->ops->len; i++) {
		struct replayed *ran = &g_array_index(replay->ops, struct replayed, i);

		if (ran->op.kind != OP_ZERO || ran->ea.certainty)
			continue;
		ran->ea = replay_known(replay, ran->c);
		ran->ea.number &= -ran->op.imm;
	}
}

static void replay_reset(struct replay *replay)
{
	/* The array is large, and so is kept. */
	GArray *ops = replay->ops ? g_array_set_size(g_array_ref(replay->ops), 0)
				  : g_array_new(false, false, sizeof(struct replayed));

	replay_release(replay);
	*replay = (struct replay){ .ops = ops,
				   .firsts = g_array_new(false, false, sizeof(uint32_t)) };
	machine_init(&replay->machine, false);
	core_forget(&replay->start, &replay->machine.unknowns);
}

void replay_batch(struct replay *replay, const struct batch *batch,
		  const struct register_values *registers)
{
	struct core core = {};

	replay_reset(replay);
	for (unsigned int slot = 0; slot < SLOT_TEMP; slot++)
		core.slots[slot] = value_from(
			&replay->machine.unknowns,
			(struct known){ registers->numbers[slot], registers->certainties[slot] },
			0);
	replay->start = core;
	replay->machine.core = &core;
	g_array_set_size(replay->firsts, batch->count);
	for (unsigned int i = 0; i < batch->count; i++) {
		g_array_index(replay->firsts, uint32_t, i) = replay->ops->len;
		replay_visit(replay, batch, batch->visits[i].run->program, i);
	}
	replay->machine.core = NULL;
	replay_place(replay);
}

static void replay_read(struct replay *replay, struct history *history,
			const struct spool_item *item)
{
	struct bytes note;
	struct held *held = spool_copy(history->spool, item, &note);
	const struct call_path **paths;

	if (!held) {
		replay_reset(replay);
		return;
	}
	paths = g_new(const struct call_path *, held->batch.count);
	held->batch.values = g_new(struct access_value, batch_count_addresses(&held->batch) + 1);
	replay_batch(replay, &held->batch,
		     chapter_note_read(note, &history->paths, &held->batch, paths));
	replay->held = held;
	replay->paths = paths;
	replay->values = held->batch.values;
}

static void replay_borrow(struct replay *replay, struct history *history,
			  const struct chapter *chapter)
{
	unsigned int count = chapter->bare->batch.count;

	replay_reset(replay);
	replay->is_bare = true;
	replay->held = chapter->bare;
	replay->paths = g_new(const struct call_path *, count);
	chapter_note_read_stacks(chapter->stacks, &history->paths, count, replay->paths);
}

static struct replay *history_find_replay(struct history *history, uint32_t index)
{
	struct replay *replay = &history->replays[index % HISTORY_REPLAYS];
	const struct chapter *chapter;

	if (replay->ops && replay->chapter == index)
		return replay;
	chapter = history_chapter(history, index);
	if (chapter->bare)
		replay_borrow(replay, history, chapter);
	else
		replay_read(replay, history, chapter->item);
	replay->chapter = index;
	return replay;
}

const struct replay *history_replay(struct history *history, uint32_t chapter)
{
	return history_find_replay(history, chapter);
}

const struct batch *history_visits(struct history *history, uint32_t chapter)
{
	static const struct batch none;
	const struct held *held =
		history_chapter(history, chapter)->bare ?: history_replay(history, chapter)->held;

	return held ? &held->batch : &none;
}

static uint32_t replay_index(const struct replay *replay, struct moment moment)
{
	return moment.visit < replay->firsts->len
		       ? g_array_index(replay->firsts, uint32_t, moment.visit) + moment.op
		       : replay->ops->len;
}

/* Of the access that @op makes, in the visit @index of a bare chapter */
static struct known replay_find_ea(struct replay *replay, unsigned int index, const struct op *op)
{
	const struct batch *batch = &replay->held->batch;
	const struct visit *visit = &batch->visits[index];
	const struct htmtap_address *at = &batch->addresses[visit->data + op->data];
	const struct op *address = op_address(op);
	struct known ea = {};

	if (op_writes_unplaced(op, &visit->run->sites[op->site]->traced)) {
		replay->unplaced = replay->unplaced ?: unplaced_find(batch);
		ea = unplaced_ea(replay->unplaced, index, op->site);
	} else if (op_is_traced(address, at)) {
		ea = known_sure(at->ea);
	}
	ea.number &= -(uint64_t)address->size;
	return ea;
}

struct replayed history_op(struct history *history, struct moment moment)
{
	struct replay *replay = history_find_replay(history, moment.chapter);
	struct value unknown = replay->start.slots[0];
	const struct op *op;

	if (!replay->is_bare)
		return *replay_at(replay, replay_index(replay, moment));
	op = batch_op(&replay->held->batch, moment);
	return (struct replayed){ *op,
				  moment.visit,
				  unknown,
				  unknown,
				  unknown,
				  unknown,
				  op_loads(op) || op_writes_memory(op)
					  ? replay_find_ea(replay, moment.visit, op)
					  : (struct known){} };
}

const struct held *history_batch(struct history *history, uint32_t chapter)
{
	struct bytes note;

	g_clear_pointer(&history->copy, held_free);
	history->copy = spool_copy(history->spool, history_chapter(history, chapter)->item, &note);
	return history->copy;
}

struct moment replay_moment(const struct replay *replay, uint32_t op)
{
	unsigned int visit;

	if (op >= replay->ops->len)
		return moment_after(replay->chapter);
	visit = replay_at(replay, op)->visit;
	return (struct moment){ replay->chapter, visit,
				op - g_array_index(replay->firsts, uint32_t, visit) };
}

struct known replay_register(const struct replay *replay, uint32_t op, unsigned int slot)
{
	for (op = MIN(op, replay->ops->len); op--;)
		if (op_writes_slot(&replay_at(replay, op)->op) &&
		    replay_at(replay, op)->op.to == slot)
			return replay_known(replay, replay_at(replay, op)->result);
	return replay_known(replay, replay->start.slots[slot]);
}

struct known history_register(struct history *history, struct moment moment, unsigned int slot)
{
	const struct replay *replay = history_replay(history, moment.chapter);

	return replay_register(replay, replay_index(replay, moment), slot);
}
