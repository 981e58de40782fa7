// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/inside.h"

struct inside {
	struct stage stage;
	struct call_scope scope;
	struct stage *judge;
};

void inside_scope_init(struct call_scope *scope, const struct selection *selection)
{
	call_scope_init(scope, selection->inside);
	scope->by_name_only = true;
}

bool call_is_new(struct frame *call)
{
	if (!call || call->notes & CALL_FOUND)
		return false;
	call->notes |= CALL_FOUND;
	return true;
}

static struct inside *inside_of(struct stage *stage)
{
	return container_of(stage, struct inside, stage);
}

static bool inside_wants(struct inside *inside, struct frame *frame)
{
	struct frame *call = call_scope_of(&inside->scope, frame).call;

	if (call_is_new(call) && (!inside->judge || judge_wants(inside->judge, call->serial)))
		call->notes |= CALL_WANTED;
	return call && call->notes & CALL_WANTED;
}

static void inside_batch(struct stage *stage, struct batch *batch)
{
	unsigned int before = batch->selected;
	bool wanted = false;

	for (unsigned int i = 0; i < batch->count; i++) {
		if (!i || batch->frames[i] != batch->frames[i - 1])
			wanted = inside_wants(inside_of(stage), batch->frames[i]);
		if (!wanted)
			batch_narrow(batch, &batch->visits[i], 0);
	}
	stage_reject(stage, before - batch->selected);
	stage_pass(stage, batch);
}

bool frame_is_wanted(const struct frame *frame)
{
	while (frame && !(frame->notes & CALL_WANTED))
		frame = frame->caller;
	return frame;
}

bool inside_is_busy(struct stage *stage)
{
	struct inside *inside = inside_of(stage);

	return call_scope_is_busy(inside->judge ? judge_scope(inside->judge) : &inside->scope);
}

static void inside_free(struct stage *stage)
{
	call_scope_release(&inside_of(stage)->scope);
	g_free(inside_of(stage));
}

struct stage *inside_new(const struct selection *selection, struct stage *judge)
{
	struct inside *inside = g_new(struct inside, 1);

	*inside = (struct inside){ { inside_batch, stage_pass_event, .free = inside_free },
				   .judge = judge };
	inside_scope_init(&inside->scope, selection);
	return &inside->stage;
}
