// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides which calls --longer-than, --slower-than and a trigger want. Both sets of stacks number
 * frames alike. */
#include "base/message.h"
#include "pipeline/inside.h"
#include "pipeline/spool.h"
#include "pipeline/stacks.h"
#include "stream/record_time.h"

/* A call, and the number of the spool's item in which it began */
struct undecided {
	struct frame *call;
	uint64_t item;
	/* With by_marks: those of its first record, and of its latest */
	struct mark_span first;
	struct mark_span last;
};

struct judge {
	struct stage stage;
	const struct selection *selection;
	struct spool *spool;
	struct sink no_sink;
	struct stage *stacks;
	struct stage scout; /* after those stacks */
	struct call_scope scope;

	GQueue undecided;
	GHashTable *wanted; /* serials */
	uint64_t longest;   /* of the calls that were too short */
	bool any_wanted;
	GHashTable *timed; /* with by_marks: struct undecided by call */
	uint64_t unsure;   /* calls that the marks prove neither slow nor fast */
	/* With by_return: each thread's latest call, which a trigger's next mark may be about */
	GHashTable *latest;
	bool saw_return; /* a trigger's, in this window */
	int open_dumps;
	bool between_windows;
};

static struct judge *judge_of(struct stage *stage)
{
	return container_of(stage, struct judge, stage);
}

static void *task_key(const struct task *task)
{
	return GSIZE_TO_POINTER(task ? task->tid + (size_t)1 : 0);
}

static void latest_release(void *call)
{
	((struct frame *)call)->notes &= ~CALL_AWAITS_MARK;
	frame_unref(call);
}

/* A window may also hold calls that were too fast, or that it has only a part of. */
static bool judge_was_aimed_at(const struct judge *judge, const struct frame *call)
{
	if (!(judge->selection->probed & HTMTAP_PROBE_CALL) || call->notes & CALL_RETURNED)
		return true;
	if (!call->triggered || !judge->selection->by_return)
		return call->triggered;
	/* No return has stopped this window, so it is for a call that was still running. */
	return judge->between_windows && !judge->saw_return && !call->returned;
}

/* The first and the last mark inside the call are further apart than @time_ns. */
static bool call_is_surely_slower(const struct undecided *call, uint64_t time_ns)
{
	return call->last.first_ns > call->first.end_ns &&
	       call->last.first_ns - call->first.end_ns > time_ns;
}

/* The marks around it are not. */
static bool call_is_surely_fast(const struct undecided *call, uint64_t time_ns)
{
	return frame_is_whole(call->call) && call->first.first_ns &&
	       call->last.end_ns - call->first.first_ns <= time_ns;
}

/* False while it is too early. */
static bool judge_decide(struct judge *judge, const struct undecided *undecided)
{
	const struct selection *selection = judge->selection;
	const struct frame *call = undecided->call;
	bool aimed_at = judge_was_aimed_at(judge, call);
	bool is_long = !selection->by_cost || frame_length(call) > selection->longer_than;

	if (aimed_at && is_long &&
	    (!selection->by_marks || call_is_surely_slower(undecided, selection->slower_than_ns))) {
		g_hash_table_add(judge->wanted, GSIZE_TO_POINTER(call->serial));
		return judge->any_wanted = true;
	}
	if (frame_is_open(call) || call->notes & CALL_AWAITS_MARK)
		return false;
	if (aimed_at && is_long)
		judge->unsure += !call_is_surely_fast(undecided, selection->slower_than_ns);
	else if (aimed_at)
		judge->longest = MAX(judge->longest, frame_length(call));
	return true;
}

static void undecided_free(void *data)
{
	frame_unref(((struct undecided *)data)->call);
	g_free(data);
}

static void judge_forget(struct judge *judge, struct undecided *call)
{
	g_hash_table_remove(judge->timed, call->call);
	undecided_free(call);
}

/* From the tail too, so that a call that sleeps at the head keeps fewer frames alive. */
static void judge_release(struct judge *judge)
{
	const struct undecided *call;
	struct held *held;

	while ((call = g_queue_peek_tail(&judge->undecided)) && judge_decide(judge, call))
		judge_forget(judge, g_queue_pop_tail(&judge->undecided));
	while ((call = g_queue_peek_head(&judge->undecided)) && judge_decide(judge, call))
		judge_forget(judge, g_queue_pop_head(&judge->undecided));
	while ((!call || spool_taken(judge->spool) < call->item) &&
	       (held = spool_take(judge->spool)))
		held_pass(&judge->stage, held);
}

/* @call has records in @span. With @is_new it is the last of the undecided. */
static void judge_time(struct judge *judge, struct frame *call, bool is_new,
		       const struct mark_span *span)
{
	struct undecided *timed = is_new ? g_queue_peek_tail(&judge->undecided)
					 : g_hash_table_lookup(judge->timed, call);

	if (is_new) {
		timed->first = *span;
		g_hash_table_insert(judge->timed, call, timed);
	}
	if (timed)
		timed->last = *span;
}

