/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads an instruction of the traced kernel that is not in the trace, as one that faults is not. */
#ifndef SYMBOLS_KERNEL_CODE_H
#define SYMBOLS_KERNEL_CODE_H

#include "stream/names.h"
#include "stream/stream.h"

/* An instruction that ran. Code counts as the traced one only if it has this in its place. */
struct witness {
	uint64_t ip;
	uint64_t insn;
	const struct code_names *names;
};

/*
 * The instruction at @ip, or 0 if it is not at hand: from the running kernel if that is the traced
 * one, or else from the witness's module under lib/modules of @symfs, which may be NULL.
 */
uint64_t kernel_code_read(const struct origin *origin, const char *symfs, struct witness witness,
			  uint64_t ip);

#endif
