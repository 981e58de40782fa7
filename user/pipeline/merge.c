// SPDX-License-Identifier: GPL-2.0-or-later
#include "pipeline/merge.h"

#include "pipeline/spool.h"
#include "stream/record_time.h"

/* One dump */
struct cursor {
	const char *source;
	struct spool *spool;
	struct held *head; /* NULL at the end */
	uint64_t time_ns;  /* of that; it never goes back */
};

struct merge {
	struct stage stage;
	uint64_t least_turn;
	bool needs_time;
	bool is_short;
	GArray *cursors;
	unsigned int window;
	unsigned int open_dumps; /* for unmerge */
};

static struct merge *merge_of(struct stage *stage)
{
	return container_of(stage, struct merge, stage);
}

static struct cursor *cursor_at(const struct merge *merge, unsigned int index)
{
	return &g_array_index(merge->cursors, struct cursor, index);
}

static struct cursor *merge_find(const struct merge *merge, const char *source)
{
	for (unsigned int i = 0; i < merge->cursors->len; i++)
		if (cursor_at(merge, i)->source == source)
			return cursor_at(merge, i);
	return NULL;
}

static void merge_add(struct merge *merge, const char *source)
{
	struct cursor cursor = { source, spool_new(merge->stage.ledger) };

	if (merge->is_short)
		spool_keep_plain(cursor.spool);
	g_array_append_val(merge->cursors, cursor);
}

static void cursor_release(void *data)
{
	spool_free(((struct cursor *)data)->spool);
}

static bool cursor_is_at_mark(const struct cursor *cursor)
{
	return cursor->head->is_event && cursor->head->event.kind == EVENT_SWITCH;
}

static void cursor_read_time(struct cursor *cursor)
{
	const struct held *head = cursor->head;
	uint64_t time_ns = 0;

	if (head && cursor_is_at_mark(cursor)) {
		time_ns = head->event.task_switch.time_ns;
	} else if (head && !head->is_event && head->batch.count) {
		const struct visit *visit = head->batch.visits;

		time_ns = span_time(head->batch.span, visit_seq(&head->batch, visit) +
							      __builtin_ctz(visit->mask ?: 1));
	}
	cursor->time_ns = MAX(cursor->time_ns, time_ns);
}

static void cursor_advance(struct cursor *cursor)
{
	cursor->head = spool_take(cursor->spool);
	cursor_read_time(cursor);
}

/* Records that lead up to a mark ran before those that follow another of the same time. */
static bool cursor_is_before(const struct cursor *one, const struct cursor *other)
{
	if (!one || !one->head)
		return false;
	if (!other || one->time_ns != other->time_ns)
		return !other || one->time_ns < other->time_ns;
	return one->time_ns && !cursor_is_at_mark(one) && cursor_is_at_mark(other);
}

/* The earliest cursor but @other_than, or NULL */
static struct cursor *merge_earliest(const struct merge *merge, const struct cursor *other_than)
{
	struct cursor *earliest = NULL;

	for (unsigned int i = 0; i < merge->cursors->len; i++)
		if (cursor_at(merge, i) != other_than &&
		    cursor_is_before(cursor_at(merge, i), earliest))
			earliest = cursor_at(merge, i);
	return earliest;
}

/*
 * Passes on the cursor's records up to @end_seq. It goes on to a taken branch or a skip, since
 * other ends of visits and batches depend on the workers. Returns false once the turn is over.
 */
static bool merge_pass_records(struct merge *merge, struct cursor *cursor, uint64_t end_seq)
{
	struct batch *batch = &cursor->head->batch, front;
	unsigned int count = 0;
	bool over = false;

	while (count < batch->count && !over) {
		const struct visit *visit = &batch->visits[count++];
		uint32_t next = visit->seq + visit->run->length;

		over = (batch->first_seq + next >= end_seq &&
			run_last(visit->run)->traced.flags & HTMTAP_TAKEN) ||
		       (count < batch->count && visit[1].seq > next &&
			visit_seq(batch, visit + 1) >= end_seq);
	}
	front = batch_split(batch, count);
	if (count)
		stage_pass(&merge->stage, &front);
	if (batch->count) {
		cursor_read_time(cursor);
	} else {
		held_free(cursor->head);
		cursor_advance(cursor);
	}
	return !over;
}

