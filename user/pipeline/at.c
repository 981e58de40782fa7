// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/at.h"

#include "base/message.h"
#include "pipeline/held.h"
#include "pipeline/last.h"

struct at {
	struct stage stage;
	const struct landmark *landmark;
	struct position_match match;
	struct stage *before; /* keeps the last records of each thread, up to the position */
	struct stage keeper;  /* after that */
	GQueue kept;
	uint64_t thread;
	uint64_t left; /* of the records after the position */
};

static struct at *at_of(struct stage *stage)
{
	return container_of(stage, struct at, stage);
}

static void keeper_batch(struct stage *keeper, struct batch *batch)
{
	struct at *at = container_of(keeper, struct at, keeper);

	if (batch->selected)
		g_queue_push_tail_link(&at->kept, &held_batch(batch, true)->link);
}

static void keeper_event(struct stage *keeper, const struct event *event)
{
	g_queue_push_tail_link(&container_of(keeper, struct at, keeper)->kept,
			       &held_event(event)->link);
}

/* Gives @to those records of @batch whose seq lies from @first to @last, and takes them off. */
static void at_hand_over(struct batch *batch, uint64_t first, uint64_t last, struct stage *to)
{
	struct held *part = held_batch(batch, false);
	struct batch given = part->batch;

	batch_for_each_visit(visit, batch) {
		uint32_t within = visit_within(batch, visit, first, last);

		batch_narrow(&given, &given.visits[visit - batch->visits], within);
		batch_narrow(batch, visit, ~within);
	}
	to->batch(to, &given);
	held_free(part);
}

static bool batch_has(const struct batch *batch, const struct position *position)
{
	if (!position_is_in(position, batch->source, batch->window))
		return false;
	batch_for_each_visit(visit, batch)
		if (visit_within(batch, visit, position->seq, position->seq))
			return true;
	return false;
}

/* Without a task, the records of one dump stand for a thread. */
static bool at_has_thread_of(const struct at *at, const struct batch *batch)
{
	return last_owner(OWNER_THREAD, batch->task, 0) == at->thread &&
	       (at->thread || position_is_in(&at->match.first, batch->source, batch->window));
}

static void at_reach(struct at *at, struct batch *batch)
{
	const struct landmark *landmark = at->landmark;
	struct position here = { batch->source, batch->window, landmark->position.seq };
	struct ledger *ledger = at->stage.ledger;
	bool is_first = !at->match.found;

	if (!ledger->status)
		ledger_note(ledger, position_match(&at->match, here, "--at", landmark->text));
	if (is_first) {
		at->thread = last_owner(OWNER_THREAD, batch->task, 0);
		if (here.seq)
			at_hand_over(batch, 0, here.seq - 1, at->before);
		last_choose_owner(at->before, at->thread);
		at->before->finish(at->before);
	}
	at_hand_over(batch, here.seq, here.seq, &at->keeper);
}

static void at_batch(struct stage *stage, struct batch *batch)
{
	struct at *at = at_of(stage);
	unsigned int count;

	if (batch_has(batch, &at->landmark->position))
		at_reach(at, batch);
	if (!at->match.found) {
		at->before->batch(at->before, batch);
		return;
	}
	count = at_has_thread_of(at, batch) ? MIN(at->left, batch->selected) : 0;
	stage_reject(stage, batch->selected - count);
	if (!count)
		return;
	at->left -= count;
	batch_truncate(batch, count);
	keeper_batch(&at->keeper, batch);
}

static void at_event(struct stage *stage, const struct event *event)
{
	struct at *at = at_of(stage);
	struct stage *to = at->match.found ? &at->keeper : at->before;

	if (event->kind == EVENT_BEGIN && !at->match.found)
		last_drop_owner(at->before, 0);
	to->event(to, event);
}

static void at_finish(struct stage *stage)
{
	struct at *at = at_of(stage);

	if (!at->match.found) {
		last_choose_owner(at->before, UINT64_MAX);
		at->before->finish(at->before);
		if (!stage->ledger->status && !stage->ledger->summary->early_end)
			ledger_note(stage->ledger, fail("--at: this trace has no record at %s",
							at->landmark->text));
	}
	while (at->kept.length)
		held_pass(stage, held_pop(&at->kept));
}

static void at_free(struct stage *stage)
{
	struct at *at = at_of(stage);

	held_clear(&at->kept);
	at->before->free(at->before);
	g_free(at);
}

struct stage *at_new(const struct selection *selection, struct ledger *ledger)
{
	struct at *at = g_new(struct at, 1);

	*at = (struct at){ { at_batch, at_event, at_finish, at_free },
			   &selection->at,
			   .before = last_new(selection->context, OWNER_THREAD, "--context"),
			   .keeper = { keeper_batch, keeper_event },
			   .left = selection->context };
	at->before->next = &at->keeper;
	at->before->ledger = ledger;
	return &at->stage;
}
