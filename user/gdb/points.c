// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/points.h"

#include "gdb/callers.h"
#include "gdb/memory.h"

#define LONGEST_COMPARED 4096
#define UNREADABLE 0

static void watchpoint_free(void *point)
{
	g_array_unref(((struct watchpoint *)point)->seen);
	g_free(point);
}

void points_init(struct points *points, const struct target *target)
{
	*points = (struct points){ target, g_hash_table_new(NULL, NULL),
				   g_ptr_array_new_with_free_func(watchpoint_free) };
}

void points_release(struct points *points)
{
	g_hash_table_unref(points->breakpoints);
	g_ptr_array_unref(points->watchpoints);
}

static uint64_t watchpoint_digest(const struct watchpoint *point, const struct target *target,
				  uint64_t instant)
{
	struct target then = *target;
	uint8_t bytes[LONGEST_COMPARED];
	uint64_t digest = 1;

	then.now = instant;
	if (point->size > LONGEST_COMPARED ||
	    target_read(&then, point->space, point->ea, bytes, point->size) < point->size)
		return UNREADABLE;
	for (unsigned int i = 0; i < point->size; i++)
		digest = htmtap_hash(digest, bytes[i]);
	return digest | 1;
}

/* Returns false if it has been seen already. */
static bool watchpoint_see(struct watchpoint *point, uint64_t digest)
{
	for (unsigned int i = 0; i < point->seen->len; i++)
		if (g_array_index(point->seen, uint64_t, i) == digest)
			return false;
	g_array_append_val(point->seen, digest);
	return true;
}

bool watchpoint_shows_change(struct watchpoint *point, const struct target *target,
			     uint64_t instant)
{
	uint64_t digest = watchpoint_digest(point, target, instant);

	if (!watchpoint_see(point, digest))
		return false;
	g_array_remove_range(point->seen, 0, point->seen->len - 1);
	return true;
}

static struct watchpoint *points_watchpoint(struct points *points, const struct query *query)
{
	struct watchpoint *point;

	for (unsigned int i = 0; i < points->watchpoints->len; i++) {
		point = points->watchpoints->pdata[i];
		if (point->kind == query->point && point->ea == query->address &&
		    point->size == query->size)
			return point;
	}
	point = g_new(struct watchpoint, 1);
	*point = (struct watchpoint){ query->point, ANY_SPACE, query->address, query->size,
				      .seen = g_array_new(false, false, sizeof(uint64_t)) };
	g_ptr_array_add(points->watchpoints, point);
	return point;
}

bool points_have_breakpoint(const struct points *points, uint64_t ip)
{
	return g_hash_table_contains(points->breakpoints, GSIZE_TO_POINTER(ip));
}

void points_drop_breakpoint(struct points *points, uint64_t ip)
{
	g_hash_table_remove(points->breakpoints, GSIZE_TO_POINTER(ip));
}

bool points_set(struct points *points, const struct query *query, uint32_t space)
{
	bool inserts = query->kind == QUERY_INSERT;
	struct watchpoint *point;

	if (query->point < POINT_WRITE) {
		if (inserts)
			g_hash_table_add(points->breakpoints, GSIZE_TO_POINTER(query->address));
		else
			points_drop_breakpoint(points, query->address);
		return true;
	}
	if (query->size > LONGEST_WATCH)
		return false;
	point = points_watchpoint(points, query);
	point->is_inserted = inserts;
	if (point->space == ANY_SPACE)
		point->space = space;
	if (inserts && point->kind == POINT_WRITE)
		watchpoint_see(point,
			       watchpoint_digest(point, points->target, points->target->now));
	return true;
}

void points_drop_removed(struct points *points)
{
	for (unsigned int i = points->watchpoints->len; i--;)
		if (!((const struct watchpoint *)points->watchpoints->pdata[i])->is_inserted)
			g_ptr_array_remove_index(points->watchpoints, i);
}

static bool chapter_counts(const struct target *target, uint32_t chapter, const struct strand *only)
{
	return !only || target_strand_at(target, instant_of(chapter, 0)) == only;
}

static uint64_t target_find_ip(const struct target *target, uint64_t ip, struct sweep sweep,
			       const struct strand *only)
{
	uint32_t space = target->process ? target->process->space : ANY_SPACE;

	for (uint64_t found;
	     (found = trace_index_find_ip(target->index, space, ip, sweep)) != NEVER;
	     sweep = sweep_past(sweep, instant_chapter(found)))
		if (chapter_counts(target, instant_chapter(found), only))
			return found;
	return NEVER;
}

