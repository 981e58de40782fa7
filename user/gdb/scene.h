/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A chapter of the history as a debugger sees it: instructions, registers and accesses. */
#ifndef GDB_SCENE_H
#define GDB_SCENE_H

#include "analysis/history.h"
#include "gdb/sweep.h"

#define SLOT_FRAME 31 /* gcc and clang keep a frame pointer here */

struct scene_insn {
	const struct site *site;
	const struct call_path *path;
	uint64_t seq;
	uint32_t visit;
	uint32_t op;	 /* the replay's first of it */
	uint32_t writes; /* of registers, before it */
};

/* scene_access.flags */
#define ACCESS_LOADS (1U << 0)
#define ACCESS_STORES (1U << 1)
#define ACCESS_LINK (1U << 2)	    /* of a return address, TOC pointer or back chain in a frame */
#define ACCESS_BACK_CHAIN (1U << 3) /* that makes a frame */
#define ACCESS_FRAME_POINTER (1U << 4) /* of what may be one, in a frame */
#define ACCESS_COPIES (1U << 5)	       /* a store of what the load `source` has read */

/* Bytes within one page */
struct scene_access {
	uint64_t ea;
	uint64_t key;	    /* as page_key() */
	struct known value; /* zeros follow its eight bytes */
	uint32_t insn;
	uint32_t source;
	uint16_t size;
	uint16_t flags;
};

struct scene {
	uint32_t chapter;
	uint32_t count;
	struct scene_insn *insns; /* and one more, with only `op` and `writes` */
	GArray *accesses;
	GArray *writes;
	struct known start[SLOT_TEMP];
	GList link;
};

struct scenes;
/* The key of the page at @ea, for an access whose address is not in the trace; or 0 */
typedef uint64_t place_fn(struct scenes *scenes, uint64_t instant, uint64_t ea);

/* Keeps those that were used last. */
struct scenes {
	struct history *history;
	place_fn *place;
	GHashTable *by_chapter;
	GQueue recent;
};

void scenes_init(struct scenes *scenes, struct history *history, place_fn *place);
void scenes_release(struct scenes *scenes);
/* It lasts for a few more calls. If the history's file has failed, it is empty. */
const struct scene *scenes_get(struct scenes *scenes, uint32_t chapter);

/*
 * Before instruction @index, which may be their number. If a slot has just what an access of the
 * scene has loaded, @loads gets that one's index plus 1, and else 0.
 */
void scene_registers(const struct scene *scene, uint32_t index, struct known slots[SLOT_TEMP],
		     uint32_t loads[SLOT_TEMP]);

/* Where the innermost call of @path returns to, or 0. @path may be NULL. */
uint64_t path_return_address(const struct call_path *path);

/* @key, or if the trace names no page, one that stands for the effective page in process @pid */
HTMTAP_INLINE uint64_t page_key(uint64_t key, uint32_t pid, uint64_t ea)
{
	return key ?: htmtap_hash(is_user_address(ea) ? pid + 1ULL : 0, ea >> SHADOW_SHIFT) | 1;
}

#endif
