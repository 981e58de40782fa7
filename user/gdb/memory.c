// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/memory.h"

#define MOST_COPIES 8 /* through which a byte is followed */
#define ANY_ACCESS (ACCESS_LOADS | ACCESS_STORES)

/* One byte at one instant */
struct question {
	const struct target *target;
	struct trace_index *index;
	uint64_t instant;
	uint32_t space;
	uint64_t ea;
	unsigned int copies;
};

struct testimony {
	struct known moved;   /* what the witness saw */
	enum certainty trust; /* that this holds at the instant too */
};

static struct known question_answer(const struct question *question);

static bool question_find(const struct question *question, const struct translation *page,
			  unsigned int kinds, bool backward, struct found_access *found)
{
	struct wanted_access wanted = { page->key, question->ea % SHADOW_PAGE, 1, kinds };

	return trace_index_find_access(question->index, wanted,
				       sweep_from(question->instant, backward), found);
}

bool memory_is_frame(struct trace_index *index, uint64_t instant, uint64_t ea)
{
	struct question question = { NULL, index, instant,
				     trace_index_space(index, instant_chapter(instant), ea), ea };
	struct translation_list pages =
		translations_find(&index->translations, question.space, ea, instant);
	struct found_access found;

	return pages.begun &&
	       question_find(&question, &pages.all[pages.begun - 1], ACCESS_STORES, true, &found) &&
	       found.access.flags & ACCESS_BACK_CHAIN && found.access.ea == ea;
}

static struct known witness_byte(const struct question *question, const struct found_access *found)
{
	const struct scene_access *access = &found->access;
	unsigned int byte = (question->ea - access->ea) % SHADOW_PAGE;
	struct known known = { byte < 8 ? (uint8_t)(access->value.number >> 8 * byte) : 0,
			       access->value.certainty };
	uint32_t chapter = instant_chapter(found->instant);
	struct scene_access source;
	struct known copied;

	if (known.certainty == SURE || !(access->flags & ACCESS_COPIES) ||
	    question->copies == MOST_COPIES)
		return known;
	source = g_array_index(scenes_get(&question->index->scenes, chapter)->accesses,
			       struct scene_access, access->source);
	copied = question_answer(&(struct question){
		question->target, question->index, instant_of(chapter, source.insn),
		trace_index_space(question->index, chapter, source.ea), source.ea + byte,
		question->copies + 1 });
	return copied.certainty > known.certainty ? copied : known;
}

static bool witness_is_near(const struct question *question, const struct found_access *found)
{
	struct scene_insn insn;

	if (instant_chapter(found->instant) != instant_chapter(question->instant))
		return false;
	if (found->instant + 1 == question->instant)
		return true;
	return trace_index_instruction(question->index, question->instant, &insn) &&
	       insn.visit == found->visit;
}

static bool witness_is_link(const struct question *question, const struct found_access *found)
{
	const struct scene_access *access = &found->access;

	if (!(access->flags & ACCESS_FRAME_POINTER))
		return access->flags & ACCESS_LINK;
	return access->value.certainty == SURE ||
	       memory_is_frame(question->index, found->instant, access->value.number);
}

static bool question_is_private(const struct question *question, const struct translation *page,
				uint32_t first, uint32_t last)
{
	const struct history *history = &question->index->history;
	const struct cast *cast = &question->index->cast;

	return question->space != KERNEL_SPACE && page->is_written &&
	       history_chapter(history, first)->is_alone &&
	       history_chapter(history, last)->is_alone &&
	       history_chapter(history, last)->since[LOSS_CERTAINTY] <= first &&
	       cast_chapter(cast, first)->slice == cast_chapter(cast, last)->slice &&
	       cast_chapter(cast, first)->thread->process->space == question->space;
}

static struct testimony witness_testify(const struct question *question,
					const struct translation *page,
					const struct found_access *found)
{
	const struct cast *cast = &question->index->cast;
	uint32_t first = instant_chapter(MIN(found->instant, question->instant));
	uint32_t last = instant_chapter(MAX(found->instant, question->instant));
	const uint32_t *since = history_chapter(&question->index->history, last)->since;
	const struct cast_thread *thread =
		cast_chapter(cast, instant_chapter(found->instant))->thread;
	struct known moved = witness_byte(question, found);
	bool is_kernel = question->space == KERNEL_SPACE;

	if (witness_is_link(question, found) && !absences_meet(thread->absences, first, last) &&
	    !(is_kernel && since[LOSS_KERNEL] > first)) {
		if (found->access.flags & ACCESS_FRAME_POINTER)
			moved.certainty = SURE;
		return (struct testimony){ moved, SURE };
	}
	if (since[LOSS_VALUES] > first ||
	    (!is_kernel && absences_meet(thread->process->absences, first, last)))
		return (struct testimony){};
	if (witness_is_near(question, found) || question_is_private(question, page, first, last))
		return (struct testimony){ moved, SURE };
	return (struct testimony){ moved, ASSUMED };
}

static struct known testimony_known(struct testimony testimony)
{
	return (struct known){ testimony.moved.number,
			       MIN(testimony.moved.certainty, testimony.trust) };
}

