// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/stack_lookahead.h"

#include "pipeline/held.h"
#include "pipeline/stack_pointer.h"
#include "pipeline/stretch.h"

/* The search takes in so many records, which is a few page faults at the landing pad. */
#define MAX_LOOKAHEAD (1 << 18)

struct lookahead {
	struct stage stage;
	struct held *asking; /* the batch that ends with an unknown r1, or NULL */
	GQueue later;

	struct flow last; /* the thread's latest user instruction */
	int64_t moved;	  /* r1 has by so much since the batch's end */
	uint64_t records;
};

static struct lookahead *lookahead_of(struct stage *stage)
{
	return container_of(stage, struct lookahead, stage);
}

/* Returns true once the search is over. Its result, if it has one, is in @asking. */
static bool lookahead_search_visit(struct lookahead *ahead, struct batch *asking,
				   const struct batch *batch, const struct visit *visit)
{
	const struct stretch *stretch = visit->run->stretch;
	const struct flow *last = &ahead->last;

	/* A signal handler has an r1 of its own, and missing code may have changed it. */
	if (stretch_begins_signal(stretch) ||
	    (last->has_next && last->branch != HTMTAP_BRANCH_SYSCALL && stretch->ip != last->next &&
	     !(last->may_fall && stretch->ip == flow_link(last))))
		return true;
	for (unsigned int i = 0; i < visit->run->length; i++) {
		const struct htmtap_site *site = &visit->run->sites[i]->traced;
		int32_t delta = site_sp_effect(site).delta;

		if (site_shows_sp(site) && ahead->records + i < MAX_LOOKAHEAD)
			asking->end_sp =
				visit_ea(batch, visit, i) - site->facts.offset - ahead->moved;
		if (site_shows_sp(site) || delta == SP_VARIES)
			return true;
		ahead->moved += delta;
	}
	ahead->last = stretch->exit;
	return false;
}

static uint64_t batch_thread_id(const struct batch *batch)
{
	return batch->thread ? batch->thread->tid + 1ULL : 0;
}

/* Likewise */
static bool lookahead_search(struct lookahead *ahead, struct batch *asking,
			     const struct batch *batch)
{
	bool same_thread = batch_thread_id(batch) == batch_thread_id(asking) &&
			   (batch->thread || batch->source == asking->source);

	batch_for_each_visit(visit, batch) {
		const struct run *run = visit->run;

		if (same_thread && stretch_is_user_code(run->stretch) &&
		    !((run->flags ^ asking->visits[asking->count - 1].run->flags) & RUN_FOREIGN) &&
		    lookahead_search_visit(ahead, asking, batch, visit))
			return true;
		ahead->records += run->length;
		if (ahead->records >= MAX_LOOKAHEAD)
			return true;
	}
	return false;
}

static void lookahead_hold(struct lookahead *ahead, struct held *held)
{
	g_queue_push_tail_link(&ahead->later, &held->link);
}

/* What has waited comes in again, since it may have the next change of r1. */
static void lookahead_release(struct lookahead *ahead)
{
	struct stage *stage = &ahead->stage;
	GQueue later = ahead->later;
	struct held *held;

	g_queue_init(&ahead->later);
	held_pass(stage, g_steal_pointer(&ahead->asking));
	while ((held = held_pop(&later))) {
		if (held->is_event)
			stage->event(stage, &held->event);
		else
			stage->batch(stage, &held->batch);
		held_free(held);
	}
}

/* The visits up to and with the first that needs a search, or 0 */
static unsigned int batch_count_to_change(const struct batch *batch)
{
	for (unsigned int i = 0; batch->flags & RUN_HIDES_SP && i < batch->count; i++)
		if (batch->visits[i].run->flags & RUN_HIDES_SP)
			return i + 1;
	return 0;
}

static void lookahead_batch(struct stage *stage, struct batch *batch)
{
	struct lookahead *ahead = lookahead_of(stage);
	struct batch rest = *batch;
	unsigned int count;

	while (!ahead->asking && (count = batch_count_to_change(&rest))) {
		struct batch front = batch_split(&rest, count);

		ahead->last = front.visits[count - 1].run->stretch->exit;
		ahead->moved = ahead->records = 0;
		if (lookahead_search(ahead, &front, &rest)) {
			stage_pass(stage, &front);
			continue;
		}
		ahead->asking = held_batch(&front, false);
		if (rest.count)
			lookahead_hold(ahead, held_batch(&rest, false));
		return;
	}
	if (ahead->asking) {
		lookahead_hold(ahead, held_batch(&rest, false));
		if (lookahead_search(ahead, &ahead->asking->batch, &rest))
			lookahead_release(ahead);
	} else if (rest.count) {
		stage_pass(stage, &rest);
	}
}

static void lookahead_finish(struct stage *stage)
{
	while (lookahead_of(stage)->asking)
		lookahead_release(lookahead_of(stage));
}

static void lookahead_event(struct stage *stage, const struct event *event)
{
	struct lookahead *ahead = lookahead_of(stage);

	if (event_cuts(event) || event->kind == EVENT_ORIGIN || event->kind == EVENT_UNREAD)
		lookahead_finish(stage);
	if (ahead->asking)
		lookahead_hold(ahead, held_event(event));
	else
		stage_pass_event(stage, event);
}

bool lookahead_is_holding(struct stage *stage)
{
	return lookahead_of(stage)->asking;
}

static void lookahead_free(struct stage *stage)
{
	struct lookahead *ahead = lookahead_of(stage);

	g_clear_pointer(&ahead->asking, held_free);
	held_clear(&ahead->later);
	g_free(ahead);
}

struct stage *lookahead_new(void)
{
	struct lookahead *ahead = g_new0(struct lookahead, 1);

	ahead->stage = (struct stage){ lookahead_batch, lookahead_event, lookahead_finish,
				       lookahead_free };
	return &ahead->stage;
}
