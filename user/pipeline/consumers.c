// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/consumers.h"

#include "pipeline/stacks.h"

struct delivery {
	struct stage stage;
	struct sink *sink;
	unsigned int set;
	bool counts;
};

void consumers_start(const struct sink *sink, void **states)
{
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->state_new)
			states[i] = sink->consumers[i]->state_new(sink->consumers[i]);
}

void consumers_release(const struct sink *sink, void **states)
{
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (sink->consumers[i]->state_free)
			sink->consumers[i]->state_free(states[i]);
}

int consumers_take(const struct sink *sink, unsigned int set, const struct batch *batch)
{
	int status = 0;

	for (unsigned int i = 0; i < sink->consumer_count && !status; i++)
		if (set >> i & 1 && sink->consumers[i]->batch)
			status = sink->consumers[i]->batch(sink->consumers[i], batch->states[i],
							   batch);
	return status;
}

void consumers_gather(const struct sink *sink, unsigned int set, void **states)
{
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (set >> i & 1 && sink->consumers[i]->gather)
			sink->consumers[i]->gather(sink->consumers[i], states[i]);
}

void consumers_merge(const struct sink *sink, unsigned int set, void **states)
{
	for (unsigned int i = 0; i < sink->consumer_count; i++)
		if (set >> i & 1 && sink->consumers[i]->merge)
			sink->consumers[i]->merge(sink->consumers[i], states[i]);
}

static struct delivery *delivery_of(struct stage *stage)
{
	return container_of(stage, struct delivery, stage);
}

/* How many of @count records the consumers may have at once */
static unsigned int delivery_allowance(const struct delivery *delivery, unsigned int count)
{
	const struct ledger *ledger = delivery->stage.ledger;
	const struct sink *sink = delivery->sink;

	for (unsigned int i = 0; i < sink->consumer_count; i++)
		count = MIN(count, sink->consumers[i]->most_records ?: count);
	return ledger->limit ? MIN(count, ledger->limit - ledger->summary->delivered) : count;
}

/* Takes records off the front of @rest. */
static void delivery_count(struct delivery *delivery, struct batch *rest)
{
	struct ledger *ledger = delivery->stage.ledger;
	struct batch front = *rest;
	uint32_t lost = batch_truncate(&front, delivery_allowance(delivery, rest->selected));
	int status = consumers_take(delivery->sink, delivery->set, &front);

	ledger_note(ledger, status);
	if (!status) {
		ledger->summary->delivered += front.selected;
		ledger->summary->untranslated += batch_count_untranslated(&front);
		if (front.frames)
			stacks_charge(&front);
	}
	front.visits[front.count - 1].mask |= lost;
	if (!status && front.selected == rest->selected)
		rest->selected = 0;
	else if (!status)
		batch_drop(rest, front.selected);
}

static void delivery_batch(struct stage *stage, struct batch *batch)
{
	struct delivery *delivery = delivery_of(stage);
	struct batch rest = *batch;

	rest.out = delivery->sink->out;
	if (delivery->counts) {
		while (rest.selected && !ledger_status(stage->ledger))
			delivery_count(delivery, &rest);
		stage->ledger->summary->filtered += rest.selected;
	} else if (rest.selected && delivery->set && !stage->ledger->status) {
		ledger_note(stage->ledger, consumers_take(delivery->sink, delivery->set, &rest));
	}
	if (stage->next && !stage->ledger->status)
		stage_pass(stage, batch);
}

static void delivery_event(struct stage *stage, const struct event *event)
{
	/* A sink that has had enough still learns how things ended. */
	bool closing = event->kind == EVENT_END || event->kind == EVENT_COMMAND ||
		       event->kind == EVENT_TRIGGERS;
	struct sink *sink = delivery_of(stage)->sink;
	int status = stage->ledger->status;

	for (unsigned int i = 0; event_cuts(event) && i < sink->consumer_count; i++)
		if (sink->consumers[i]->cut)
			sink->consumers[i]->cut(sink->consumers[i]);
	if (sink->event && event->kind != EVENT_UNREAD && (!status || (status > 0 && closing)))
		ledger_note(stage->ledger, sink->event(sink, event));
	if (stage->next)
		stage_pass_event(stage, event);
}

static void delivery_free(struct stage *stage)
{
	g_free(delivery_of(stage));
}

struct stage *delivery_new(struct sink *sink, unsigned int set, bool counts)
{
	struct delivery *delivery = g_new(struct delivery, 1);

	*delivery = (struct delivery){
		{ delivery_batch, delivery_event, .free = delivery_free }, sink, set, counts
	};
	return &delivery->stage;
}
