// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/interval.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/nearest.h"
#include "pipeline/function.h"
#include "pipeline/outlook.h"
#include "stream/field.h"
#include "symbols/clones.h"

#define MARKS_REMEMBERED 4096

struct course {
	enum phase phase;
	/* The last instruction of each mode, so that an interrupt does not hide it */
	struct {
		const char *sym;
		uint8_t landmarks;
		bool called;
	} last[HTMTAP_MODES];
};

struct interval {
	struct stage stage;
	const struct selection *selection;
	GHashTable *courses; /* by source */
	enum phase furthest;
	GHashTable *marks; /* the first payloads */
	struct position_match from_match;
	struct position_match until_match;
};

static struct interval *interval_of(struct stage *stage)
{
	return container_of(stage, struct interval, stage);
}

static struct course *interval_course(struct interval *interval, const char *source)
{
	struct course *course = g_hash_table_lookup(interval->courses, source);

	if (!course) {
		course = g_new0(struct course, 1);
		course->phase = interval->selection->from.text ? PHASE_BEFORE : PHASE_INSIDE;
		g_hash_table_insert(interval->courses, (void *)source, course);
	}
	return course;
}

/* Which of RUN_FROM and RUN_UNTIL's functions @run enters. A return enters none. */
static unsigned int course_enter(struct course *course, const struct run *run)
{
	const struct code_names *names = run->sites[0]->names;
	unsigned int landmarks = run->flags & (RUN_FROM | RUN_UNTIL), entered = 0;
	unsigned int mode = run->sites[0]->traced.mode;
	uint64_t symoff = site_symoff(run->sites[0]);

	if (landmarks && (symoff == 0 || symoff == LOCAL_ENTRY) &&
	    clone_kind(names->sym) != CLONE_COLD)
		entered = course->last[mode].called &&
					  !clone_continues(names->sym, course->last[mode].sym)
				  ? landmarks
				  : landmarks & ~course->last[mode].landmarks;
	course->last[mode].sym = names->sym;
	course->last[mode].landmarks = landmarks;
	course->last[mode].called = run_last(run)->traced.facts.branch == HTMTAP_BRANCH_CALL;
	return entered;
}

/* A dump may begin inside the probe of --from, and so after its function's entry. */
static bool interval_may_lack_entry(const struct interval *interval, const struct run *run)
{
	return run->flags & RUN_FROM && interval->selection->probed & HTMTAP_PROBE_FROM &&
	       run->sites[0]->traced.mode == HTMTAP_MODE_KERNEL &&
	       site_symoff(run->sites[0]) <= AFTER_FTRACE_CALL;
}

static unsigned int interval_meet_mark(struct interval *interval, uint64_t payload)
{
	if (g_hash_table_size(interval->marks) < MARKS_REMEMBERED)
		g_hash_table_add(interval->marks, GSIZE_TO_POINTER(payload));
	return (landmark_is_mark(&interval->selection->from, payload) ? RUN_FROM : 0) |
	       (landmark_is_mark(&interval->selection->until, payload) ? RUN_UNTIL : 0);
}

/* Another task's or partition's call of the same function is not the one that is meant. */
static bool interval_heeds(const struct interval *interval, const struct batch *batch,
			   const struct run *run)
{
	const struct selection *selection = interval->selection;
	const struct htmtap_address *ip = &run->sites[0]->traced.ip;

	return task_selected(&selection->tasks, batch->task) &&
	       (!(selection->filter.tests & HTMTAP_TEST_LP) ||
		htmtap_addresses_in_lp(ip, ip, ip, selection->filter.lp));
}

/* The functions and marks that @visit meets with its first record */
static unsigned int interval_meet(struct interval *interval, struct course *course,
				  const struct batch *batch, const struct visit *visit)
{
	const struct run *run = visit->run;
	unsigned int met = run->sites[0]->traced.type == HTMTAP_MARK
				   ? interval_meet_mark(interval, batch->addresses[visit->data].ea)
				   : course_enter(course, run);

	if (interval_may_lack_entry(interval, run))
		met |= RUN_FROM;
	return met && interval_heeds(interval, batch, run) ? met : 0;
}

/* The records of @visit from @landmark's position on, if that is in this dump */
static uint32_t interval_reach(struct interval *interval, const struct landmark *landmark,
			       const struct batch *batch, const struct visit *visit)
{
	bool is_from = landmark == &interval->selection->from;
	struct position at = { batch->source, batch->window, landmark->position.seq };
	uint32_t mask;

	if (landmark->kind != LANDMARK_POSITION ||
	    !position_is_in(&landmark->position, at.source, at.window))
		return 0;
	mask = visit_within(batch, visit, at.seq, UINT64_MAX);
	if (mask && !interval->stage.ledger->status)
		ledger_note(interval->stage.ledger,
			    position_match(is_from ? &interval->from_match : &interval->until_match,
					   at, is_from ? "--from" : "--until", landmark->text));
	return mask;
}

