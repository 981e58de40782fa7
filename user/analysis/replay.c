// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs a chapter again, with no memory: its loads get the values that the stage has found. */
#include "analysis/chapter_note.h"
#include "analysis/history.h"

void replay_release(struct replay *replay)
{
	if (!replay->ops)
		return;
	g_clear_pointer(&replay->held, held_free);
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
	*replay = (struct replay){ .ops = ops };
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
	for (unsigned int i = 0; i < batch->count; i++)
		if (run_is_followed(batch->visits[i].run))
			replay_visit(replay, batch, batch->visits[i].run->program, i);
	replay->machine.core = NULL;
	replay_place(replay);
}

const struct replay *history_replay(struct history *history, uint32_t chapter)
{
	struct replay *replay = &history->replays[chapter % HISTORY_REPLAYS];
	struct held *held;
	struct bytes note;

	if (replay->ops && replay->chapter == chapter)
		return replay;
	held = spool_copy(history->spool, history_chapter(history, chapter)->item, &note);
	if (held) {
		struct batch *batch = &held->batch;
		const struct call_path **paths = g_new(const struct call_path *, batch->count);

		batch->values = g_new(struct access_value, batch_count_addresses(batch) + 1);
		replay_batch(replay, batch, chapter_note_read(note, &history->paths, batch, paths));
		replay->paths = paths;
		replay->values = batch->values;
	} else {
		replay_reset(replay);
	}
	replay->chapter = chapter;
	replay->held = held;
	return replay;
}

const struct held *history_batch(struct history *history, uint32_t chapter)
{
	struct bytes note;

	g_clear_pointer(&history->copy, held_free);
	history->copy = spool_copy(history->spool, history_chapter(history, chapter)->item, &note);
	return history->copy;
}

static bool replay_has(const struct replay *replay, uint64_t seq)
{
	if (replay->held)
		batch_for_each_visit(visit, &replay->held->batch)
			if (visit_within(&replay->held->batch, visit, seq, seq) &&
			    run_is_followed(visit->run))
				return true;
	return false;
}

static bool volume_find(const struct volume *volume, struct history *history,
			struct position position, bool after, struct moment *moment)
{
	uint32_t end = moment->chapter >= volume->first && moment->chapter < volume->end
			       ? moment->chapter + 1
			       : volume->end;

	for (uint32_t index = end; index-- > volume->first;) {
		const struct chapter *chapter = history_chapter(history, index);
		const struct replay *replay;
		uint32_t op = 0;

		if (!position_is_in(&position, chapter->first.source, chapter->first.window) ||
		    position.seq < chapter->first.seq || position.seq >= chapter->end_seq)
			continue;
		replay = history_replay(history, index);
		if (!replay_has(replay, position.seq))
			continue;
		while (op < replay->ops->len &&
		       replay_record(replay, replay_at(replay, op)).seq < position.seq + after)
			op++;
		*moment = (struct moment){ index, op };
		return true;
	}
	return false;
}

/* The position's visit may begin in the section before. */
bool history_find(struct history *history, struct position position, bool after,
		  struct moment *moment)
{
	struct position start = position;

	for (int i = 0; i < 2; i++, start.seq -= MIN(start.seq, RUN_SITES)) {
		const struct volume *volume =
			history_volume(history, catalog_locate(history->catalog, start));

		if (volume && volume_find(volume, history, position, after, moment))
			return true;
	}
	return false;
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
	return replay_register(history_replay(history, moment.chapter), moment.op, slot);
}