static void merge_take_turn(struct merge *merge, struct cursor *cursor)
{
	const struct cursor *next = merge_earliest(merge, cursor);
	const struct batch *batch = &cursor->head->batch;
	uint64_t end_seq = UINT64_MAX;

	if (cursor->head->is_event || !batch->count) {
		held_pass(&merge->stage, cursor->head);
		cursor_advance(cursor);
		return;
	}
	if (next)
		end_seq = MAX(span_seq_after(batch->span, next->time_ns),
			      visit_seq(batch, batch->visits) + merge->least_turn);
	while (merge_pass_records(merge, cursor, end_seq) && cursor->head &&
	       !cursor->head->is_event && cursor->head->batch.count &&
	       (merge->least_turn ||
		visit_seq(&cursor->head->batch, cursor->head->batch.visits) < end_seq))
		continue;
}

static void merge_flush(struct stage *stage)
{
	struct merge *merge = merge_of(stage);
	struct cursor *cursor;

	/* The first of each is its BEGIN. */
	for (unsigned int i = 0; i < merge->cursors->len; i++) {
		held_pass(stage, spool_take(cursor_at(merge, i)->spool));
		cursor_advance(cursor_at(merge, i));
	}
	while ((cursor = merge_earliest(merge, NULL)))
		merge_take_turn(merge, cursor);
	g_array_set_size(merge->cursors, 0);
}

bool merge_is_gathering(struct stage *stage)
{
	return merge_of(stage)->cursors->len;
}

static struct spool *merge_last_spool(const struct merge *merge)
{
	return cursor_at(merge, merge->cursors->len - 1)->spool;
}

static void merge_batch(struct stage *stage, struct batch *batch)
{
	if (merge_is_gathering(stage))
		spool_add_batch(merge_last_spool(merge_of(stage)), batch);
	else
		stage_pass(stage, batch);
}

static void merge_event(struct stage *stage, const struct event *event)
{
	struct merge *merge = merge_of(stage);
	bool begins = event->kind == EVENT_BEGIN;

	if (event->kind == EVENT_ORIGIN || event->kind == EVENT_MAP ||
	    (begins && (event->window != merge->window || merge_find(merge, event->source) ||
			merge->cursors->len == HTMTAP_MAX_TARGETS)))
		merge_flush(stage);
	if (begins && (merge->cursors->len || event->span.sources_after || merge->needs_time)) {
		merge->window = event->window;
		merge_add(merge, event->source);
	}
	if (!merge_is_gathering(stage)) {
		stage_pass_event(stage, event);
		return;
	}
	spool_add_event(merge_last_spool(merge), event);
	if (event->kind == EVENT_END && !event->span.sources_after)
		merge_flush(stage);
}

static void merge_free(struct stage *stage)
{
	g_array_unref(merge_of(stage)->cursors);
	g_free(merge_of(stage));
}

struct stage *merge_new(uint64_t least_turn, const struct stream *stream)
{
	struct merge *merge = g_new(struct merge, 1);

	*merge = (struct merge){ { merge_batch, merge_event, merge_flush, merge_free },
				 least_turn,
				 stream->needs & NEED_TIME,
				 stream->is_short,
				 g_array_new(false, false, sizeof(struct cursor)) };
	g_array_set_clear_func(merge->cursors, cursor_release);
	return &merge->stage;
}

static void unmerge_flush(struct stage *stage)
{
	struct merge *merge = merge_of(stage);
	struct held *held;

	for (unsigned int i = 0; i < merge->cursors->len; i++)
		while ((held = spool_take(cursor_at(merge, i)->spool)))
			held_pass(stage, held);
	g_array_set_size(merge->cursors, 0);
}

static void unmerge_batch(struct stage *stage, struct batch *batch)
{
	struct cursor *cursor = merge_find(merge_of(stage), batch->source);

	batch->frames = NULL;
	if (!cursor)
		stage_pass(stage, batch);
	else if (batch->selected)
		spool_add_batch(cursor->spool, batch);
}

/* The first dump has no cursor, and what belongs to no dump goes with it. */
static void unmerge_event(struct stage *stage, const struct event *event)
{
	struct merge *merge = merge_of(stage);
	struct cursor *cursor;

	if (event->kind == EVENT_BEGIN && merge->open_dumps++)
		merge_add(merge, event->source);
	cursor = merge_find(merge, event->source);
	if (cursor)
		spool_add_event(cursor->spool, event);
	else
		stage_pass_event(stage, event);
	if (event->kind == EVENT_END && merge->open_dumps && !--merge->open_dumps)
		unmerge_flush(stage);
}

struct stage *unmerge_new(void)
{
	struct stage *stage = merge_new(0, &(struct stream){});

	*stage = (struct stage){ unmerge_batch, unmerge_event, unmerge_flush, merge_free };
	return stage;
}
