// SPDX-License-Identifier: GPL-2.0-or-later
#include "gdb/motion.h"

#include "gdb/callers.h"

#define SAVE_TOC 0xf8410018 /* std r2,24(r1) */
#define LONGEST_STEP 100000 /* instructions within a range, after which gdb may be interrupted */

/* Where a resumption leads, and why it ends there */
struct goal {
	uint64_t instant;
	enum stop_kind kind;
	struct watch_hit hit; /* with STOP_WATCH */
};

void motion_init(struct motion *motion, struct target *target)
{
	*motion = (struct motion){ target, .ahead = g_hash_table_new(NULL, NULL) };
	points_init(&motion->points, target);
	motion_reset(motion);
}

void motion_release(struct motion *motion)
{
	points_release(&motion->points);
	g_hash_table_unref(motion->ahead);
}

void motion_reset(struct motion *motion)
{
	motion->across = NEVER;
	g_hash_table_remove_all(motion->ahead);
	motion_end_command(motion);
}

void motion_end_command(struct motion *motion)
{
	if (motion->target->now == motion->others)
		g_hash_table_remove_all(motion->ahead);
	motion->is_unseen = false;
	motion->leader = NULL;
	motion->unfinished = NEVER;
}

static struct sweep sweep_between(uint64_t from, uint64_t to, bool backward)
{
	return backward ? (struct sweep){ to, from, true } : (struct sweep){ from, to };
}

/* Up to where all threads have been watched */
static uint64_t motion_start(const struct motion *motion)
{
	return g_hash_table_size(motion->ahead) ? motion->others : motion->target->now;
}

static uint64_t motion_instant_of(const struct motion *motion, const struct strand *strand)
{
	void *instant;

	if (g_hash_table_lookup_extended(motion->ahead, strand, NULL, &instant))
		return GPOINTER_TO_SIZE(instant);
	return motion_start(motion);
}

void motion_attend(struct motion *motion, const struct strand *strand)
{
	if (motion->is_unseen && strand != motion->shown)
		motion->target->now = motion_instant_of(motion, strand);
	motion->shown = strand;
}

/* Whether its own thread has already run the instruction at @instant, or taken it back */
static bool motion_has_passed(const struct motion *motion, uint64_t instant)
{
	uint64_t ahead = motion_instant_of(motion, target_strand_at(motion->target, instant));

	return (instant < ahead) != motion->was_backward;
}

static struct goal target_edge(const struct target *target, struct resumption how)
{
	uint64_t edge = target_find(target, how.is_locked ? how.strand : NULL,
				    sweep_from(how.backward ? 0 : NEVER, !how.backward));

	if (edge == NEVER)
		return (struct goal){ target->now, STOP_EDGE };
	return (struct goal){ how.backward ? MIN(edge, target->now) : MAX(edge + 1, target->now),
			      STOP_EDGE };
}

static bool instant_is_in_range(const struct target *target, uint64_t instant,
				struct resumption how)
{
	struct scene_insn insn;

	return trace_index_instruction(target->index, instant, &insn) &&
	       insn.site->traced.ip.ea - how.range_start < how.range_size;
}

/* Whether the instruction at @instant is a function's first, or the first after its global entry */
static bool instant_is_entry(const struct target *target, uint64_t instant, struct scene_insn *insn)
{
	return trace_index_instruction(target->index, instant, insn) && insn->site->names->sym &&
	       site_symoff(insn->site) <= LOCAL_ENTRY;
}

/*
 * Two of the steps that gdb makes by itself go on to the call. After it has broken at a callee's
 * entry, the global entry or the loader's resolver would lead it astray. And in a PLT stub it reads
 * the TOC pointer from the stack, even before the stub has saved that.
 */
static uint64_t step_back_end(const struct motion *motion, struct resumption how, uint64_t first)
{
	const struct target *target = motion->target;
	struct scene_insn insn;
	uint64_t before;

	if (!motion->is_unseen || how.is_locked || how.strand != target->current)
		return first;
	if (motion->is_hit && instant_is_entry(target, target->now, &insn)) {
		before = target_find_call(target, insn.path, target->now);
		return MIN(before, first);
	}
	if (!trace_index_instruction(target->index, first, &insn) ||
	    insn.site->traced.insn != SAVE_TOC)
		return first;
	before = target_find(target, how.strand, sweep_from(first, true));
	return before != NEVER && trace_index_instruction(target->index, before, &insn) &&
			       insn.site->traced.facts.branch == HTMTAP_BRANCH_CALL
		       ? before
		       : first;
}

/* @first is the instruction that the thread runs, or takes back, first. */
static uint64_t step_end(const struct motion *motion, struct resumption how, uint64_t first)
{
	const struct target *target = motion->target;
	uint64_t last = first;

	if (how.backward)
		return step_back_end(motion, how, first);
	for (unsigned int count = 0;; count++) {
		uint64_t next = target_find(target, how.strand, sweep_from(last + 1, false));

		if (next == NEVER)
			return last + 1;
		if (count == LONGEST_STEP || !instant_is_in_range(target, next, how))
			return next;
		last = next;
	}
}

