// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/search.h"

#include <htmtap/map.h>

#define MOST_TO_TEST 4 /* operations from a conditional store to the branch on its outcome */

/* What a search is for: a slot, or else the bytes of @range */
struct quarry {
	unsigned int slot;
	const struct memory_range *range;
	const char *source; /* whose slot it is */
	bool is_folded;	    /* as for search_register() */
	bool *spans_hole;   /* as in struct overlap, for @range */
};

/* The least loss of memory that a search for @range ends at */
static enum loss range_fatal_loss(const struct memory_range *range)
{
	return is_user_address(range->ea) ? LOSS_ALL : LOSS_KERNEL;
}

static bool outline_may_hold(const struct outline *outline, struct quarry quarry)
{
	const struct core_outline *core = outline_core(outline, quarry.source);

	if (quarry.range)
		return outline->loss >= range_fatal_loss(quarry.range) ||
		       (outline->breaks_user_memory && is_user_address(quarry.range->ea)) ||
		       outline_may_write(outline, quarry.range, NULL);
	return core->breaks_registers || slots_have(core->effects.written, quarry.slot);
}

/*
 * Whether the joined sections that end with *@section at most save and restore the slot. If so, it
 * becomes the first of them. One that is loaded would be searched, so none may be.
 */
static bool sections_keep_slot(struct history *history, unsigned int *section, struct quarry quarry)
{
	const struct outline *next = history->outlines[*section + 1];

	if (next && outline_core(next, quarry.source)->is_joined)
		return false;
	for (unsigned int at = *section; !history->volume_of[at]; at--) {
		const struct outline *outline = history_outline(history, at);
		const struct core_outline *core =
			outline ? outline_core(outline, quarry.source) : NULL;

		if (!core || core->breaks_registers ||
		    slots_have(core->changed.written, quarry.slot))
			break;
		if (!core->is_joined) {
			*section = at;
			return true;
		}
	}
	return false;
}

/* The latest volume before @volume that may hold @quarry, or NULL. It has chapters. */
static const struct volume *volume_before(const struct volume *volume, struct history *history,
					  struct quarry quarry)
{
	for (unsigned int section = volume->sections.first; section--;) {
		if (!history->volume_of[section] && history_needs_outline(history, section)) {
			const struct outline *outline = history_outline(history, section);

			if (outline && quarry.is_folded &&
			    sections_keep_slot(history, &section, quarry))
				continue;
			if (outline && !outline_may_hold(outline, quarry)) {
				if (quarry.range)
					*quarry.spans_hole |= outline->loss >= LOSS_VALUES;
				continue;
			}
		}
		volume = history_volume(history, section);
		if (!volume || volume->first < volume->end)
			return volume;
		section = volume->sections.first;
	}
	return NULL;
}

/* The core's last chapter before @chapter that may hold @quarry, or NO_CHAPTER */
static uint32_t chapter_before(const struct chapter *chapter, struct history *history,
			       struct quarry quarry)
{
	const struct volume *volume = chapter->volume;

	if (chapter->previous != NO_CHAPTER || chapter->opens_core)
		return chapter->previous;
	while ((volume = volume_before(volume, history, quarry)))
		for (uint32_t index = volume->end; index-- > volume->first;)
			if (history_chapter(history, index)->first.source == chapter->first.source)
				return index;
	return NO_CHAPTER;
}

/*
 * If an outline says that the load at *@moment only restores its register, this goes to where that
 * was saved, and returns true.
 */
static bool history_pass_spills(struct history *history, struct moment *moment)
{
	const struct chapter *chapter = history_chapter(history, moment->chapter);
	const struct outline *outline = history->outlines[chapter->section];
	struct position position;
	const struct restore *restore;
	struct moment save = *moment;

	if (!outline || history->is_thorough)
		return false;
	position = history_position(history, *moment);
	restore = outline_find_restore(outline, position);
	if (!restore)
		return false;
	position.seq = restore->save_seq;
	if (!history_find(history, position, false, &save))
		return false;
	*moment = save;
	return true;
}

