// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/inside.h"

#include "symbols/match.h"

#define FIRST_CALLS 64

/* What is known of all frames that have one frame.node */
enum node_state {
	NODE_UNKNOWN,
	NODE_OUTSIDE,
	NODE_OUTERMOST, /* a call of the function, and none of its callers is */
	NODE_INSIDE,
};

struct inside {
	struct stage stage;
	struct call_finder finder;
	struct stage *judge;
};

void call_finder_init(struct call_finder *finder, const char *pattern)
{
	*finder = (struct call_finder){ pattern, g_byte_array_new(), g_ptr_array_new(),
					g_ptr_array_new(), FIRST_CALLS };
}

void call_finder_finish(struct call_finder *finder)
{
	for (unsigned int i = 0; i < finder->calls->len; i++)
		frame_unref(finder->calls->pdata[i]);
	g_ptr_array_set_size(finder->calls, 0);
}

void call_finder_release(struct call_finder *finder)
{
	g_byte_array_unref(finder->nodes);
	g_ptr_array_unref(finder->path);
	g_ptr_array_unref(finder->calls);
}

static enum node_state finder_node(struct call_finder *finder, struct frame *frame)
{
	enum node_state state;

	while (frame->node >= finder->nodes->len)
		g_byte_array_append(finder->nodes, &(uint8_t){ NODE_UNKNOWN }, 1);
	/* A caller's node is older, so it has a lower number. */
	for (; frame && finder->nodes->data[frame->node] == NODE_UNKNOWN; frame = frame->caller)
		g_ptr_array_add(finder->path, frame);
	state = frame ? finder->nodes->data[frame->node] : NODE_OUTSIDE;
	while (finder->path->len) {
		const struct frame *next =
			g_ptr_array_steal_index(finder->path, finder->path->len - 1);
		struct code_names names = function_names(next->function);

		if (state != NODE_OUTSIDE)
			state = NODE_INSIDE;
		else if (function_matches(finder->pattern, &names))
			state = NODE_OUTERMOST;
		finder->nodes->data[next->node] = state;
	}
	return state;
}

bool call_finder_is_busy(struct call_finder *finder)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < finder->calls->len; i++) {
		struct frame *call = finder->calls->pdata[i];

		if (call->references > 1)
			finder->calls->pdata[kept++] = call;
		else
			frame_unref(call);
	}
	g_ptr_array_set_size(finder->calls, (int)kept);
	finder->most_calls = MAX(2 * kept, FIRST_CALLS);
	return kept;
}

/* Each frame on the way keeps the answer, so that deep recursion costs no more. */
static struct frame *finder_climb(const struct call_finder *finder, struct frame *frame)
{
	struct frame *known = frame, *call;

	while (!known->noted_call && finder->nodes->data[known->node] != NODE_OUTERMOST)
		known = known->caller;
	call = known->noted_call ?: known;
	for (; frame != known; frame = frame->caller)
		frame->noted_call = call;
	return call;
}

struct frame *call_finder_find(struct call_finder *finder, struct frame *frame, bool *is_new)
{
	*is_new = false;
	if (!frame || finder_node(finder, frame) == NODE_OUTSIDE)
		return NULL;
	frame = finder_climb(finder, frame);
	*is_new = !(frame->notes & CALL_FOUND);
	if (!*is_new)
		return frame;
	frame->notes |= CALL_FOUND;
	if (finder->calls->len >= finder->most_calls)
		call_finder_is_busy(finder);
	g_ptr_array_add(finder->calls, frame_ref(frame));
	return frame;
}

bool frames_share_call(struct call_finder *finder, struct frame **frames)
{
	struct frame *last = frames[-1], *next = frames[0];

	if (last == next)
		return true;
	if (!last || !next || (next->caller != last && last->caller != next))
		return false;
	return finder_node(finder, next->caller == last ? next : last) != NODE_OUTERMOST;
}

static struct inside *inside_of(struct stage *stage)
{
	return container_of(stage, struct inside, stage);
}

static bool inside_wants(struct inside *inside, struct frame *frame)
{
	bool is_new;
	struct frame *call = call_finder_find(&inside->finder, frame, &is_new);

	if (is_new && (!inside->judge || judge_wants(inside->judge, call->serial)))
		call->notes |= CALL_WANTED;
	return call && call->notes & CALL_WANTED;
}

static void inside_batch(struct stage *stage, struct batch *batch)
{
	unsigned int before = batch->selected;
	bool wanted = false;

	for (unsigned int i = 0; i < batch->count; i++) {
		if (!i || !frames_share_call(&inside_of(stage)->finder, batch->frames + i))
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

	return call_finder_is_busy(inside->judge ? judge_finder(inside->judge) : &inside->finder);
}

static void inside_finish(struct stage *stage)
{
	call_finder_finish(&inside_of(stage)->finder);
}

static void inside_free(struct stage *stage)
{
	call_finder_release(&inside_of(stage)->finder);
	g_free(inside_of(stage));
}

struct stage *inside_new(const struct selection *selection, struct stage *judge)
{
	struct inside *inside = g_new(struct inside, 1);

	*inside = (struct inside){ { inside_batch, stage_pass_event, inside_finish, inside_free },
				   .judge = judge };
	call_finder_init(&inside->finder, selection->inside);
	return &inside->stage;
}
