/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Breakpoints and watchpoints, and where they are hit */
#ifndef GDB_POINTS_H
#define GDB_POINTS_H

#include "gdb/query.h"
#include "gdb/target.h"

#define LONGEST_WATCH (1U << 20)

struct watchpoint {
	enum point_kind kind;
	uint32_t space;
	uint64_t ea;
	uint32_t size;
	bool is_inserted;
	GArray *seen; /* digests of the contents, one of which gdb takes for the old value */
};

struct points {
	const struct target *target;
	GHashTable *breakpoints; /* a set of addresses */
	GPtrArray *watchpoints;
};

struct watch_hit {
	struct watchpoint *point;
	struct found_access found;
	uint64_t ea; /* of a byte that is both watched and accessed */
};

void points_init(struct points *points, const struct target *target);
void points_release(struct points *points);

/* @space is the one in which gdb means the address. False if the point is too long. */
bool points_set(struct points *points, const struct query *query, uint32_t space);
bool points_have_breakpoint(const struct points *points, uint64_t ip);
void points_drop_breakpoint(struct points *points, uint64_t ip);
/* gdb inserts all that it has before it lets all threads go on, so any others have gone. */
void points_drop_removed(struct points *points);

/* The first hit that @sweep comes to, of @only unless that is NULL; or else NEVER, or false. */
uint64_t points_find_breakpoint(const struct points *points, struct sweep sweep,
				const struct strand *only);
bool points_find_watch(const struct points *points, struct sweep sweep, const struct strand *only,
		       struct watch_hit *hit);
/*
 * To go back to a call, gdb 13 breaks at the function's global entry, which a local call skips; or
 * at 0 if the function has no symbol. This finds such a call, of those that @strand is in.
 */
uint64_t points_find_local_call(const struct points *points, struct sweep sweep,
				const struct strand *strand);

/*
 * gdb stops at a `watch` only if it reads another value than it has. Returns whether it surely will
 * at @instant, and if so takes it that it does.
 */
bool watchpoint_shows_change(struct watchpoint *point, const struct target *target,
			     uint64_t instant);

#endif
