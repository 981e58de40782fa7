// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/hold.h"

#include <inttypes.h>

#include "base/message.h"
#include "pipeline/frame.h"
#include "pipeline/last.h"
#include "pipeline/state.h"
#include "symbols/match.h"

/* What is known of all frames that have one frame.node */
enum node_state {
	NODE_UNKNOWN,
	NODE_OUTSIDE,
	NODE_OUTERMOST, /* a call of the function, and none of its callers is */
	NODE_INSIDE,
};

struct hold {
	struct pipeline *pipeline;
	const struct selection *selection;
	struct parcels parcels;
	void *states[MAX_CONSUMERS];

	GByteArray *nodes;
	GPtrArray *path;  /* scratch for hold_node() */
	uint64_t longest; /* of the calls that were too short */
	bool any_long;
	/* With by_return: each thread's latest call, which a trigger's next mark may be about */
	GHashTable *latest;
	bool saw_return; /* a trigger's, in this window */
	bool between_windows;
	GQueue undecided;
	struct last *last; /* or NULL */
};

static void *task_key(const struct task *task)
{
	return GSIZE_TO_POINTER(task ? task->tid + (size_t)1 : 0);
}

static void latest_release(void *call)
{
	((struct frame *)call)->awaits_mark = false;
	frame_unref(call);
}

struct hold *hold_new(struct pipeline *pipeline)
{
	const struct selection *selection = &pipeline->options.selection;
	struct sink *sink = pipeline->sink;
	struct hold *hold;

	if (!selection->inside && !selection->last)
		return NULL;
	hold = g_new(struct hold, 1);
	*hold = (struct hold){ pipeline, selection, .nodes = g_byte_array_new(),
			       .path = g_ptr_array_new(),
			       .latest = g_hash_table_new_full(NULL, NULL, NULL, latest_release) };
	hold->last = selection->last ? last_new(selection) : NULL;
	parcels_init(&hold->parcels);
	consumers_start(sink, hold->states);
	return hold;
}

void hold_free(struct hold *hold)
{
	if (!hold)
		return;
	consumers_release(hold->pipeline->sink, hold->states);
	last_free(hold->last);
	parcels_release(&hold->parcels);
	g_byte_array_unref(hold->nodes);
	g_ptr_array_unref(hold->path);
	g_hash_table_unref(hold->latest);
	g_free(hold);
}

void hold_forget_sites(struct hold *hold)
{
	parcels_forget_packed(&hold->parcels);
}

void hold_merge(struct hold *hold)
{
	consumers_merge(hold->pipeline->sink, hold->states);
	parcels_forget_unpacked(&hold->parcels);
}

static void hold_reject(struct hold *hold, uint64_t count)
{
	commit_counts(hold->pipeline,
		      &(struct record_counts){ .filtered = count, .rejected = count });
}

static unsigned int count_untranslated(const struct batch *batch)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < batch->records.count; i++)
		count += htmtap_untranslated(&batch_site(batch, i)->ip) ||
			 htmtap_untranslated(batch_addr(batch, i)) ||
			 htmtap_untranslated(batch_addr2(batch, i));
	return count;
}

static void hold_deliver_records(struct hold *hold, struct parcel *parcel)
{
	struct pipeline *pipeline = hold->pipeline;
	struct batch rest;

	if (hold->parcels.count + HTMTAP_STEPS > MAX_SITES)
		hold_merge(hold);
	rest = parcel_unpack(&hold->parcels, parcel);
	rest.out = pipeline->sink->out;
	while (rest.records.count && !pipeline_status(pipeline)) {
		uint64_t most = MIN(pipeline->most_records, pipeline_allowance(pipeline));
		struct batch batch = batch_split(&rest, MIN(rest.records.count, most));

		pipeline_note_status(pipeline,
				     consumers_take(pipeline->sink, hold->states, &batch));
		commit_counts(pipeline, &(struct record_counts){ batch.records.count,
								 count_untranslated(&batch) });
	}
	commit_counts(pipeline, &(struct record_counts){ .filtered = rest.records.count });
}