static void scout_batch(struct stage *scout, struct batch *batch)
{
	struct judge *judge = container_of(scout, struct judge, scout);
	const struct frame *last = NULL;

	for (unsigned int i = 0; i < batch->count; i++) {
		struct undecided found = { call_scope_of(&judge->scope, batch->frames[i]).call };
		bool is_new = call_is_new(found.call);

		if (!found.call || found.call == last)
			continue;
		last = found.call;
		if (is_new) {
			found.item = spool_added(judge->spool) - 1;
			frame_ref(found.call);
			g_queue_push_tail(&judge->undecided, g_memdup2(&found, sizeof(found)));
		}
		if (judge->selection->by_marks)
			judge_time(judge, found.call, is_new, batch->span);
		if (judge->selection->by_return &&
		    found.call != g_hash_table_lookup(judge->latest, task_key(batch->task))) {
			g_hash_table_insert(judge->latest, task_key(batch->task),
					    frame_ref(found.call));
			found.call->notes |= CALL_AWAITS_MARK;
		}
	}
}

/* The records before a dump's first context mark have no task. */
static void judge_note_return(struct judge *judge, const struct task *task)
{
	struct frame *call = g_hash_table_lookup(judge->latest, task_key(task))
				     ?: g_hash_table_lookup(judge->latest, task_key(NULL));

	judge->saw_return = true;
	if (call)
		call->notes |= CALL_RETURNED;
}

static void scout_event(struct stage *scout, const struct event *event)
{
	struct judge *judge = container_of(scout, struct judge, scout);

	if (event->kind == EVENT_SWITCH && event->task_switch.cause == SWITCH_RETURN)
		judge_note_return(judge, event->task_switch.task);
	if (event->kind == EVENT_BEGIN || event->kind == EVENT_END) {
		judge->open_dumps += event->kind == EVENT_BEGIN ? 1 : -1;
		judge->between_windows = !judge->open_dumps;
		judge->saw_return &= event->kind == EVENT_END;
		if (event->kind == EVENT_BEGIN || judge->between_windows)
			g_hash_table_remove_all(judge->latest);
	}
}

static void judge_batch(struct stage *stage, struct batch *batch)
{
	struct judge *judge = judge_of(stage);

	spool_add_batch(judge->spool, batch);
	judge->stacks->batch(judge->stacks, batch);
	judge_release(judge);
}

static void judge_event(struct stage *stage, const struct event *event)
{
	struct judge *judge = judge_of(stage);

	spool_add_event(judge->spool, event);
	judge->stacks->event(judge->stacks, event);
	judge_release(judge);
}

static void judge_finish(struct stage *stage)
{
	struct judge *judge = judge_of(stage);

	judge->stacks->finish(judge->stacks);
	g_hash_table_remove_all(judge->latest);
	judge_release(judge);
	if (judge->longest && !judge->any_wanted)
		note("--longer-than: the longest call of %s took %" PRIu64 " instructions",
		     judge->selection->inside, judge->longest);
	if (judge->unsure)
		note("warning: --slower-than: left out %" PRIu64
		     " call%s of %s that context marks prove neither slow nor fast; a live capture times each call",
		     judge->unsure, judge->unsure == 1 ? "" : "s", judge->selection->inside);
}

static void judge_free(struct stage *stage)
{
	struct judge *judge = judge_of(stage);

	g_queue_clear_full(&judge->undecided, undecided_free);
	g_hash_table_unref(judge->latest);
	g_hash_table_unref(judge->wanted);
	g_hash_table_unref(judge->timed);
	call_scope_release(&judge->scope);
	judge->stacks->free(judge->stacks);
	spool_free(judge->spool);
	g_free(judge);
}

struct stage *judge_new(struct functions *functions, const struct selection *selection,
			struct ledger *ledger)
{
	struct judge *judge;

	if (!selection->by_cost && !selection->by_marks && !(selection->probed & HTMTAP_PROBE_CALL))
		return NULL;
	judge = g_new(struct judge, 1);
	*judge = (struct judge){
		{ judge_batch, judge_event, judge_finish, judge_free },
		selection,
		spool_new(ledger),
		.scout = { scout_batch, scout_event },
		.wanted = g_hash_table_new(NULL, NULL),
		.timed = g_hash_table_new(NULL, NULL),
		.latest = g_hash_table_new_full(NULL, NULL, NULL, latest_release),
	};
	judge->stacks = stacks_new(functions, &judge->no_sink, selection, NEED_FRAMES);
	judge->stacks->next = &judge->scout;
	inside_scope_init(&judge->scope, selection);
	return &judge->stage;
}

struct call_scope *judge_scope(struct stage *judge)
{
	return &judge_of(judge)->scope;
}

bool judge_wants(struct stage *judge, uint64_t serial)
{
	return g_hash_table_remove(judge_of(judge)->wanted, GSIZE_TO_POINTER(serial));
}
