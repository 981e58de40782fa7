/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an instruction of user code does with r1, the stack pointer. Every access through r1 shows
 * its value, and between two of those it mostly moves by constants.
 */
#ifndef PIPELINE_STACK_POINTER_H
#define PIPELINE_STACK_POINTER_H

#include "stream/batch.h"

#define STACK_POINTER 1

/* An unknown r1 is 0, and stays unknown when a displacement is added to it. */
static inline bool sp_is_known(uint64_t sp)
{
	return (int64_t)sp > 0x10000;
}

/* What an instruction or a run does to r1 */
struct sp_effect {
	int32_t delta;	/* unless it is SP_VARIES */
	int32_t offset; /* with `shows`: r1 ends so far from the data address at `access` */
	uint8_t access;
	bool shows;
};

#define SP_VARIES INT32_MIN

struct sp_effect site_sp_effect(const struct htmtap_site *site);
struct sp_effect run_sp_effect(const struct run *run);

/* Whether r1 was its data address less facts.offset */
static inline bool site_shows_sp(const struct htmtap_site *site)
{
	unsigned int wanted = HTMTAP_HAS_BASE | HTMTAP_HAS_OFFSET;

	return site->parts && (site->facts.flags & wanted) == wanted &&
	       site->facts.base == STACK_POINTER;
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
