// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/model.h"

#include "pipeline/held.h"

/* So many batches wait for a verdict at most. */
#define MAX_WAITING 64

struct model_stage {
	struct stage stage;
	struct model *model;
	GQueue waiting;
	uint16_t verdicts[BATCH_SEQS];
};

static struct model_stage *model_stage_of(struct stage *stage)
{
	return container_of(stage, struct model_stage, stage);
}

static void model_flush(struct stage *stage)
{
	struct model_stage *own = model_stage_of(stage);

	if (own->waiting.length)
		own->model->settle(own->model);
	while (own->waiting.length)
		held_pass(stage, held_pop(&own->waiting));
}

static void model_batch(struct stage *stage, struct batch *batch)
{
	struct model_stage *own = model_stage_of(stage);
	struct held *held;

	batch->verdicts = own->verdicts;
	if (!own->model->settle) {
		own->model->observe(own->model, batch);
		stage_pass(stage, batch);
		return;
	}
	held = held_batch(batch, false);
	g_queue_push_tail_link(&own->waiting, &held->link);
	if (!own->model->observe(own->model, &held->batch) || own->waiting.length >= MAX_WAITING)
		model_flush(stage);
}

static void model_event(struct stage *stage, const struct event *event)
{
	struct model_stage *own = model_stage_of(stage);

	/* A page may be described between any two instructions. */
	if (own->waiting.length && event->kind == EVENT_PAGE) {
		g_queue_push_tail_link(&own->waiting, &held_event(event)->link);
		return;
	}
	model_flush(stage);
	if (event_cuts(event))
		own->model->cut(own->model);
	stage_pass_event(stage, event);
}

static void model_free(struct stage *stage)
{
	held_clear(&model_stage_of(stage)->waiting);
	g_free(model_stage_of(stage));
}

struct stage *model_stage_new(struct model *model)
{
	struct model_stage *own = g_new0(struct model_stage, 1);

	own->stage = (struct stage){ model_batch, model_event, model_flush, model_free };
	own->model = model;
	return &own->stage;
}
