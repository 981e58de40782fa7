// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/outlook.h"

#include "pipeline/inside.h"
#include "pipeline/interval.h"
#include "pipeline/last.h"
#include "pipeline/merge.h"
#include "pipeline/stack_lookahead.h"
#include "pipeline/watch.h"
#include "symbols/demangle.h"

struct outlook *outlook_new(struct excerpt *excerpt)
{
	return g_atomic_rc_box_dup(sizeof(struct outlook), &(struct outlook){ excerpt });
}

struct outlook *outlook_ref(struct outlook *outlook)
{
	return g_atomic_rc_box_acquire(outlook);
}

static void outlook_clear(void *data)
{
	struct outlook *outlook = data;

	outlook->excerpt->free(outlook->excerpt);
	g_clear_pointer(&outlook->marks, g_array_unref);
	g_clear_pointer(&outlook->tasks, g_array_unref);
	g_clear_pointer(&outlook->owners, g_array_unref);
	g_clear_pointer(&outlook->files, g_array_unref);
	g_clear_pointer(&outlook->variables, g_ptr_array_unref);
}

void outlook_unref(struct outlook *outlook)
{
	g_atomic_rc_box_release_full(outlook, outlook_clear);
}

static unsigned int selection_parts(const struct selection *selection, bool by_name)
{
	unsigned int parts = 0;

	if (by_name || selection->filter.tests & HTMTAP_TEST_MODE)
		parts |= DIGEST_CODE;
	if (selection->marks || selection->from.kind == LANDMARK_MARK ||
	    selection->until.kind == LANDMARK_MARK)
		parts |= DIGEST_MARKS;
	if (selection->context)
		parts |= DIGEST_TASKS;
	if (selection->vars || selection->filter.tests & HTMTAP_TEST_ADDR)
		parts |= DIGEST_DATA;
	return parts;
}

static bool selection_names_code(const struct selection *selection)
{
	return selection->syms || selection->dsos || selection->inside || selection->subject ||
	       landmark_function(&selection->from) || landmark_function(&selection->until);
}

/* A frame's callers, and what a model says, depend on all that came before. */
struct planner *planner_new(const struct stream *stream, const struct sink *sink,
			    struct chain *chain, struct selector *selector)
{
	const struct selection *selection = stream->selection;
	struct planner *planner;

	if (sink->needs & NEED_PAST || sink->model || !selection_is_set(selection))
		return NULL;
	planner = g_new(struct planner, 1);
	*planner =
		(struct planner){ stream, chain, selection_names_code(selection) ? selector : NULL,
				  selection_parts(selection, selection_names_code(selection)),
				  watches_new(stream->symbols, selection->vars) };
	return planner;
}

void planner_free(struct planner *planner)
{
	if (!planner)
		return;
	g_ptr_array_unref(planner->watches);
	g_free(planner);
}

/* The files on this machine may have names that the recorder's lacked. */
static unsigned int planner_match_nameless(const struct planner *planner,
					   const struct digest_code *code, const char *pattern,
					   unsigned int match)
{
	return pattern && symbols_may_name(planner->stream->symbols, pattern, code->mode,
					   code->names.dso, code->build_id)
		       ? match
		       : 0;
}

static unsigned int planner_match(const struct planner *planner, const struct digest_code *code)
{
	const struct selection *selection = planner->stream->selection;
	struct code_names names = code->names;
	unsigned int matches = MATCH_KNOWN | MATCH_KEPT;

	if (planner->selector) {
		names.name = demangle(names.sym);
		matches = selector_match(planner->selector, &names);
	}
	if (planner->selector && !sym_if_true(names.sym)) {
		for (const char **sym = selection->syms; sym && *sym; sym++)
			matches |= planner_match_nameless(planner, code, *sym, MATCH_KEPT);
		if (selection->dsos && !names.dso)
			matches |= planner_match_nameless(planner, code, "*", MATCH_KEPT);
		matches |=
			planner_match_nameless(planner, code, selection->inside, MATCH_INSIDE) |
			planner_match_nameless(planner, code, landmark_function(&selection->from),
					       MATCH_FROM) |
			planner_match_nameless(planner, code, landmark_function(&selection->until),
					       MATCH_UNTIL);
	}
	if (selection->filter.tests & HTMTAP_TEST_MODE &&
	    !(selection->filter.modes >> code->mode & 1))
		matches &= ~MATCH_KEPT;
	return matches;
}