/* After the last use of a translation, its page may be somebody else's. */
static struct known question_look_back(const struct question *question,
				       const struct translation *page)
{
	struct known loaded = {}, stored;
	struct found_access found;

	if (!question_find(question, page, ANY_ACCESS, true, &found))
		return loaded;
	if (found.access.flags & ACCESS_LOADS) {
		if (found.instant < page->end)
			loaded = testimony_known(witness_testify(question, page, &found));
		if (loaded.certainty == SURE ||
		    !question_find(question, page, ACCESS_STORES, true, &found))
			return loaded;
	}
	if (found.instant >= page->end &&
	    found.access.ea >> SHADOW_SHIFT != question->ea >> SHADOW_SHIFT)
		return (struct known){};
	stored = testimony_known(witness_testify(question, page, &found));
	return stored.certainty > loaded.certainty ? stored : loaded;
}

static struct testimony question_look_ahead(const struct question *question,
					    const struct translation *page)
{
	struct found_access found;

	if (!question_find(question, page, ANY_ACCESS, false, &found) ||
	    !(found.access.flags & ACCESS_LOADS) || found.instant < page->first ||
	    found.instant >= page->end)
		return (struct testimony){};
	return witness_testify(question, page, &found);
}

static size_t target_read_file(const struct target *target, uint32_t space, uint64_t instant,
			       uint64_t ea, void *bytes, size_t size)
{
	const struct loaded_file *file = loaded_files_find(&target->files, instant, ea);

	if (!file || space != (target->process ? target->process->space : KERNEL_SPACE))
		return 0;
	return image_read(file->image, ea - file->bias, bytes, size);
}

static struct known question_answer(const struct question *question)
{
	struct translation_list pages = translations_find(
		&question->index->translations, question->space, question->ea, question->instant);
	const struct translation *page;
	struct known before = {}, after;
	struct testimony ahead;
	uint8_t byte;

	if (target_read_file(question->target, question->space, question->instant, question->ea,
			     &byte, 1))
		return known_sure(byte);
	if (!pages.count)
		return before;
	page = &pages.all[pages.begun - !!pages.begun];
	if (pages.begun)
		before = question_look_back(question, page);
	/* Somewhere between its last use and its next, the address comes to another page. */
	if (question->instant > page->end && pages.begun < pages.count) {
		before.certainty = MIN(before.certainty, ASSUMED);
		return before;
	}
	if (before.certainty == SURE)
		return before;
	ahead = question_look_ahead(question, page);
	after = testimony_known(ahead);
	if (!before.certainty || after.certainty == SURE)
		return after;
	if (!after.certainty)
		return before;
	return before.number == after.number ? ahead.moved : (struct known){};
}

struct known target_loaded(const struct target *target, uint32_t chapter,
			   const struct scene_access *load, bool only_constants)
{
	struct question question = { target, target->index, instant_of(chapter, load->insn),
				     trace_index_space(target->index, chapter, load->ea),
				     load->ea };
	struct known all = known_sure(0);

	if (target_read_file(target, question.space, question.instant, load->ea, &all.number,
			     load->size) == load->size)
		return known_sure(GUINT64_FROM_LE(all.number));
	if (only_constants)
		return (struct known){};
	all.number = 0;
	for (unsigned int i = 0; i < load->size && all.certainty; i++, question.ea++) {
		struct known byte = question_answer(&question);

		all = (struct known){ all.number | byte.number << 8 * i,
				      MIN(all.certainty, byte.certainty) };
	}
	return all;
}

/* A prefix is in the high half of the instruction, and before it in memory. */
static bool target_read_traced_code(const struct target *target, uint32_t space, uint64_t ea,
				    uint8_t *byte)
{
	const struct code_index *code = &target->index->code;
	const struct site *site = code_index_site(code, space, ea & ~3ULL, target->now);
	uint64_t insn = site ? site->traced.insn >> 32 ?: site->traced.insn : 0;

	if (!site) {
		site = code_index_site(code, space, (ea & ~3ULL) - 4, target->now);
		insn = site && site->traced.insn >> 32 ? (uint32_t)site->traced.insn : 0;
	}
	if (!insn || !(site->traced.flags & HTMTAP_HAS_INSN))
		return false;
	*byte = insn >> ea % 4 * 8;
	return true;
}

size_t target_read(const struct target *target, uint32_t space, uint64_t ea, uint8_t *bytes,
		   size_t size)
{
	size_t done = target_read_file(target, space, target->now, ea, bytes, size);

	/* The kernel patches its code. */
	for (size_t i = 0; i < done && space == KERNEL_SPACE; i++)
		target_read_traced_code(target, space, ea + i, &bytes[i]);
	for (; done < size; done++) {
		struct known known = question_answer(
			&(struct question){ target, target->index, target->now, space, ea + done });

		if (known.certainty == SURE || (known.certainty && target->assumes))
			bytes[done] = known.number;
		else if (!target_read_traced_code(target, space, ea + done, &bytes[done]))
			break;
	}
	return done;
}