/* What @sweep comes to after the instruction at @instant */
static struct sweep sweep_beyond(struct sweep sweep, uint64_t instant)
{
	return sweep.backward ? sweep_within(sweep, 0, instant)
			      : sweep_within(sweep, instant + 1, NEVER);
}

/* Moves @goal to the first hit on the way from @from, but a breakpoint's at @exempt. */
static void goal_meet_points(struct goal *goal, const struct motion *motion, uint64_t from,
			     const struct strand *only, uint64_t exempt)
{
	struct sweep sweep = sweep_between(from, goal->instant, motion->was_backward);
	struct watch_hit access;
	uint64_t hit;

	while ((hit = points_find_breakpoint(&motion->points, sweep, only)) != NEVER &&
	       (hit == exempt || motion_has_passed(motion, hit)))
		sweep = sweep_beyond(sweep, hit);
	if (hit != NEVER)
		*goal = (struct goal){ hit, STOP_BREAKPOINT };
	/* Breakpoints stop before their instruction, so going backwards its access comes first. */
	for (sweep = sweep_between(from, goal->instant, sweep.backward);
	     points_find_watch(&motion->points, sweep, only, &access);
	     sweep = sweep_beyond(sweep, access.found.instant)) {
		if (motion_has_passed(motion, access.found.instant))
			continue;
		*goal = (struct goal){ access.found.instant + sweep.backward, STOP_WATCH, access };
		return;
	}
}

/*
 * If a thread has moved while another hit something, gdb breaks where it stands and continues, to
 * collect the end of its step at once. Going backwards, that breakpoint is already behind.
 */
static struct goal motion_finish_step(struct motion *motion, struct resumption how)
{
	struct thread_state state;

	if (!how.steps) {
		thread_state_now(&state, motion->target, motion->leader);
		points_drop_breakpoint(&motion->points, state.registers.pc.number);
	}
	return (struct goal){ motion->unfinished, STOP_STEP };
}

static struct goal motion_aim(struct motion *motion, struct resumption how)
{
	const struct target *target = motion->target;
	const struct strand *only = how.is_locked ? how.strand : NULL;
	uint64_t from = only ? target->now : motion_start(motion), first = NEVER;
	struct goal goal;

	if (how.steps)
		first = target_find(target, how.strand, sweep_from(target->now, how.backward));
	if (motion->unfinished != NEVER && !how.is_locked)
		goal = motion_finish_step(motion, how);
	else if (first != NEVER)
		goal = (struct goal){ step_end(motion, how, first), STOP_STEP };
	else if (how.steps && (how.backward || how.is_locked))
		return (struct goal){ target->now, STOP_EDGE };
	else
		goal = target_edge(target, how);
	if (!how.backward && from < target->crashed && target->crashed <= goal.instant &&
	    (!how.is_locked || target_strand_at(target, target->crashed) == how.strand))
		goal = (struct goal){ target->crashed, STOP_CRASH };
	if (how.backward && !how.is_locked && goal.kind == STOP_STEP)
		motion->unfinished = goal.instant;
	goal_meet_points(&goal, motion, from, only, first);
	if (how.backward && !how.steps && motion->unfinished == NEVER) {
		first = points_find_local_call(&motion->points,
					       sweep_between(from, goal.instant, true),
					       only ?: motion->leader);
		if (first != NEVER)
			goal = (struct goal){ first, STOP_OTHER };
	}
	return goal;
}

/* Ends @goal on the other side of the first gap on its way, and returns the message for that. */
static char *goal_meet_gap(struct goal *goal, const struct target *target, struct resumption how)
{
	uint32_t first = instant_chapter(MIN(target->now, goal->instant)) + 1;
	uint32_t gap = chapters_find(
		target->gaps, (struct sweep){ instant_of(first, 0),
					      MAX(target->now, goal->instant) + 1, how.backward });
	char position[POSITION_SIZE];
	uint64_t other_side;

	if (gap == NO_CHAPTER || (goal->instant < target->now) != how.backward)
		return NULL;
	other_side = target_find(target, how.is_locked ? how.strand : NULL,
				 sweep_from(instant_of(gap, 0), how.backward));
	if (other_side != NEVER)
		goal->instant = how.backward ? MAX(goal->instant, other_side)
					     : MIN(goal->instant, other_side);
	goal->kind = STOP_OTHER;
	return g_strdup_printf("this is the other side of a gap: records are missing before %s",
			       target_position_text(target, instant_of(gap, 0), position));
}