static bool planner_look_at_code(struct planner *planner, struct outlook *outlook,
				 const struct digest *digest)
{
	for (unsigned int i = 0; i < digest->code->len; i++) {
		struct digest_code *code = digest->code->pdata[i];

		code->matches = code->matches ?: planner_match(planner, code);
		outlook->matches |= code->matches;
	}
	return outlook->matches & MATCH_KEPT;
}

static bool planner_look_at_marks(const struct planner *planner, struct outlook *outlook,
				  const struct digest *digest)
{
	const struct selection *selection = planner->stream->selection;

	for (unsigned int i = 0; i < digest->marks->len; i++) {
		uint64_t payload = g_array_index(digest->marks, uint64_t, i);

		outlook->matches |=
			(landmark_is_mark(&selection->from, payload) ? MATCH_FROM : 0) |
			(landmark_is_mark(&selection->until, payload) ? MATCH_UNTIL : 0);
	}
	outlook->marks = g_array_copy(digest->marks);
	return digest->marks->len || !selection->marks;
}

static bool planner_may_keep(const struct planner *planner, const struct digest_place *place)
{
	const struct htmtap_filter *filter = &planner->stream->selection->filter;
	bool may_hit = !planner->watches->len;

	if ((filter->tests & HTMTAP_TEST_OP && !(filter->ops & place->ops)) ||
	    (filter->tests & HTMTAP_TEST_ADDR &&
	     (filter->addr.last < place->bytes.first || place->bytes.last < filter->addr.first)))
		return false;
	for (unsigned int i = 0; i < planner->watches->len && !may_hit; i++)
		may_hit = watch_may_hit(planner->watches->pdata[i], place);
	return may_hit && task_selected(&planner->stream->selection->tasks, place->task);
}

static void outlook_add_owner(struct outlook *outlook, uint64_t owner)
{
	for (unsigned int i = outlook->owners->len; i--;)
		if (g_array_index(outlook->owners, uint64_t, i) == owner)
			return;
	g_array_append_val(outlook->owners, owner);
}

static bool planner_look_at_data(struct planner *planner, struct outlook *outlook,
				 const struct digest *digest)
{
	enum last_owner kind = planner->watches->len ? OWNER_PROCESS : OWNER_NONE;

	for (unsigned int i = 0; i < digest->files->len; i++) {
		struct htmtap_address *ip =
			&g_array_index(digest->files, struct digest_file, i).site.ip;
		const struct htmtap_range *range = htmtap_map_find(&planner->stream->map, ip->phys);

		if (range && ip->known & HTMTAP_HAS_PHYS)
			htmtap_range_apply(range, ip);
	}
	for (unsigned int i = 0; i < planner->watches->len; i++)
		watch_see_digest(planner->watches->pdata[i], digest);
	outlook->files = g_array_copy(digest->files);
	outlook->owners = g_array_new(false, false, sizeof(uint64_t));
	outlook->variables = g_ptr_array_copy(digest->variables, NULL, NULL);
	for (unsigned int i = 0; i < digest->places->len; i++) {
		const struct digest_place *place =
			&g_array_index(digest->places, struct digest_place, i);

		if (planner_may_keep(planner, place))
			outlook_add_owner(outlook,
					  last_owner(kind, place->task, place->bytes.first));
	}
	return outlook->owners->len;
}