/* Returns the records of @visit that lie inside. */
static uint32_t interval_follow(struct interval *interval, struct course *course,
				const struct batch *batch, const struct visit *visit)
{
	const struct selection *selection = interval->selection;
	unsigned int met = interval_meet(interval, course, batch, visit);
	uint32_t from = interval_reach(interval, &selection->from, batch, visit);
	uint32_t until = interval_reach(interval, &selection->until, batch, visit);
	uint32_t inside = course->phase == PHASE_INSIDE ? UINT32_MAX : 0;

	if (course->phase == PHASE_BEFORE && (from || met & RUN_FROM)) {
		course->phase = PHASE_INSIDE;
		inside = from ?: UINT32_MAX;
	} else if (met & RUN_UNTIL) {
		until = UINT32_MAX;
	}
	if (course->phase == PHASE_INSIDE && until)
		course->phase = PHASE_AFTER;
	return inside & ~until;
}

static void interval_batch(struct stage *stage, struct batch *batch)
{
	struct interval *interval = interval_of(stage);
	struct course *course = interval_course(interval, batch->source);
	unsigned int before = batch->selected;

	batch_for_each_visit(visit, batch)
		batch_narrow(batch, visit, interval_follow(interval, course, batch, visit));
	interval->furthest = MAX(interval->furthest, course->phase);
	stage_reject(stage, before - batch->selected);
	stage_pass(stage, batch);
}

static void interval_event(struct stage *stage, const struct event *event)
{
	struct interval *interval = interval_of(stage);

	if (event->kind == EVENT_UNREAD) {
		struct course *course = interval_course(interval, event->source);
		const GArray *marks = event->unread->marks;

		memset(course->last, 0, sizeof(course->last));
		for (unsigned int i = 0; marks && i < marks->len; i++)
			if (g_hash_table_size(interval->marks) < MARKS_REMEMBERED)
				interval_meet_mark(interval, g_array_index(marks, uint64_t, i));
	}
	stage_pass_event(stage, event);
}

enum phase interval_phase(struct stage *stage, const char *source)
{
	return interval_course(interval_of(stage), source)->phase;
}

static void interval_free(struct stage *stage)
{
	g_hash_table_unref(interval_of(stage)->courses);
	g_hash_table_unref(interval_of(stage)->marks);
	g_free(interval_of(stage));
}

struct stage *interval_new(const struct selection *selection)
{
	struct interval *interval = g_new(struct interval, 1);

	*interval = (struct interval){ { interval_batch, interval_event, .free = interval_free },
				       selection,
				       g_hash_table_new_full(NULL, NULL, NULL, g_free),
				       .marks = g_hash_table_new(NULL, NULL) };
	return &interval->stage;
}

static char *interval_nearest_marks(const struct interval *interval, const char *wanted)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	bool by_number = g_ascii_isdigit(wanted[strlen("mark:")]);
	GHashTableIter each;
	void *payload;
	char text[9];

	g_hash_table_iter_init(&each, interval->marks);
	while (g_hash_table_iter_next(&each, &payload, NULL))
		g_hash_table_add(names,
				 !by_number && mark_text((uintptr_t)payload, text)
					 ? g_strconcat("mark:", text, NULL)
					 : g_strdup_printf("mark:%" PRIuPTR, (uintptr_t)payload));
	return nearest_words(wanted, names);
}

bool interval_tell(struct stage *stage)
{
	const struct interval *interval = interval_of(stage);
	const struct selection *selection = interval->selection;
	bool begun = interval->furthest != PHASE_BEFORE || !selection->from.text;
	const struct landmark *missed = begun ? &selection->until : &selection->from;
	g_autofree char *nearest = NULL;

	if (!missed->text || interval->furthest == PHASE_AFTER)
		return false;
	nearest = missed->kind == LANDMARK_MARK ? interval_nearest_marks(interval, missed->text)
						: NULL;
	note("%s: no %s%s %s%s", begun ? "--until" : "--from",
	     missed->kind == LANDMARK_FUNCTION ? "call of " : "", missed->text,
	     begun ? "came before the trace ended" : "is in this trace", nearest ?: "");
	return !begun;
}