enum finding search_register(struct history *history, struct moment *moment, unsigned int slot,
			     bool is_folded)
{
	for (;;) {
		const struct chapter *chapter = history_chapter(history, moment->chapter);
		struct joint joint;
		uint32_t previous;

		if (slots_have(chapter->effects.written, slot) &&
		    batch_find_slot(history_visits(history, moment->chapter), moment, slot)) {
			if (is_folded && history_pass_spills(history, moment))
				continue;
			return FOUND;
		}
		joint = history_joint(history, chapter);
		if (joint.registers == REGISTERS_LOST)
			return joint.opens_core ? FOUND_TRACE_START : FOUND_GAP;
		if (joint.was_syscall && slot_is_volatile(slot))
			return FOUND_HIDDEN_CALL;
		if (joint.registers == REGISTERS_RESTORED) {
			struct moment parked = { moment->chapter - 1 };

			if (!history_find(history, joint.after, true, &parked))
				return FOUND_GAP;
			*moment = parked;
			continue;
		}
		previous = chapter_before(
			chapter, history,
			(struct quarry){ slot, NULL, chapter->first.source, is_folded });
		if (previous == NO_CHAPTER)
			return FOUND_TRACE_START;
		*moment = moment_after(previous);
	}
}

static bool ranges_share_page(const struct memory_range *one, const struct memory_range *other)
{
	if (one->key && other->key)
		return one->key == other->key;
	return one->ea >> SHADOW_SHIFT == other->ea >> SHADOW_SHIFT &&
	       (one->pid == other->pid || !is_user_address(one->ea));
}

/* The hardware may give a conditional store an address although it fails. */
static bool batch_store_fails(const struct batch *batch, struct moment moment)
{
	for (int i = 0; moment.op++, i < MOST_TO_TEST && batch_has_op(batch, &moment); i++) {
		const struct op *op = batch_op(batch, moment);

		if (op->kind == OP_TEST && op->a == SLOT_CR && op->size == CR_EQ)
			return !op->imm;
	}
	return false;
}

/* How many bytes the operation at @moment writes, which may write some */
static unsigned int history_store_size(struct history *history, const struct batch *batch,
				       struct moment moment)
{
	const struct op *op = batch_op(batch, moment);
	struct replayed ran;

	if (op->kind != OP_STORE_LENGTH)
		return op->kind == OP_STORE_IF && batch_store_fails(batch, moment) ? 0
										   : op_size(op);
	ran = history_op(history, moment);
	return replayed_size(history_replay(history, moment.chapter), &ran);
}

/* For the same operation */
static struct overlap history_overlap(struct history *history, const struct batch *batch,
				      struct moment moment, const struct memory_range *range)
{
	const struct op *op = batch_op(batch, moment);
	const struct htmtap_site *site = &batch->visits[moment.visit].run->sites[op->site]->traced;
	unsigned int size;
	struct known ea;

	if (!site->parts && !op_writes_unplaced(op, site))
		return (struct overlap){};
	size = history_store_size(history, batch, moment);
	ea = history_ea(history, batch, moment);
	/* As for outlines, more of the trace may place a store only in user code. */
	if (!ea.certainty && site->mode == HTMTAP_MODE_USER)
		history_want_values(history);
	for (unsigned int done = 0; ea.certainty && done < size;) {
		struct memory_range part = batch_range(
			batch, moment.visit, op, ea.number + op_offset(op) + done, size - done);
		unsigned int start = part.ea % SHADOW_PAGE, wanted = range->ea % SHADOW_PAGE;
		unsigned int first = MAX(start, wanted);
		unsigned int end = MIN(start + part.size, wanted + range->size);

		if (first < end && ranges_share_page(&part, range)) {
			if (op->kind == OP_STORE_LENGTH)
				history_want_values(history);
			return (struct overlap){ first - wanted, done + first - start,
						 end - first };
		}
		done += part.size;
	}
	return (struct overlap){};
}

