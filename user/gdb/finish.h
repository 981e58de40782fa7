/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * gdb's `finish` takes a register that is unavailable for 0. Without helper.py, only another stop
 * than that of its breakpoint keeps it from printing that. No packet names the command, so it is
 * known by what it does: it continues to a breakpoint where a call returns that had already begun.
 */
#ifndef GDB_FINISH_H
#define GDB_FINISH_H

#include "gdb/motion.h"

/* A command of the user's that may be a `finish`. All zeros is none. */
struct finish {
	uint64_t began;
	/* The user's thread is one of these, since gdb may first step another off a breakpoint. */
	const struct strand *strands[2];
};

/* If it ends at the target's instant with a result that is not known: what to say, to be freed */
char *finish_check(const struct finish *finish, const struct motion *motion, const char *symfs);

#endif
