/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What memory holds at an instant. The accesses on both sides of it are the witnesses: the last
 * load or store, and the next access if that is a load.
 *
 * A witness is believed, and not just assumed to hold:
 *  - within the same straight run of instructions;
 *  - if the other one agrees, and an address or branch has proven what that read;
 *  - in a page that the process has written, while it is alone with it and stays on its CPU;
 *  - for the words that link a thread's frames, while that thread cannot have run unseen.
 */
#ifndef GDB_MEMORY_H
#define GDB_MEMORY_H

#include "gdb/target.h"

/* At the target's instant. Returns how many bytes can be served, from the first on. */
size_t target_read(const struct target *target, uint32_t space, uint64_t ea, uint8_t *bytes,
		   size_t size);

/* What @load, of up to 8 bytes, has read. A replay knows neither constants nor what vectors copy.
 */
struct known target_loaded(const struct target *target, uint32_t chapter,
			   const struct scene_access *load, bool only_constants);

/* Whether r1 had come to @ea by making a frame, at @instant */
bool memory_is_frame(struct trace_index *index, uint64_t instant, uint64_t ea);

#endif