static void hold_deliver(struct hold *hold, struct parcel *parcel)
{
	if (parcel_is_event(parcel))
		commit_to_sink(hold->pipeline, &parcel->event);
	else
		hold_deliver_records(hold, parcel);
	parcel_free(parcel);
}

static struct parcel *queue_pop(GQueue *queue)
{
	return g_queue_pop_head_link(queue)->data;
}

static void hold_deliver_last(struct hold *hold)
{
	struct parcel *parcel;

	while ((parcel = last_take(hold->last)))
		hold_deliver(hold, parcel);
}

static void hold_pass(struct hold *hold, struct parcel *parcel)
{
	if (!hold->last) {
		hold_deliver(hold, parcel);
		return;
	}
	hold_reject(hold, last_add(hold->last, parcel));
	hold_deliver_last(hold);
}

/* A window may also hold calls that were too fast, or that it has only a part of. */
static bool hold_was_aimed_at(const struct hold *hold, const struct frame *call)
{
	if (!(hold->selection->probed & HTMTAP_PROBE_CALL))
		return true;
	if (call->trigger != TRIGGER_CALLED || !hold->selection->by_return)
		return call->trigger != TRIGGER_NONE;
	/* No return has stopped this window, so it is for a call that was still running. */
	return hold->between_windows && !hold->saw_return && !call->returned;
}

/* @call is NULL where calls are not judged. */
static bool hold_wants(const struct hold *hold, const struct frame *call)
{
	const struct selection *selection = hold->selection;

	return !call || (hold_was_aimed_at(hold, call) &&
			 (!selection->by_cost || frame_length(call) > selection->longer_than));
}

/* Rejects @count records of @call if that has ended, and is not wanted. */
static bool hold_reject_ended(struct hold *hold, const struct frame *call, unsigned int count)
{
	if (!call || frame_is_open(call) || call->awaits_mark || hold_wants(hold, call))
		return false;
	if (hold_was_aimed_at(hold, call))
		hold->longest = MAX(hold->longest, frame_length(call));
	hold_reject(hold, count);
	return true;
}

static void hold_decide(struct hold *hold)
{
	struct parcel *parcel;

	/* From the tail too, so that a call that sleeps at the head keeps less waiting. */
	while ((parcel = g_queue_peek_tail(&hold->undecided)) &&
	       hold_reject_ended(hold, parcel->call, parcel->batch.records.count))
		parcel_free(g_queue_pop_tail_link(&hold->undecided)->data);
	while ((parcel = g_queue_peek_head(&hold->undecided))) {
		hold->any_long |= parcel->call && hold_wants(hold, parcel->call);
		if (hold_wants(hold, parcel->call))
			hold_pass(hold, queue_pop(&hold->undecided));
		else if (hold_reject_ended(hold, parcel->call, parcel->batch.records.count))
			parcel_free(queue_pop(&hold->undecided));
		else
			return;
	}
}

static void hold_add(struct hold *hold, struct parcel *parcel)
{
	g_queue_push_tail_link(&hold->undecided, &parcel->link);
	hold_decide(hold);
}

static void hold_add_records(struct hold *hold, struct batch batch, struct frame *call)
{
	struct parcel *parcel;

	if (hold_reject_ended(hold, call, batch.records.count))
		return;
	if (hold->selection->last && batch.records.count > hold->selection->last)
		hold_reject(hold, batch_split(&batch, batch.records.count - hold->selection->last)
					  .records.count);
	parcel = parcel_of_batch(&hold->parcels, &batch);
	parcel->call = frame_ref(call);
	hold_add(hold, parcel);
}

static enum node_state hold_node(struct hold *hold, struct frame *frame)
{
	enum node_state state;

