// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes a walker to its way's end. It *rests* wherever no step waits to be folded. Where it finds
 * that it needs the values of a bare chapter, it goes back to its last rest.
 */
#include "analysis/way_repeat.h"

static bool walker_is_at_rest(const struct walker *walker)
{
	return walker->slot != IN_MEMORY && !way_is_folding(walker->way);
}

/* Once a way has come through a volume without wanting a value, the next ones are bare. */
static void walker_rest(struct walker *walker, struct walker *rested, struct passages *passages)
{
	struct history *history = walker->history;

	passages_learn(passages, rested, walker);
	history_drop_bare(history, history_chapter(history, walker->moment.chapter)->volume);
	history->may_be_bare = !history->is_thorough && history->wanted_at < history->volumes->len;
	passages_repeat(passages, walker);
	way_mark(walker->way);
	*rested = *walker;
}

/* Then it has the values there. False if reading has failed. */
static bool walker_go_back(struct walker *walker, const struct walker *rested)
{
	struct history *history = walker->history;
	bool is_found;

	*walker = *rested;
	way_rewind(walker->way);
	history->lacks_values = history->falls_short = false;
	is_found = history_leave_bare(history, &walker->moment);
	history_want_values(history);
	return is_found;
}

void walker_run(struct walker *walker)
{
	g_autofree struct passages *passages = g_new0(struct passages, 1);
	struct walker rested = *walker;

	do {
		do {
			if (walker_is_at_rest(walker))
				walker_rest(walker, &rested, passages);
		} while (walker_advance(walker));
		/* An end stands only if values show it too. */
		history_want_values(walker->history);
	} while (walker->history->lacks_values && walker_go_back(walker, &rested));
}
