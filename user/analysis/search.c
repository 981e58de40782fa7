// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/search.h"

#include <htmtap/map.h>

#define MOST_TO_TEST 4 /* operations from a conditional store to the branch on its outcome */
#define WHOLE_CHAPTER UINT32_MAX

static bool replay_find_slot(const struct replay *replay, uint32_t *op, unsigned int slot)
{
	for (*op = MIN(*op, replay->ops->len); (*op)--;)
		if (op_writes_slot(&replay_at(replay, *op)->op) &&
		    replay_at(replay, *op)->op.to == slot)
			return true;
	return false;
}

enum finding search_register(struct history *history, struct moment *moment, unsigned int slot)
{
	for (;;) {
		const struct chapter *chapter = history_chapter(history, moment->chapter);
		const struct joint *joint = &chapter->joint;

		if ((slot >= SLOT_TEMP || slots_have(chapter->written, slot)) &&
		    replay_find_slot(history_replay(history, moment->chapter), &moment->op, slot))
			return FOUND;
		if (chapter->previous == NO_CHAPTER && joint->registers != REGISTERS_RESTORED)
			return FOUND_TRACE_START;
		if (joint->registers == REGISTERS_LOST)
			return moment->chapter > history->first ? FOUND_GAP : FOUND_TRACE_START;
		if (joint->was_syscall && slot_is_volatile(slot))
			return FOUND_HIDDEN_CALL;
		*moment =
			(struct moment){ joint->registers ? moment->chapter - 1 : chapter->previous,
					 WHOLE_CHAPTER };
		if (joint->registers && !history_find(history, joint->after, true, moment))
			return FOUND_GAP;
	}
}

unsigned int replayed_size(const struct replay *replay, const struct replayed *ran)
{
	struct known length = replay_known(replay, ran->b);

	if (ran->op.kind == OP_SCRIBBLE || ran->op.kind == OP_ZERO)
		return ran->op.imm;
	if ((ran->op.kind == OP_STORE_LENGTH || ran->op.kind == OP_LOAD_LENGTH) && length.certainty)
		return op_length(&ran->op, length.number);
	return ran->op.size;
}

struct memory_range replayed_range(const struct replay *replay, const struct replayed *ran,
				   unsigned int offset, unsigned int size)
{
	const struct task *task = replay->held->batch.thread;
	struct record rec = replay_record(replay, ran);
	const struct htmtap_address *second = record_addr2(&rec);
	bool is_whole = ran->op.kind == OP_SCRIBBLE || ran->op.kind == OP_ZERO;
	uint64_t ea = ran->ea.number + (is_whole ? 0 : ran->op.imm) + offset;
	struct memory_range range = { address_key(rec.addr), ea, task ? task->pid : 0,
				      MIN(size, SHADOW_PAGE - ea % SHADOW_PAGE) };

	if (!ran->ea.certainty)
		return (struct memory_range){};
	if (!rec.site->parts && rec.site->ip.known & HTMTAP_HAS_LOGICAL)
		range.key = linear_key(ea, rec.site->ip.lp);
	else if (second->known && second->ea >> SHADOW_SHIFT == ea >> SHADOW_SHIFT)
		range.key = address_key(second);
	else if (range.key && rec.addr->ea >> SHADOW_SHIFT != ea >> SHADOW_SHIFT)
		range.key++;
	return range;
}

static bool ranges_share_page(const struct memory_range *one, const struct memory_range *other)
{
	if (one->key && other->key)
		return one->key == other->key;
	return one->ea >> SHADOW_SHIFT == other->ea >> SHADOW_SHIFT &&
	       (one->pid == other->pid || !is_user_address(one->ea));
}

/* The hardware may give a conditional store an address although it fails. */
static bool replay_store_fails(const struct replay *replay, uint32_t store)
{
	for (uint32_t i = store + 1; i < MIN(store + 1 + MOST_TO_TEST, replay->ops->len); i++) {
		const struct op *op = &replay_at(replay, i)->op;

		if (op->kind == OP_TEST && op->a == SLOT_CR && op->size == CR_EQ)
			return !op->imm;
	}
	return false;
}

