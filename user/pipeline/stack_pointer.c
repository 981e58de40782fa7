// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stack_pointer.h"

#include <htmtap/operands.h>

#define FRAME_POINTER 31
/* setjmp() stores its copy of r1 as soon as it has mangled it. */
#define COPY_LIFE 8

#define OPCODE_ADDI 14
#define OPCODE_ROTATE 30
#define OPCODE_X_FORM 31
#define OPCODE_LD 58
#define OPCODE_STD 62
#define X_FORM_LDX 21
#define X_FORM_SUBF 40
#define X_FORM_ADD 266
#define X_FORM_XOR 316
#define X_FORM_OR 444

/* An instruction without a prefix, and its first three registers */
struct word {
	unsigned int opcode;
	unsigned int extended; /* 0 unless it has the X form */
	unsigned int rt;       /* or RS */
	unsigned int ra;
	uint32_t sources; /* of or and xor, whose target is RA: a bit for RS, and one for RB */
	bool is_plain;	  /* for ld and std: it is not another form of their opcode */
};

static struct word site_word(const struct htmtap_site *site)
{
	uint32_t insn = site->flags & HTMTAP_HAS_INSN && !(site->insn >> 32) ? site->insn : 0;
	struct word word = { htmtap_bits32(insn, 0, 5), .rt = htmtap_bits32(insn, 6, 10),
			     .ra = htmtap_bits32(insn, 11, 15), .is_plain = !(insn & 3) };

	if (word.opcode == OPCODE_X_FORM)
		word.extended = htmtap_bits32(insn, 21, 30);
	if (word.extended == X_FORM_OR || word.extended == X_FORM_XOR)
		word.sources = 1U << word.rt | 1U << htmtap_bits32(insn, 16, 20);
	return word;
}

/* A function with an array of variable length keeps r1 in its own frame. */
static bool word_stores_outside(struct word word)
{
	return word.opcode == OPCODE_STD && word.is_plain && word.ra != STACK_POINTER &&
	       word.ra != FRAME_POINTER;
}

static enum sp_use word_sp_use(struct word word)
{
	if (word.sources & 1U << STACK_POINTER)
		return word.ra == STACK_POINTER || word.ra == FRAME_POINTER ? SP_UNUSED : SP_COPIED;
	if (word.sources)
		return word.ra == STACK_POINTER ? SP_REPLACED : SP_UNUSED;
	if (word.opcode == OPCODE_ROTATE && word.ra == STACK_POINTER)
		return SP_COMPUTED;
	if (word.rt != STACK_POINTER)
		return SP_UNUSED;
	if (word.opcode == OPCODE_LD && word.is_plain)
		return word.ra == STACK_POINTER ? SP_UNWOUND : SP_LOADED;
	if (word.opcode == OPCODE_ADDI && word.ra != STACK_POINTER)
		return word.ra == FRAME_POINTER ? SP_UNWOUND : SP_REPLACED;
	if (word.extended == X_FORM_ADD || word.extended == X_FORM_SUBF ||
	    word.extended == X_FORM_LDX)
		return SP_COMPUTED;
	return word_stores_outside(word) ? SP_STORED : SP_UNUSED;
}

enum sp_use site_sp_use(const struct htmtap_site *site)
{
	return site->mode == HTMTAP_MODE_USER ? word_sp_use(site_word(site)) : SP_UNUSED;
}

static bool site_writes_sp(const struct htmtap_site *site)
{
	struct htmtap_operands operands;

	/* Few instructions have r1 in one of the two fields that can be a target. */
	return site->flags & HTMTAP_HAS_INSN &&
	       (htmtap_field(site->insn, 0) == STACK_POINTER ||
		htmtap_field(site->insn, 1) == STACK_POINTER) &&
	       htmtap_operands_find(&operands, site->insn) &&
	       operands.writes.gpr >> STACK_POINTER & 1;
}

struct sp_effect site_sp_effect(const struct htmtap_site *site)
{
	const struct htmtap_facts *facts = &site->facts;
	bool shows = site_shows_sp(site) && facts->offset == (int16_t)facts->offset;
	struct word word = site_word(site);

	if (facts->flags & HTMTAP_UPDATE && facts->base == STACK_POINTER)
		return (struct sp_effect){ shows ? (int32_t)facts->offset : SP_VARIES,
					   .shows = site->parts };
	if (word.opcode == OPCODE_ADDI && word.rt == STACK_POINTER && word.ra == STACK_POINTER)
		return (struct sp_effect){ (int16_t)site->insn };
	if (shows && word.rt != STACK_POINTER)
		return (struct sp_effect){ 0, (int32_t)-facts->offset, .shows = true };
	/* or r1,r1,r1 only sets the thread's priority. */
	return (struct sp_effect){ word.sources != 1U << STACK_POINTER && site_writes_sp(site)
					   ? SP_VARIES
					   : 0 };
}

struct sp_effect run_sp_effect(const struct run *run)
{
	struct sp_effect all = {};

	for (unsigned int i = 0; i < run->length; i++) {
		struct sp_effect next = site_sp_effect(&run->sites[i]->traced);
		bool varies = next.delta == SP_VARIES;

		next.access = run->first_access[i];
		if (all.shows && !varies)
			next = (struct sp_effect){ next.delta, all.offset + next.delta, all.access,
						   true };
		next.delta = varies || all.delta == SP_VARIES ? SP_VARIES : all.delta + next.delta;
		all = next;
	}
	return all;
}

static bool watch_follow_copies(struct sp_watch *watch, struct word word)
{
	uint32_t copies = watch->copies;

	if (word.sources)
		watch->copies = (copies & ~(1U << word.ra)) | (uint32_t) !!(copies & word.sources)
								      << word.ra;
	else if (word.opcode == OPCODE_LD || word.opcode == OPCODE_ADDI)
		watch->copies &= ~(1U << word.rt);
	if (!--watch->copies_left)
		watch->copies = 0;
	return word_stores_outside(word) && copies >> word.rt & 1;
}

static void watch_change(struct sp_watch *watch, enum sp_use use, uint64_t sp, uint64_t address)
{
	/* An epilogue after a change undoes it or completes it, and only r1 itself tells which. */
	if (use == SP_UNWOUND && watch->change) {
		watch->change = SP_COMPUTED;
		watch->slot = 0;
	} else if (use >= SP_LOADED && (use != SP_COMPUTED || !watch->change)) {
		watch->change = use;
		watch->slot = use == SP_LOADED ? address : 0;
		watch->old_sp = sp;
	}
}

bool sp_watch_step(struct sp_watch *watch, uint64_t *sp, const struct htmtap_site *site,
		   uint64_t address)
{
	struct word word = site_word(site);
	bool stores_copy = watch->copies_left && watch_follow_copies(watch, word);
	struct sp_effect effect = site_sp_effect(site);
	enum sp_use use = word_sp_use(word);

	watch_change(watch, use, *sp, address);
	if (use == SP_COPIED) {
		watch->copies |= 1U << word.ra;
		watch->copies_left = COPY_LIFE;
	} else if (watch->change == SP_REPLACED && !watch->slot && address &&
		   word.opcode == OPCODE_LD) {
		/* longjmp() loads the other registers next, from a jmp_buf that begins with r1. */
		watch->slot = address - site->facts.offset;
	}
	if (effect.shows)
		*sp = address + effect.offset;
	else
		*sp = sp_is_known(*sp) && effect.delta != SP_VARIES ? *sp + effect.delta : 0;
	return address && (use == SP_STORED || stores_copy);
}