void planner_look(struct planner *planner, struct outlook *outlook)
{
	const struct stream *stream = planner->stream;
	const struct digest *digest;

	outlook->looked = outlook->known = outlook->may_select = true;
	if (!planner->parts)
		return;
	digest = outlook->excerpt->digest(outlook->excerpt, planner->parts);
	if (!digest) {
		outlook->known = false;
		return;
	}
	if (planner->parts & DIGEST_CODE)
		outlook->may_select &= planner_look_at_code(planner, outlook, digest);
	if (planner->parts & DIGEST_MARKS)
		outlook->may_select &= planner_look_at_marks(planner, outlook, digest);
	if (planner->parts & DIGEST_TASKS)
		outlook->tasks = g_array_copy(digest->tasks);
	if (planner->parts & DIGEST_DATA)
		outlook->may_select &= planner_look_at_data(planner, outlook, digest);
	/* Pages can name user code that the recorder has not looked at. */
	if (!digest->named && selection_needs(stream->selection) && symbols_active(stream->symbols))
		outlook->known = false;
}

bool segment_reaches(const struct place_in_stream *place, const struct segment *segment,
		     const struct landmark *landmark)
{
	return landmark->kind == LANDMARK_POSITION &&
	       position_is_in(&landmark->position, place->source, place->window) &&
	       landmark->position.seq <= segment->seqs.last;
}

bool planner_asks_stages(const struct planner *planner, const struct outlook *outlook)
{
	const struct chain *chain = planner->chain;

	return outlook->known && !(outlook->matches & MATCH_INSIDE) &&
	       (chain->interval || chain->inside);
}

/* Whether the interval may begin or end in the segment, or a position of it be ambiguous */
static bool segment_moves_interval(const struct planner *planner, const struct outlook *outlook,
				   const struct place_in_stream *place,
				   const struct segment *segment, enum phase phase)
{
	const struct selection *selection = planner->stream->selection;

	if (segment_has(place, segment, &selection->from) ||
	    segment_has(place, segment, &selection->until))
		return true;
	if (phase == PHASE_BEFORE)
		return outlook->matches & MATCH_FROM ||
		       segment_reaches(place, segment, &selection->from);
	return phase == PHASE_INSIDE && (outlook->matches & MATCH_UNTIL ||
					 segment_reaches(place, segment, &selection->until));
}

static bool segment_may_select(const struct selection *selection,
			       const struct place_in_stream *place, const struct segment *segment)
{
	if (selection->by_seq && (segment->seqs.last < selection->seq.first ||
				  selection->seq.last < segment->seqs.first))
		return false;
	return task_selected(&selection->tasks, place->task) &&
	       (!selection->at.text || selection->context);
}

bool planner_wants(const struct planner *planner, const struct outlook *outlook,
		   const struct place_in_stream *place, const struct segment *segment)
{
	const struct selection *selection = planner->stream->selection;
	const struct chain *chain = planner->chain;
	enum phase phase = PHASE_INSIDE;

	if (!outlook->known || outlook->matches & MATCH_INSIDE ||
	    segment_has(place, segment, &selection->at))
		return true;
	if (chain->interval) {
		phase = interval_phase(chain->interval, place->source);
		if (segment_moves_interval(planner, outlook, place, segment, phase))
			return true;
	}
	if (chain->inside)
		return merge_is_gathering(chain->merge) || lookahead_is_holding(chain->lookahead) ||
		       inside_is_busy(chain->inside);
	if (!outlook->may_select || outlook->left_out)
		return false;
	/* A watch takes a whole digest at once, so it cannot have only some of its segments. */
	return selection->vars ||
	       (phase == PHASE_INSIDE && segment_may_select(selection, place, segment));
}

bool planner_passes_over(const struct planner *planner, const struct place_in_stream *place,
			 const struct htmtap_visits *visits)
{
	const struct selection *selection = planner->stream->selection;
	uint64_t first = visits->first_seq + visits->all->seq;
	struct segment span = { .seqs = { first, first + MIN(BATCH_SEQS, UINT64_MAX - first) } };

	return !planner->chain->sees_all && !planner->selector &&
	       !segment_has(place, &span, &selection->at) &&
	       !segment_may_select(selection, place, &span);
}
