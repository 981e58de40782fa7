// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --last and --context keep records that only later ones tell. Where a source can revisit its
 * excerpts, they all wait in the queue, and are gone through backwards until there are enough.
 */
#include "base/counts.h"
#include "pipeline/last.h"
#include "pipeline/state.h"
#include "pipeline/watch.h"

/* Counts records that --last is sure to be given, by owner and source. */
struct search {
	struct trial trial;
	struct pipeline_worker *worker;
	struct counts found;
	bool found_any; /* in this excerpt */
};

bool look_back_helps(const struct pipeline *pipeline)
{
	const struct selection *selection = &pipeline->options.selection;

	return pipeline->planner && !pipeline->chain.inside && !pipeline->chain.interval &&
	       (selection->at.text ? selection->context : selection->last);
}

static struct work_item *queue_segment(const struct pipeline_worker *worker, unsigned int index)
{
	struct work_item *item = &g_array_index(worker->queue, struct work_item, index);

	return item->kind == WORK_SEGMENT ? item : NULL;
}

static uint64_t *search_found(struct search *search, uint64_t owner, const char *source)
{
	return counts_at(&search->found, (uint64_t[]){ owner, (uintptr_t)source }, 2);
}

/* A watch that begins with the excerpt finds no hit that the stage's own would not. */
static void search_batch(struct trial *trial, struct batch *batch)
{
	struct search *search = container_of(trial, struct search, trial);
	const GPtrArray *watches = search->worker->pipeline->planner->watches;

	if (watches->len) {
		watches_select(watches, batch);
		batch_for_each(rec, batch)
			++*search_found(search,
					last_owner(OWNER_PROCESS, batch->task, rec.addr->ea),
					batch->source);
	} else {
		*search_found(search, 0, batch->source) += batch->selected;
	}
	search->found_any |= batch->selected;
}

/* Whether --last may still want a record of the segment */
static bool search_lacks(struct search *search, const struct work_item *item)
{
	const struct pipeline *pipeline = search->worker->pipeline;
	const GArray *owners = item->outlook->owners;
	uint64_t count = pipeline->options.selection.last;

	if (!planner_wants(pipeline->planner, item->outlook, &item->place, &item->segment))
		return false;
	if (!pipeline->options.selection.vars)
		return *search_found(search, 0, item->place.source) < count;
	for (unsigned int i = 0; i < owners->len; i++)
		if (*search_found(search, g_array_index(owners, uint64_t, i), item->place.source) <
		    count)
			return true;
	return false;
}

/* The excerpt's segments are among the items from @first up to @end. */
static void search_excerpt(struct search *search, struct outlook *outlook, unsigned int first,
			   unsigned int end)
{
	struct pipeline_worker *worker = search->worker;
	const GPtrArray *watches = worker->pipeline->planner->watches;
	bool lacks = false;

	if (!outlook->known)
		return;
	for (unsigned int i = first; i < end && !lacks; i++)
		lacks = queue_segment(worker, i) && search_lacks(search, queue_segment(worker, i));
	search->found_any = search->trial.damaged = false;
	for (unsigned int i = 0; lacks && i < watches->len; i++)
		watch_unbind(watches->pdata[i]);
	for (unsigned int i = first; lacks && i < end; i++)
		if (queue_segment(worker, i))
			work_read_segment(worker, queue_segment(worker, i), 0);
	outlook->left_out = !lacks || !(search->found_any || search->trial.damaged || watches->len);
}

static void look_back_for_last(struct pipeline_worker *worker)
{
	struct search search = { { search_batch }, worker };

	counts_init(&search.found, 2, 1);
	worker->trial = &search.trial;
	for (unsigned int end = worker->queue->len, first; end; end = first) {
		const struct work_item *last = queue_segment(worker, end - 1);

		for (first = end - 1; last && first; first--)
			if (queue_segment(worker, first - 1) &&
			    queue_segment(worker, first - 1)->outlook != last->outlook)
				break;
		/* An excerpt that is still open may have segments to come. */
		if (last && last->outlook != worker->pipeline->outlook)
			search_excerpt(&search, last->outlook, first, end);
	}
	worker->trial = NULL;
	counts_release(&search.found);
}

static uint64_t outlook_records_of(const struct outlook *outlook, uint64_t thread)
{
	uint64_t records = 0;

	for (unsigned int i = 0; i < outlook->tasks->len; i++) {
		const struct digest_task *task =
			&g_array_index(outlook->tasks, struct digest_task, i);

		records += last_owner(OWNER_THREAD, task->task, 0) == thread ? task->records : 0;
	}
	return records;
}

/* Whether the digests' counts are what the stage for --at will get, in the queue's order */
static bool context_can_count(const struct pipeline_worker *worker, const struct work_item *at)
{
	struct selection rest = worker->pipeline->options.selection;

	for (unsigned int i = 0; i < worker->queue->len; i++)
		if (queue_segment(worker, i) &&
		    queue_segment(worker, i)->place.source != at->place.source)
			return false;
	rest.at.text = NULL;
	return !selection_is_set(&rest);
}

/* Goes from the segment at @index in @direction. The position is its task's, or a visitor's. */
static void context_leave_out(struct pipeline_worker *worker, unsigned int index, int direction)
{
	const struct work_item *at = queue_segment(worker, index);
	uint64_t threads[] = { last_owner(OWNER_THREAD, at->place.task, 0), 0 }, found[2] = {};
	uint64_t enough = context_can_count(worker, at)
				  ? worker->pipeline->options.selection.context
				  : UINT64_MAX;
	const struct outlook *last = at->outlook;

	if (at->outlook->known && !outlook_records_of(at->outlook, 0))
		found[1] = UINT64_MAX;
	for (; index < worker->queue->len; index += direction) {
		const struct work_item *item = queue_segment(worker, index);

		if (!item || item->outlook == last || !item->outlook->known ||
		    item->outlook == worker->pipeline->outlook)
			continue;
		last = item->outlook;
		item->outlook->left_out = true;
		for (int i = 0; i < 2; i++) {
			uint64_t records = outlook_records_of(item->outlook, threads[i]);

			if (!records || found[i] >= enough)
				continue;
			item->outlook->left_out = false;
			found[i] += records;
		}
	}
}

void look_back(struct pipeline_worker *worker)
{
	const struct landmark *at = &worker->pipeline->options.selection.at;

	if (!at->text) {
		look_back_for_last(worker);
		return;
	}
	for (unsigned int i = 0; i < worker->queue->len; i++) {
		const struct work_item *item = queue_segment(worker, i);

		if (item && segment_has(&item->place, &item->segment, at)) {
			context_leave_out(worker, i, -1);
			context_leave_out(worker, i, 1);
			return;
		}
	}
}
