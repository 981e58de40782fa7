/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an instruction of user code does with r1, beyond making and freeing frames */
#ifndef PIPELINE_STACK_POINTER_H
#define PIPELINE_STACK_POINTER_H

#include <stdint.h>

#include <htmtap/site.h>

#define STACK_POINTER 1

enum sp_use {
	SP_UNUSED,
	SP_COPIED, /* to another register */
	SP_STORED,
	SP_LOADED,
	SP_REPLACED, /* from another register */
	SP_UNWOUND,  /* from the back chain or the frame pointer */
};

/* Follows a thread from such an instruction to the store or the branch that it is for. */
struct sp_watch {
	uint32_t copies;     /* a bit for each register that holds r1, perhaps mangled */
	uint8_t copies_left; /* for so many more instructions */
	uint8_t change;	     /* SP_LOADED, SP_REPLACED or SP_UNUSED */
	uint64_t slot;	     /* where the new r1 was kept, or 0 if that is not known yet */
};

static inline bool sp_watch_is_on(const struct sp_watch *watch)
{
	return watch->copies_left | watch->change;
}

enum sp_use site_sp_use(const struct htmtap_site *site);
/*
 * Takes a user instruction, and its data address or 0. Returns true if that has saved r1 outside
 * of the function's frame.
 */
bool sp_watch_step(struct sp_watch *watch, const struct htmtap_site *site, uint64_t address);

#endif
