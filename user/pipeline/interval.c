// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/interval.h"

#include <inttypes.h>

#include "base/message.h"
#include "base/nearest.h"
#include "pipeline/function.h"
#include "stream/field.h"
#include "symbols/clones.h"

#define LOCAL_ENTRY 8 /* behind the two instructions that set up the TOC pointer */
#define MARKS_REMEMBERED 4096

enum phase {
	PHASE_BEFORE,
	PHASE_INSIDE,
	PHASE_AFTER,
};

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
	const struct selection *selection;
	GHashTable *courses; /* by source */
	enum phase furthest;
	GHashTable *marks; /* the first payloads */
};

struct interval *interval_new(const struct selection *selection)
{
	struct interval *interval = g_new(struct interval, 1);

	*interval = (struct interval){ selection, g_hash_table_new_full(NULL, NULL, NULL, g_free),
				       .marks = g_hash_table_new(NULL, NULL) };
	return interval;
}

void interval_free(struct interval *interval)
{
	if (!interval)
		return;
	g_hash_table_unref(interval->courses);
	g_hash_table_unref(interval->marks);
	g_free(interval);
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

/* Which of the functions in @landmarks the instruction enters. A return enters none. */
static unsigned int course_enter(struct course *course, const struct batch *batch,
				 unsigned int index, unsigned int landmarks)
{
	const struct htmtap_site *site = batch_site(batch, index);
	const struct code_names *names = batch_code_names(batch, index);
	unsigned int entered = 0;

	if (landmarks && (names->symoff == 0 || names->symoff == LOCAL_ENTRY) &&
	    clone_kind(names->sym) != CLONE_COLD)
		entered = course->last[site->mode].called &&
					  !clone_continues(names->sym, course->last[site->mode].sym)
				  ? landmarks
				  : landmarks & ~course->last[site->mode].landmarks;
	course->last[site->mode].sym = names->sym;
	course->last[site->mode].landmarks = landmarks;
	course->last[site->mode].called = site->facts.branch == HTMTAP_BRANCH_CALL;
	return entered;
}

/* A dump may begin inside the probe of --from, and so behind its function's entry. */
static bool interval_may_lack_entry(const struct interval *interval, const struct batch *batch,
				    unsigned int index)
{
	return interval->selection->probed & HTMTAP_PROBE_FROM &&
	       batch_site(batch, index)->mode == HTMTAP_MODE_KERNEL &&
	       batch_code_names(batch, index)->symoff <= AFTER_FTRACE_CALL;
}

static unsigned int interval_meet_mark(struct interval *interval, uint64_t payload)
{
	const struct landmark *from = &interval->selection->from;
	const struct landmark *until = &interval->selection->until;

	if (g_hash_table_size(interval->marks) < MARKS_REMEMBERED)
		g_hash_table_add(interval->marks, GSIZE_TO_POINTER(payload));
	return (from->is_mark && from->payload == payload ? LANDMARK_FROM : 0) |
	       (until->is_mark && until->payload == payload ? LANDMARK_UNTIL : 0);
}

/* Another task's or partition's call of the same function is not the one that is meant. */
static bool interval_heeds(const struct interval *interval, const struct batch *batch,
			   unsigned int index)
{
	const struct selection *selection = interval->selection;
	const struct htmtap_address *ip = &batch_site(batch, index)->ip;

	return task_selected(&selection->tasks, batch->task) &&
	       (!(selection->filter.tests & HTMTAP_TEST_LP) ||
		htmtap_addresses_in_lp(ip, ip, ip, selection->filter.lp));
}

void interval_run(struct interval *interval, const struct batch *batch, const uint8_t *landmarks,
		  bool *keep)
{
	struct course *course = interval_course(interval, batch->source);

	for (unsigned int i = 0; i < batch->records.count; i++) {
		unsigned int within = landmarks[batch_step(batch, i)->site];
		unsigned int met = batch_site(batch, i)->type == HTMTAP_MARK
					   ? interval_meet_mark(interval, batch_payload(batch, i))
					   : course_enter(course, batch, i, within);

		if (within & LANDMARK_FROM && interval_may_lack_entry(interval, batch, i))
			met |= LANDMARK_FROM;
		if (met && interval_heeds(interval, batch, i)) {
			if (course->phase == PHASE_BEFORE && met & LANDMARK_FROM)
				course->phase = PHASE_INSIDE;
			else if (course->phase == PHASE_INSIDE && met & LANDMARK_UNTIL)
				course->phase = PHASE_AFTER;
		}
		keep[i] &= course->phase == PHASE_INSIDE;
	}
	interval->furthest = MAX(interval->furthest, course->phase);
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

void interval_finish(const struct interval *interval)
{
	const struct selection *selection = interval->selection;
	bool begun = interval->furthest != PHASE_BEFORE || !selection->from.text;
	const struct landmark *missed = begun ? &selection->until : &selection->from;
	g_autofree char *nearest = NULL;

	if (!missed->text || interval->furthest == PHASE_AFTER)
		return;
	nearest = missed->is_mark ? interval_nearest_marks(interval, missed->text) : NULL;
	note("%s: no %s%s %s%s", begun ? "--until" : "--from", missed->is_mark ? "" : "call of ",
	     missed->text, begun ? "came before the trace ended" : "is in this trace",
	     nearest ?: "");
}
