// SPDX-License-Identifier: GPL-2.0-or-later
/* Goes through what a piece has queued for its worker. */
#include "pipeline/catalog_state.h"

int work_report(struct worker *base, const struct damage *damage, uint64_t lost)
{
	struct pipeline_worker *worker = worker_of(base);
	struct event event = { EVENT_DAMAGE, worker->place.source, worker->place.window,
			       .damage = *damage };

	if (worker->trial) {
		worker->trial->damaged = true;
		worker->trial->damage = *damage;
		return 0;
	}
	if (damage->reason)
		commit_event(worker, &event);
	commit_counts(worker, (struct record_counts){ .lost = lost });
	return pipeline_status(worker->pipeline);
}

void work_read_segment(struct pipeline_worker *worker, const struct work_item *item,
		       uint64_t first_seq)
{
	struct excerpt *excerpt = item->outlook->excerpt;

	worker->place = item->place;
	excerpt->read(excerpt, item->segment.index, first_seq, &worker->worker);
}

static void work_segment(struct pipeline_worker *worker, const struct work_item *item)
{
	const struct pipeline *pipeline = worker->pipeline;
	const struct planner *planner = pipeline->planner;
	uint64_t records = item->segment.records;
	bool is_wanted;

	if (planner && planner_asks_stages(planner, item->outlook))
		commit_wait(worker);
	is_wanted = !planner || planner_wants(planner, item->outlook, &item->place, &item->segment);
	if (pipeline->chain.catalog)
		catalog_announce(worker, item, is_wanted && !pipeline->chain.only_notes);
	if (is_wanted && pipeline->chain.only_notes) {
		commit_counts(worker,
			      (struct record_counts){ .delivered = records, .unread = true });
		return;
	}
	if (is_wanted) {
		work_read_segment(worker, item, 0);
		return;
	}
	commit_counts(worker, (struct record_counts){ .filtered = records, .rejected = records });
	commit_event(worker, &(struct event){ EVENT_UNREAD, item->place.source, item->place.window,
					      .unread = item->outlook });
}

static void work_item_run(struct pipeline_worker *worker, const struct work_item *item)
{
	worker->place = item->place;
	worker->running = true;
	switch (item->kind) {
	case WORK_OPEN:
		commit_begin(worker, item->turn);
		break;
	case WORK_CLOSE:
		commit_close(worker);
		worker->open_pieces--;
		break;
	case WORK_EVENT:
		commit_event(worker, &item->event);
		if (item->event.kind == EVENT_DAMAGE)
			g_free((char *)item->event.damage.reason);
		break;
	case WORK_COUNTS:
		commit_counts(worker, item->counts);
		break;
	case WORK_VISITS:
		prepare_deliver(&worker->worker,
				&(struct traced){ item->visits, &worker->worker.dictionary });
		break;
	case WORK_DEFERRED:
		item->deferred.function(&worker->worker, item->deferred.context,
					item->deferred.bytes);
		break;
	case WORK_SEGMENT:
		work_segment(worker, item);
		outlook_unref(item->outlook);
		break;
	}
	worker->running = false;
}

void work_step(struct pipeline_worker *worker)
{
	const struct work_item *item =
		&g_array_index(worker->queue, struct work_item, worker->next_item++);

	work_item_run(worker, item);
	if (2 * worker->next_item <= worker->queue->len)
		return;
	g_array_remove_range(worker->queue, 0, worker->next_item);
	worker->next_item = 0;
}

void work_run(struct pipeline_worker *worker)
{
	if (worker->pipeline->postpones)
		look_back(worker);
	while (worker->queue->len)
		work_step(worker);
	worker->borrows = false;
}

void work_settle(struct pipeline_worker *worker)
{
	work_run(worker);
	commit_wait(worker);
}

void work_add(struct pipeline_worker *worker, struct work_item *item)
{
	struct pipeline *pipeline = worker->pipeline;

	item->place = stream_place(&pipeline->stream);
	if (!pipeline->postpones && (pipeline->in_step || !pipeline->parallel)) {
		work_item_run(worker, item);
		return;
	}
	worker->borrows |= item->kind == WORK_VISITS || item->kind == WORK_DEFERRED;
	g_array_append_vals(worker->queue, item, 1);
}

void work_make_room(struct worker *base)
{
	if (!worker_of(base)->running)
		work_run(worker_of(base));
	worker_reuse(base, 1);
}