static struct overlap replay_overlap(const struct replay *replay, uint32_t op,
				     const struct memory_range *range)
{
	const struct replayed *ran = replay_at(replay, op);
	unsigned int size = op_writes_memory(&ran->op) ? replayed_size(replay, ran) : 0;

	for (unsigned int done = 0; done < size;) {
		struct memory_range part = replayed_range(replay, ran, done, size - done);
		unsigned int start = part.ea % SHADOW_PAGE, wanted = range->ea % SHADOW_PAGE;
		unsigned int first = MAX(start, wanted);
		unsigned int end = MIN(start + part.size, wanted + range->size);

		if (!part.size || (ran->op.kind == OP_STORE_IF && replay_store_fails(replay, op)))
			break;
		if (first < end && ranges_share_page(&part, range))
			return (struct overlap){ first - wanted, done + first - start,
						 end - first };
		done += part.size;
	}
	return (struct overlap){};
}

static struct overlap chapter_find_store(struct history *history, struct moment *moment,
					 const struct memory_range *range)
{
	const struct replay *replay = history_replay(history, moment->chapter);
	struct overlap overlap = {};

	for (moment->op = MIN(moment->op, replay->ops->len); moment->op && !overlap.size;)
		overlap = replay_overlap(replay, --moment->op, range);
	return overlap;
}

/* The latest of @chapters that is before @end, or -1. @chapters may be NULL. */
static int64_t chapters_before(const GArray *chapters, uint32_t end)
{
	uint32_t low = 0, high = chapters ? chapters->len : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (g_array_index(chapters, uint32_t, middle) < end)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (int64_t)g_array_index(chapters, uint32_t, low - 1) : -1;
}

enum finding search_memory(struct history *history, struct moment *moment,
			   const struct memory_range *range, struct overlap *overlap)
{
	const GArray *first = history_writers(history, range->key, range->ea);
	const GArray *last = history_writers(history, range->key, range->ea + range->size - 1);
	uint32_t oldest = history_chapter(history, moment->chapter)
				  ->since[is_user_address(range->ea) ? LOSS_ALL : LOSS_KERNEL];

	while (!(*overlap = chapter_find_store(history, moment, range)).size) {
		int64_t of_first = chapters_before(first, moment->chapter);
		int64_t of_last = chapters_before(last, moment->chapter);
		int64_t unplaced = chapters_before(history->unplaced, moment->chapter);
		int64_t next = MAX(MAX(of_first, of_last), unplaced);

		if (next < oldest)
			return oldest > history->first ? FOUND_GAP : FOUND_TRACE_START;
		*moment = (struct moment){ next, WHOLE_CHAPTER };
	}
	return FOUND;
}

static bool history_proves_before(const struct history *history, uint32_t first, uint32_t second)
{
	const struct chapter *one, *other;

	if (first == NO_CHAPTER || second == NO_CHAPTER)
		return false;
	one = history_chapter(history, first);
	other = history_chapter(history, second);
	if (one->first.source == other->first.source)
		return first <= second;
	return one->span && other->span &&
	       record_is_surely_before((struct record_time){ one->span, one->first.seq },
				       (struct record_time){ other->span, other->first.seq });
}

bool search_is_proven(struct history *history, uint32_t store, uint32_t load,
		      const struct memory_range *range, struct moment *rival)
{
	const GArray *writers = history_writers(history, range->key, range->ea);
	uint32_t oldest = history_chapter(history, MIN(store, load))->since[LOSS_ALL];

	*rival = (struct moment){ NO_CHAPTER };
	if (g_hash_table_size(history->latest) < 2)
		return true;
	for (unsigned int i = writers ? writers->len : 0; i--;) {
		struct moment other = { g_array_index(writers, uint32_t, i), WHOLE_CHAPTER };

		if (other.chapter >= oldest &&
		    !history_proves_before(history, other.chapter, store) &&
		    !history_proves_before(history, load, other.chapter) &&
		    chapter_find_store(history, &other, range).size) {
			*rival = other;
			return false;
		}
	}
	return store == NO_CHAPTER || load == NO_CHAPTER ||
	       history_proves_before(history, store, load);
}