uint64_t points_find_breakpoint(const struct points *points, struct sweep sweep,
				const struct strand *only)
{
	uint64_t nearest = NEVER;
	GHashTableIter iterator;
	void *ip;

	for (g_hash_table_iter_init(&iterator, points->breakpoints);
	     g_hash_table_iter_next(&iterator, &ip, NULL);) {
		uint64_t found = target_find_ip(points->target, GPOINTER_TO_SIZE(ip), sweep, only);

		if (found == NEVER)
			continue;
		nearest = found;
		sweep = sweep_until(sweep, found);
	}
	return nearest;
}

static bool path_is_within(const struct call_path *path, const struct call_path *outer)
{
	while (path && path != outer)
		path = path->caller;
	return path;
}

/* The call of the function at @start that is on @path, if that has led to its local entry */
static uint64_t target_find_local_call(const struct target *target, uint64_t start,
				       const struct call_path *path, struct sweep sweep,
				       const struct strand *strand)
{
	struct scene_insn insn;
	uint64_t next = target_find(target, strand, sweep_from(sweep.end, false)), entry, call;

	if (next != NEVER)
		sweep.end = next + 1; /* the thread may stand at the entry */
	do {
		entry = target_find_ip(target, start + LOCAL_ENTRY, sweep, strand);
		if (entry == NEVER || !trace_index_instruction(target->index, entry, &insn) ||
		    !insn.site->names->sym || site_symoff(insn.site) != LOCAL_ENTRY)
			return NEVER;
		sweep.end = entry;
	} while (!path_is_within(path, insn.path));
	call = target_find(target, strand, sweep);
	return call != NEVER && trace_index_instruction(target->index, call, &insn) &&
			       insn.site->traced.ip.ea != start + LOCAL_ENTRY - 4
		       ? call
		       : NEVER;
}

uint64_t points_find_local_call(const struct points *points, struct sweep sweep,
				const struct strand *strand)
{
	struct target then = *points->target;
	struct thread_state state;
	uint64_t nearest = NEVER;
	GHashTableIter iterator;
	void *ip;

	then.now = sweep.end;
	thread_state_now(&state, &then, strand);
	for (g_hash_table_iter_init(&iterator, points->breakpoints);
	     state.path && g_hash_table_iter_next(&iterator, &ip, NULL);) {
		uint64_t found = ip ? target_find_local_call(points->target, GPOINTER_TO_SIZE(ip),
							     state.path, sweep, strand)
				    : target_find_call(points->target, state.path, state.instant);

		if (!sweep_has(sweep, found))
			continue;
		nearest = found;
		sweep = sweep_until(sweep, found);
	}
	return nearest;
}

static bool target_find_access(const struct target *target, struct wanted_access wanted,
			       struct sweep sweep, const struct strand *only,
			       struct found_access *found)
{
	while (trace_index_find_access(target->index, wanted, sweep, found)) {
		if (chapter_counts(target, instant_chapter(found->instant), only))
			return true;
		sweep = sweep_past(sweep, instant_chapter(found->instant));
	}
	return false;
}

/* Any mapping of the page counts, for as long as the watched address is known to lead there. */
static void watchpoint_search_page(struct watchpoint *point, const struct target *target,
				   uint64_t ea, unsigned int size, struct sweep *sweep,
				   const struct strand *only, struct watch_hit *hit)
{
	static const unsigned int kinds[POINT_KINDS] = {
		[POINT_WRITE] = ACCESS_STORES,
		[POINT_READ] = ACCESS_LOADS,
		[POINT_ACCESS] = ACCESS_LOADS | ACCESS_STORES,
	};
	struct translation_list pages =
		translations_find(&target->index->translations, point->space, ea, 0);

	for (size_t i = 0; i < pages.count; i++) {
		const struct translation *page = &pages.all[i];
		struct wanted_access wanted = { page->key, ea % SHADOW_PAGE, size,
						kinds[point->kind] };
		struct found_access found;

		if (!target_find_access(target, wanted,
					sweep_within(*sweep, page->first, page->end), only, &found))
			continue;
		*hit = (struct watch_hit){
			point, found,
			ea - wanted.offset + MAX(wanted.offset, found.access.ea % SHADOW_PAGE)
		};
		*sweep = sweep_until(*sweep, found.instant);
	}
}

bool points_find_watch(const struct points *points, struct sweep sweep, const struct strand *only,
		       struct watch_hit *hit)
{
	hit->point = NULL;
	for (unsigned int i = 0; i < points->watchpoints->len; i++) {
		struct watchpoint *point = points->watchpoints->pdata[i];

		for (uint32_t done = 0, part; point->is_inserted && done < point->size;
		     done += part) {
			uint64_t ea = point->ea + done;

			part = MIN(point->size - done, SHADOW_PAGE - ea % SHADOW_PAGE);
			watchpoint_search_page(point, points->target, ea, part, &sweep, only, hit);
		}
	}
	return hit->point;
}