	while (frame->node >= hold->nodes->len)
		g_byte_array_append(hold->nodes, &(uint8_t){ NODE_UNKNOWN }, 1);
	/* A caller's node is older, so it has a lower number. */
	for (; frame && hold->nodes->data[frame->node] == NODE_UNKNOWN; frame = frame->caller)
		g_ptr_array_add(hold->path, frame);
	state = frame ? hold->nodes->data[frame->node] : NODE_OUTSIDE;
	while (hold->path->len) {
		const struct frame *next = g_ptr_array_steal_index(hold->path, hold->path->len - 1);
		const struct function *function = next->function;
		struct code_names names = function_names(function);

		if (state != NODE_OUTSIDE)
			state = NODE_INSIDE;
		else if (function_matches(hold->selection->inside, &names))
			state = NODE_OUTERMOST;
		hold->nodes->data[next->node] = state;
	}
	return state;
}

/* The outermost call of the function on @frame's stack, or NULL. @frame may be NULL. */
static struct frame *hold_find_call(struct hold *hold, struct frame *frame)
{
	if (!frame || hold_node(hold, frame) == NODE_OUTSIDE)
		return NULL;
	while (hold->nodes->data[frame->node] != NODE_OUTERMOST)
		frame = frame->caller;
	return frame;
}

/* How many records from the front of @batch belong to @call, which may be NULL */
static unsigned int hold_measure_call(struct hold *hold, const struct batch *batch,
				      const struct frame *call)
{
	struct frame **frames = batch->frames;
	unsigned int count = 1;

	while (count < batch->records.count &&
	       (frames[count] == frames[count - 1] ||
		(call && frames[count] && frames[count]->caller == frames[count - 1]) ||
		hold_find_call(hold, frames[count]) == call))
		count++;
	return count;
}

static void hold_add_inside(struct hold *hold, struct batch batch)
{
	const struct selection *selection = hold->selection;
	bool judged = selection->by_cost || selection->probed & HTMTAP_PROBE_CALL;

	if (!selection->inside && batch.records.count) {
		hold_add_records(hold, batch, NULL);
		return;
	}
	while (batch.records.count) {
		struct frame *call = hold_find_call(hold, batch.frames[0]);
		struct batch part = batch_split(&batch, hold_measure_call(hold, &batch, call));

		if (call && selection->by_return &&
		    call != g_hash_table_lookup(hold->latest, task_key(batch.task))) {
			g_hash_table_insert(hold->latest, task_key(batch.task), frame_ref(call));
			call->awaits_mark = true;
		}
		if (call)
			hold_add_records(hold, part, judged ? call : NULL);
		else
			hold_reject(hold, part.records.count);
	}
}

void hold_batch(struct hold *hold, struct batch batch)
{
	hold_add_inside(hold, batch);
	hold_decide(hold);
}

/* The records before a dump's first context mark have no task. */
static void hold_note_return(struct hold *hold, const struct task *task)
{
	struct frame *call = g_hash_table_lookup(hold->latest, task_key(task))
				     ?: g_hash_table_lookup(hold->latest, task_key(NULL));

	hold->saw_return = true;
	if (call)
		call->trigger = TRIGGER_RETURNED;
}

void hold_event(struct hold *hold, const struct event *event)
{
	if (event->kind == EVENT_SWITCH && event->task_switch.cause == SWITCH_RETURN)
		hold_note_return(hold, event->task_switch.task);
	if (event->kind == EVENT_BEGIN || event->kind == EVENT_END) {
		hold->between_windows = event->kind == EVENT_END;
		hold->saw_return &= hold->between_windows;
		g_hash_table_remove_all(hold->latest);
	}
	hold_add(hold, parcel_of_event(event));
}

void hold_finish(struct hold *hold)
{
	struct summary *summary = &hold->pipeline->stream.summary;

	g_hash_table_remove_all(hold->latest);
	hold_decide(hold);
	if (hold->last) {
		summary->has_order = true;
		hold_reject(hold, last_finish(hold->last, &summary->order_proven));
		hold_deliver_last(hold);
	}
	if (hold->longest && !hold->any_long)
		note("--longer-than: the longest call of %s took %" PRIu64 " instructions",
		     hold->selection->inside, hold->longest);
}
