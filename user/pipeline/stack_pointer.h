/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an instruction of user code does with r1, the stack pointer. Every access through r1 shows
 * its value, and between two of those it mostly moves by constants.
 */
#ifndef PIPELINE_STACK_POINTER_H
#define PIPELINE_STACK_POINTER_H

#include "stream/batch.h"

#define STACK_POINTER 1

/* An unknown r1 is 0, and stays unknown when the sizes of frames are added to it. */
static inline bool sp_is_known(uint64_t sp)
{
	return (int64_t)sp > 0x10000;
}

/* What r1 is relative to after an instruction or a run. From SP_SHOWN up: to that data address. */
enum sp_base {
	SP_KEPT, /* to what it was before */
	SP_LOST,
	SP_SHOWN,
};

#define SP_BASE_BITS 8

struct sp_step {
	enum sp_base base;
	int64_t offset;
	bool shows_before; /* r1 was its data address less facts.offset */
};

struct sp_step site_sp_step(const struct htmtap_site *site);
/* For run.sp_effect: the offset, above an enum sp_base */
int32_t run_sp_effect(const struct run *run);

static inline unsigned int sp_effect_base(int32_t effect)
{
	return effect & ((1 << SP_BASE_BITS) - 1);
}

/* r1 after @visit, which began with @sp */
HTMTAP_INLINE uint64_t visit_sp(const struct batch *batch, const struct visit *visit, uint64_t sp)
{
	int32_t effect = visit->run->sp_effect;
	unsigned int base = sp_effect_base(effect);

	if (base >= SP_SHOWN && batch->addresses)
		sp = batch->addresses[visit->data + base - SP_SHOWN].ea;
	else if (base != SP_KEPT)
		return 0;
	return sp + (effect >> SP_BASE_BITS);
}

/* Beyond making and freeing frames */
enum sp_use {
	SP_UNUSED,
	SP_UNWOUND, /* from the back chain or the frame pointer */
	SP_COPIED,  /* to another register */
	SP_STORED,
	/* The rest may take it anywhere. */
	SP_LOADED,
	SP_REPLACED, /* from another register */
	SP_COMPUTED, /* as an unwinder does, which adds the size of the frames that it ends */
};

/* Follows a thread from such an instruction to the store or the branch that it is for. */
struct sp_watch {
	uint32_t copies;     /* a bit for each register that holds r1, perhaps mangled */
	uint8_t copies_left; /* for so many more instructions */
	uint8_t change;	     /* from SP_LOADED up, or SP_UNUSED */
	uint64_t slot;	     /* where the new r1 was kept, or 0 if that is not known yet */
	uint64_t old_sp;     /* before the change */
};

static inline bool sp_watch_is_on(const struct sp_watch *watch)
{
	return watch->copies_left | watch->change;
}

enum sp_use site_sp_use(const struct htmtap_site *site);
/*
 * Takes a user instruction, and its data address or 0, and updates *@sp. Returns true if that has
 * saved r1 outside of the function's frame.
 */
bool sp_watch_step(struct sp_watch *watch, uint64_t *sp, const struct htmtap_site *site,
		   uint64_t address);

#endif
