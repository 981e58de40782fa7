/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Unwinds by the trace's own stacks: a caller has the registers that it had at its call. That needs
 * no unwind tables and no memory, so it holds in the vDSO, the kernel and a smashed stack.
 */
#ifndef GDB_CALLERS_H
#define GDB_CALLERS_H

#include "gdb/thread_state.h"

struct caller {
	uint64_t address; /* that stands for it */
	uint64_t instant;
	const struct call_path *path;
	const struct site *site;
	bool has_left;
	uint64_t pc;
};

/* The frames that gdb has come to, of one thread at one instant. All zeros is none. */
struct callers {
	const struct strand *strand;
	uint64_t instant;
	GArray *frames;
};

void callers_release(struct callers *callers);

/* The call that the code at @instant, whose stack is @path, will return from; or NEVER */
uint64_t target_find_call(const struct target *target, const struct call_path *path,
			  uint64_t instant);

/*
 * An unwinder in gdb can send no packet, but can read memory. So helper.py reads a struct unwound
 * at an address that Linux never uses: this top byte, over a hash of the frame's pc and r1, or else
 * 0.
 */
#define CALLER_TAG 0xa5ULL

/* Little-endian */
struct unwound {
	uint64_t cfa; /* these two are the frame's id */
	uint64_t link;
	uint64_t known[2];	/* a bit for each of `registers` */
	uint64_t registers[66]; /* of the caller: r0 to r31, f0 to f31, pc and lr */
};

/* For the frame that @address stands for. False to leave it to gdb. */
bool callers_unwind(struct callers *callers, const struct target *target,
		    const struct strand *strand, uint64_t address, struct unwound *unwound);

#endif
