// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the piece that a worker does next. The reader needs them target by target, and keeps in
 * memory those that come early. So the first target that is not done goes first, and the limits
 * here bound that memory.
 */
#include <linux/minmax.h>
#include <linux/string.h>

#include "schedule.h"

/* For each worker: how many pieces may pass one that is held up, */
#define PASSING_PIECES 4
/* and how many the later targets may have between them. */
#define EARLY_PIECES 16

void htmtap_schedule_init(struct htmtap_schedule *schedule, unsigned int targets,
			  unsigned int workers)
{
	memset(schedule, 0, sizeof(*schedule));
	schedule->target_count = targets;
	schedule->workers = workers;
}

/* The first piece of @queue that has not been emitted */
static u64 schedule_oldest(const struct htmtap_schedule *schedule, const struct htmtap_queue *queue)
{
	u64 oldest = queue->taken;

	for (unsigned int i = 0; i < schedule->workers; i++)
		if (schedule->assignments[i].queue == queue)
			oldest = min(oldest, schedule->assignments[i].number);
	return oldest;
}

/* Only a join finds the trace's end, so no more is read ahead than has proved to be there. */
static bool queue_is_ready(const struct htmtap_queue *queue)
{
	u64 limit = queue->joined < HTMTAP_SOLO_PIECES ? queue->joined + 1 : 2 * queue->joined;

	return !queue->reading && !queue->exhausted && queue->taken < limit;
}

static bool schedule_allows(const struct htmtap_schedule *schedule,
			    const struct htmtap_queue *queue, bool is_first)
{
	if (is_first)
		return queue->taken - schedule_oldest(schedule, queue) <
		       PASSING_PIECES * schedule->workers;
	return queue->taken * (schedule->target_count - 1) < EARLY_PIECES * schedule->workers;
}

int htmtap_schedule_next(const struct htmtap_schedule *schedule)
{
	bool is_first = true;

	for (unsigned int i = 0; i < schedule->target_count; i++) {
		const struct htmtap_queue *queue = &schedule->queues[i];

		if (queue_is_ready(queue) && schedule_allows(schedule, queue, is_first))
			return i;
		is_first &= queue->exhausted && !queue->open;
	}
	return -1;
}

u64 htmtap_schedule_take(struct htmtap_schedule *schedule, unsigned int worker, unsigned int target)
{
	struct htmtap_queue *queue = &schedule->queues[target];

	schedule->assignments[worker] = (struct htmtap_assignment){ queue, queue->taken };
	queue->open++;
	queue->reading = true;
	return queue->taken++;
}

void htmtap_schedule_release(struct htmtap_schedule *schedule, unsigned int worker)
{
	struct htmtap_assignment *assignment = &schedule->assignments[worker];

	if (assignment->queue)
		assignment->queue->open--;
	assignment->queue = NULL;
}