static char *hit_words(const struct watch_hit *hit, const struct target *target,
		       const struct scene_insn *insn)
{
	const struct scene_access *access = &hit->found.access;
	const struct task *task =
		history_chapter(&target->index->history, instant_chapter(hit->found.instant))
			->thread;
	GString *words = g_string_new(NULL);
	char position[POSITION_SIZE];

	g_string_printf(words, "at %s, %s%s",
			target_position_text(target, hit->found.instant, position),
			insn->site->traced.mode == HTMTAP_MODE_USER ? "" : "the kernel's ",
			insn->site->names->name ?: "code");
	if (task && !target_strand_at(target, hit->found.instant))
		g_string_append_printf(words, " in process %u", task->pid);
	g_string_append(words, access->flags & ACCESS_STORES ? " stores" : " loads");
	if (access->size <= 8 && access->value.certainty + target->assumes >= SURE)
		g_string_append_printf(words, " %#" PRIx64 " as",
				       access->value.number & low_bytes(access->size));
	g_string_append_printf(words, " %u byte%s at the watched %#" PRIx64, access->size,
			       access->size == 1 ? "" : "s", hit->ea);
	return g_string_free(words, false);
}

static struct stop motion_stop_at_watch(struct motion *motion, struct goal *goal, bool backward)
{
	struct watch_hit *hit = &goal->hit;
	struct target *target = motion->target;
	uint64_t across = hit->found.instant + !backward;
	struct stop stop = { STOP_WATCH, hit->point->kind, hit->ea };
	struct scene_insn insn;

	trace_index_instruction(target->index, hit->found.instant, &insn);
	if (stop.watch == POINT_WRITE && !watchpoint_shows_change(hit->point, target, across)) {
		stop.kind = STOP_OTHER;
		goal->instant = across;
	} else {
		motion->across = across;
	}
	if (stop.kind == STOP_OTHER || !target_sees(target, insn.site) ||
	    !target_strand_at(target, hit->found.instant))
		stop.message = hit_words(hit, target, &insn);
	return stop;
}

char *target_crash_words(const struct target *target)
{
	const struct crash *crash = target->crash;
	char position[POSITION_SIZE];

	return g_strdup_printf("%s crashed at %s%s%s",
			       crash->task ? crash->task->comm : "the program",
			       target_position_text(target, target->crashed, position),
			       crash->cause ? ", with " : "", crash->cause ?: "");
}

static struct stop motion_arrive(struct motion *motion, struct goal goal, struct resumption how)
{
	struct target *target = motion->target;
	struct stop stop = { goal.kind };

	if (goal.kind == STOP_WATCH)
		stop = motion_stop_at_watch(motion, &goal, how.backward);
	if (goal.kind == STOP_CRASH)
		stop.message = target_crash_words(target);
	/* gdb hangs after it has met the end of a trace in stepping over a breakpoint. */
	if (goal.kind == STOP_EDGE && how.steps && how.is_locked)
		stop = (struct stop){ STOP_OTHER, .message = g_strdup_printf(
							  "the trace of this thread %s here",
							  how.backward ? "begins" : "ends") };
	if (how.is_locked || goal.instant == target->now)
		target->current = how.strand;
	if (!how.is_locked && (goal.instant != target->now || goal.kind != STOP_EDGE))
		target->current = target_strand_at(target, goal.instant) ?: target->current;
	target->now = goal.instant;
	return stop;
}

static gboolean strand_is_overtaken(void *strand, void *instant, void *data)
{
	const struct motion *motion = data;

	return motion->was_backward ? GPOINTER_TO_SIZE(instant) >= motion->others
				    : GPOINTER_TO_SIZE(instant) <= motion->others;
}

/* All threads have come to the target's instant. */
static void motion_catch_up(struct motion *motion)
{
	motion->others = motion->target->now;
	g_hash_table_foreach_remove(motion->ahead, strand_is_overtaken, motion);
}

static void motion_go_ahead(struct motion *motion, const struct strand *strand)
{
	g_hash_table_insert(motion->ahead, (void *)strand, GSIZE_TO_POINTER(motion->target->now));
}

struct stop motion_resume(struct motion *motion, struct resumption how)
{
	struct stop stop;
	struct goal goal;
	char *gap;

	if (how.backward != motion->was_backward)
		motion_reset(motion);
	motion->was_backward = how.backward;
	if (motion->across != NEVER && how.steps) {
		motion->target->now = motion->across;
		motion->across = NEVER;
		if (g_hash_table_contains(motion->ahead, how.strand))
			motion_go_ahead(motion, how.strand);
		else
			motion_catch_up(motion);
		return (struct stop){ STOP_STEP };
	}
	motion->across = NEVER;
	motion_attend(motion, how.strand);
	motion->others = motion_start(motion);
	if (!how.is_locked)
		points_drop_removed(&motion->points);
	if (!how.is_locked && (how.steps || !motion->leader))
		motion->leader = how.strand;
	goal = motion_aim(motion, how);
	gap = goal_meet_gap(&goal, motion->target, how);
	stop = motion_arrive(motion, goal, how);
	if (how.is_locked && how.steps)
		motion_go_ahead(motion, how.strand);
	else
		motion_catch_up(motion);
	motion->shown = motion->target->current;
	motion->is_unseen = true;
	motion->is_hit = stop.kind == STOP_BREAKPOINT;
	if (motion->target->current == motion->leader)
		motion->unfinished = NEVER;
	stop.message = gap ?: stop.message;
	return stop;
}
