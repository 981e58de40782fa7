// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stack_pointer.h"

#define FRAME_POINTER 31
/* setjmp() stores its copy of r1 as soon as it has mangled it. */
#define COPY_LIFE 8

#define OPCODE_ADDI 14
#define OPCODE_X_FORM 31
#define OPCODE_LD 58
#define OPCODE_STD 62
#define X_FORM_XOR 316
#define X_FORM_OR 444

/* An instruction without a prefix, and its first three registers */
struct word {
	unsigned int opcode;
	unsigned int rt; /* or RS */
	unsigned int ra;
	uint32_t sources; /* of or and xor, whose target is RA: a bit for RS, and one for RB */
	bool is_plain;	  /* for ld and std: it is not another form of their opcode */
};

static struct word site_word(const struct htmtap_site *site)
{
	uint32_t insn = site->flags & HTMTAP_HAS_INSN && !(site->insn >> 32) ? site->insn : 0;
	struct word word = { htmtap_bits32(insn, 0, 5), htmtap_bits32(insn, 6, 10),
			     htmtap_bits32(insn, 11, 15), .is_plain = !(insn & 3) };
	unsigned int extended = htmtap_bits32(insn, 21, 30);

	if (word.opcode == OPCODE_X_FORM && (extended == X_FORM_OR || extended == X_FORM_XOR))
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
	if (word.rt != STACK_POINTER)
		return SP_UNUSED;
	if (word.opcode == OPCODE_LD && word.is_plain)
		return word.ra == STACK_POINTER ? SP_UNWOUND : SP_LOADED;
	if (word.opcode == OPCODE_ADDI)
		return word.ra == FRAME_POINTER ? SP_UNWOUND : SP_UNUSED;
	return word_stores_outside(word) ? SP_STORED : SP_UNUSED;
}

enum sp_use site_sp_use(const struct htmtap_site *site)
{
	return site->mode == HTMTAP_MODE_USER ? word_sp_use(site_word(site)) : SP_UNUSED;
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

bool sp_watch_step(struct sp_watch *watch, const struct htmtap_site *site, uint64_t address)
{
	struct word word = site_word(site);
	bool stores_copy = watch->copies_left && watch_follow_copies(watch, word);
	enum sp_use use = word_sp_use(word);

	if (use == SP_COPIED) {
		watch->copies |= 1U << word.ra;
		watch->copies_left = COPY_LIFE;
	} else if (use == SP_LOADED || use == SP_REPLACED) {
		watch->change = use;
		watch->slot = address;
	} else if (use == SP_UNWOUND) {
		watch->change = SP_UNUSED;
	} else if (watch->change == SP_REPLACED && !watch->slot && address &&
		   word.opcode == OPCODE_LD) {
		/* longjmp() loads the other registers next, from a jmp_buf that begins with r1. */
		watch->slot = address - site->facts.offset;
	}
	return address && (use == SP_STORED || stores_copy);
}
