// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stack_pointer.h"

#define FRAME_POINTER 31
/* setjmp() stores its copy of r1 as soon as it has mangled it. */
#define COPY_LIFE 8

#define OPCODE_ADDI 14
#define OPCODE_ADDIS 15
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

struct sp_step site_sp_step(const struct htmtap_site *site)
{
	const struct htmtap_facts *facts = &site->facts;
	bool accesses =
		site->parts && facts->flags & HTMTAP_HAS_BASE && facts->base == STACK_POINTER;
	bool shows = accesses && facts->flags & HTMTAP_HAS_OFFSET;
	struct word word = site_word(site);
	enum sp_use use = word_sp_use(word);

	if (use == SP_UNWOUND || use >= SP_LOADED)
		return (struct sp_step){ SP_LOST, 0, shows };
	if (accesses && facts->flags & HTMTAP_UPDATE)
		return (struct sp_step){ SP_SHOWN, 0, shows };
	if (shows)
		return (struct sp_step){ SP_SHOWN, -facts->offset, true };
	if (word.rt == STACK_POINTER && word.opcode == OPCODE_ADDI)
		return (struct sp_step){ SP_KEPT, (int16_t)site->insn };
	if (word.rt == STACK_POINTER && word.opcode == OPCODE_ADDIS)
		return (struct sp_step){ word.ra == STACK_POINTER ? SP_KEPT : SP_LOST,
					 (int16_t)site->insn * 0x10000LL };
	return (struct sp_step){ SP_KEPT };
}

int32_t run_sp_effect(const struct run *run)
{
	unsigned int base = SP_KEPT;
	int64_t offset = 0;

	for (unsigned int i = 0; i < run->length; i++) {
		struct sp_step step = site_sp_step(&run->sites[i]->traced);

		offset = step.offset + (step.base == SP_KEPT ? offset : 0);
		if (step.base != SP_KEPT)
			base = step.base + (step.base == SP_SHOWN ? run->first_access[i] : 0);
	}
	if (ABS(offset) > INT32_MAX >> SP_BASE_BITS)
		return SP_LOST;
	return (int32_t)(offset * (1 << SP_BASE_BITS) + base);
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
	struct sp_step step = site_sp_step(site);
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
	*sp = step.base == SP_LOST ? 0 : step.offset + (step.base == SP_KEPT ? *sp : address);
	return address && (use == SP_STORED || stores_copy);
}
