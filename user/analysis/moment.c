// SPDX-License-Identifier: GPL-2.0-or-later
/* Goes between the positions of a trace and the moments of its history. */
#include "analysis/history.h"

bool batch_has_op(const struct batch *batch, struct moment *moment)
{
	for (; moment->visit < batch->count; moment->visit++, moment->op = 0)
		if (moment->op < batch->visits[moment->visit].run->program->count)
			return true;
	return false;
}

/* As history_find(), within the chapter of *@moment */
static bool batch_find(const struct batch *batch, uint64_t seq, bool after, struct moment *moment)
{
	batch_for_each_visit(visit, batch) {
		const struct program *program = visit->run->program;

		if (!visit_within(batch, visit, seq, seq) || !program->is_followed)
			continue;
		moment->visit = visit - batch->visits;
		moment->op = 0;
		while (moment->op < program->count &&
		       visit_seq(batch, visit) + program->ops[moment->op].site < seq + after)
			moment->op++;
		return true;
	}
	return false;
}

static bool volume_find(const struct volume *volume, struct history *history,
			struct position position, bool after, struct moment *moment)
{
	uint32_t end = moment->chapter >= volume->first && moment->chapter < volume->end
			       ? moment->chapter + 1
			       : volume->end;

	for (uint32_t index = end; index-- > volume->first;) {
		const struct chapter *chapter = history_chapter(history, index);
		struct moment found = { index };

		if (position_is_in(&position, chapter->first.source, chapter->first.window) &&
		    position.seq >= chapter->first.seq && position.seq < chapter->end_seq &&
		    batch_find(history_visits(history, index), position.seq, after, &found)) {
			*moment = found;
			return true;
		}
	}
	return false;
}

/* The position's visit may begin in the section before. */
bool history_find(struct history *history, struct position position, bool after,
		  struct moment *moment)
{
	struct position start = position;

	for (int i = 0; i < 2; i++, start.seq -= MIN(start.seq, RUN_SITES)) {
		const struct volume *volume =
			history_volume(history, catalog_locate(history->catalog, start));

		if (volume && volume_find(volume, history, position, after, moment))
			return true;
	}
	return false;
}

struct position history_position(struct history *history, struct moment moment)
{
	const struct batch *batch = history_visits(history, moment.chapter);
	const struct visit *visit = &batch->visits[moment.visit];

	return (struct position){ batch->source, batch->window,
				  visit_seq(batch, visit) + batch_op(batch, moment)->site };
}

bool history_leave_bare(struct history *history, struct moment *moment)
{
	const struct held *bare = history_chapter(history, moment->chapter)->bare;
	unsigned int before = 0; /* operations of its instruction */
	struct position position;
	const struct op *op;

	if (!bare) {
		history_drop_bare(history, NULL);
		return true;
	}
	position = history_position(history, *moment);
	op = batch_op(&bare->batch, *moment);
	while (before < moment->op && (op - before - 1)->site == op->site)
		before++;
	history_drop_bare(history, NULL);
	if (!history_find(history, position, false, moment))
		return false;
	moment->op += before;
	return true;
}