/* By the place in a page alone. @addresses are those of a visit that runs @program. */
static bool program_may_write(const struct program *program, const struct htmtap_address *addresses,
			      const struct memory_range *range)
{
	bool may = program->effects.unplaced;

	for (unsigned int i = 0; i < program->write_count; i++) {
		struct write write = program->writes[i];
		const struct htmtap_address *at = &addresses[write.data];
		uint64_t last = (at->ea & ~(uint64_t)write.low_bits) + write.size - 1;

		may |= (last - range->ea) % SHADOW_PAGE < write.size + range->size - 1 ||
		       !(at->known & HTMTAP_HAS_EA);
	}
	return may;
}

struct overlap chapter_find_store(struct history *history, struct moment *moment,
				  const struct memory_range *range)
{
	const struct batch *batch = history_visits(history, moment->chapter);

	for (unsigned int visit = MIN(moment->visit + 1U, batch->count); visit--;) {
		const struct program *program = batch->visits[visit].run->program;

		if (!program_may_write(program, batch->addresses + batch->visits[visit].data,
				       range))
			continue;
		for (unsigned int op = visit == moment->visit ? moment->op : program->count;
		     op--;) {
			struct moment store = { moment->chapter, visit, op };
			struct overlap overlap = {};

			if (op_writes_memory(&program->ops[op]))
				overlap = history_overlap(history, batch, store, range);
			if (overlap.size) {
				*moment = store;
				return overlap;
			}
		}
	}
	return (struct overlap){};
}

/* The latest chapter before @end that writes any of @bytes, or -1. @writers may be NULL. */
static int64_t writer_before(const GArray *writers, uint32_t end, uint64_t bytes)
{
	uint32_t low = 0, high = writers ? writers->len : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (writer_at(writers, middle)->chapter < end)
			low = middle + 1;
		else
			high = middle;
	}
	while (low && !(writer_at(writers, low - 1)->bytes & bytes))
		low--;
	return low ? (int64_t)writer_at(writers, low - 1)->chapter : -1;
}

int64_t history_writer_before(struct history *history, uint32_t end,
			      const struct memory_range *range)
{
	int64_t latest = -1;

	for (uint64_t done = 0, ea; ea = range->ea + done, done < range->size;
	     done += LINE_BYTES - ea % LINE_BYTES) {
		int64_t own = writer_before(history_writers(history, range->key, ea), end,
					    line_mask(ea, range->size - done));

		latest = MAX(latest, own);
	}
	return latest;
}

/* The latest chapter before @index that may write @range, or -1. It may be of any volume. */
static int64_t history_candidate_before(struct history *history, uint32_t index,
					const struct memory_range *range)
{
	int64_t placed, unplaced;

	if (history_chapter(history, index)->bare)
		return index - 1LL;
	placed = history_writer_before(history, index, range);
	unplaced = writer_before(history->unplaced, index, UINT64_MAX);
	return MAX(placed, unplaced);
}

enum finding search_memory(struct history *history, struct moment *moment,
			   const struct memory_range *range, struct overlap *overlap)
{
	enum loss fatal = range_fatal_loss(range);
	bool spans_hole = false;

	while (!(*overlap = chapter_find_store(history, moment, range)).size) {
		const struct chapter *chapter = history_chapter(history, moment->chapter);
		int64_t next = history_candidate_before(history, moment->chapter, range);
		uint32_t oldest = chapter->since[fatal], hole = chapter->since[LOSS_VALUES];
		const struct volume *volume;

		spans_hole |= (hole > next || next < oldest) &&
			      chapter_follows_loss(history, hole, LOSS_VALUES);
		if (next >= oldest) {
			*moment = moment_after(next);
			continue;
		}
		if (chapter_follows_loss(history, oldest, fatal)) {
			chapter = history_chapter(history, oldest);
			history->falls_short |= history_joint(history, chapter).memory < fatal;
			return chapter->is_first ? FOUND_TRACE_START : FOUND_GAP;
		}
		volume =
			volume_before(chapter->volume, history,
				      (struct quarry){ .range = range, .spans_hole = &spans_hole });
		if (!volume)
			return FOUND_TRACE_START;
		*moment = moment_after(volume->end - 1);
	}
	overlap->spans_hole = spans_hole;
	return FOUND;
}
