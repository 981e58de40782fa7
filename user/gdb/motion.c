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
	*motion = (struct motion){ target };
	points_init(&motion->points, target);
	motion_reset(motion);
}

void motion_release(struct motion *motion)
{
	points_release(&motion->points);
}

void motion_reset(struct motion *motion)
{
	motion->across = motion->unwatched = NEVER;
	motion->is_unseen = false;
}

static struct sweep sweep_between(uint64_t from, uint64_t to, bool backward)
{
	return backward ? (struct sweep){ to, from, true } : (struct sweep){ from, to };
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
	       insn->site->names->symoff <= LOCAL_ENTRY;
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

/* Breakpoints stop before their instruction, so going backwards its access comes first. */
static bool goal_meet_watch(struct goal *goal, const struct motion *motion, struct sweep sweep,
			    struct whose whose)
{
	if (!points_find_watch(&motion->points, sweep, whose, &goal->hit))
		return false;
	goal->kind = STOP_WATCH;
	goal->instant = goal->hit.found.instant + sweep.backward;
	return true;
}

/* Moves @goal to the first hit on the way from @from, but a breakpoint's at @exempt. */
static bool goal_meet_points(struct goal *goal, const struct motion *motion, uint64_t from,
			     bool backward, struct whose whose, uint64_t exempt)
{
	struct sweep sweep = sweep_between(from, goal->instant, backward);
	uint64_t hit = points_find_breakpoint(&motion->points, sweep, whose);

	if (hit != NEVER && hit == exempt)
		hit = points_find_breakpoint(
			&motion->points, sweep_between(hit + !backward, goal->instant, backward),
			whose);
	if (hit != NEVER)
		*goal = (struct goal){ hit, STOP_TRAP };
	return goal_meet_watch(goal, motion, sweep_between(from, goal->instant, backward), whose) ||
	       hit != NEVER;
}

static struct goal motion_aim(const struct motion *motion, struct resumption how)
{
	const struct target *target = motion->target;
	uint64_t first = NEVER;
	struct goal goal;

	if (how.steps)
		first = target_find(target, how.strand, sweep_from(target->now, how.backward));
	if (first != NEVER)
		goal = (struct goal){ step_end(motion, how, first), STOP_TRAP };
	else if (how.steps && (how.backward || how.is_locked))
		return (struct goal){ target->now, STOP_EDGE };
	else
		goal = target_edge(target, how);
	if (!how.backward && target->now < target->crashed && target->crashed <= goal.instant &&
	    (!how.is_locked || target_strand_at(target, target->crashed) == how.strand))
		goal = (struct goal){ target->crashed, STOP_CRASH };
	goal_meet_points(&goal, motion, target->now, how.backward,
			 (struct whose){ how.is_locked ? how.strand : NULL }, first);
	if (how.backward && !how.steps) {
		first = points_find_local_call(&motion->points,
					       sweep_between(target->now, goal.instant, true),
					       how.strand);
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

	if (gap == NO_CHAPTER)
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

/* Returns whether another thread has hit something while gdb had it locked. */
static bool motion_catch_up(struct motion *motion, struct resumption how, struct goal *goal)
{
	uint64_t from = motion->unwatched;

	*goal = (struct goal){ motion->target->now };
	if (how.is_locked && how.steps) {
		motion->unwatched = from == NEVER ? goal->instant : from;
		motion->locked = how.strand;
		return false;
	}
	motion->unwatched = NEVER;
	return from != NEVER && !how.is_locked &&
	       goal_meet_points(goal, motion, from, how.backward,
				(struct whose){ .except = motion->locked }, NEVER);
}

struct stop motion_resume(struct motion *motion, struct resumption how)
{
	char *gap = NULL;
	struct stop stop;
	struct goal goal;

	if (how.backward != motion->was_backward)
		motion_reset(motion);
	motion->was_backward = how.backward;
	if (motion->across != NEVER && how.steps) {
		motion->target->now = motion->across;
		motion->across = NEVER;
		return (struct stop){ STOP_TRAP };
	}
	motion->across = NEVER;
	if (!how.is_locked)
		points_drop_removed(&motion->points);
	if (!motion_catch_up(motion, how, &goal)) {
		goal = motion_aim(motion, how);
		gap = goal_meet_gap(&goal, motion->target, how);
	}
	stop = motion_arrive(motion, goal, how);
	motion->is_unseen = true;
	motion->is_hit = stop.kind == STOP_TRAP && !how.steps;
	stop.message = gap ?: stop.message;
	return stop;
}
